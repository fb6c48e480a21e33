#!/bin/sh
# Prints the GOTOOLCHAIN to build with. Generic methods need Go 1.27.
set -eu
cd / # away from go.mod, which an older Go refuses to read

minor=$(GOTOOLCHAIN=local go version | sed 's/.* go1\.\([0-9]*\).*/\1/')
if [ "$minor" -lt 27 ]; then
	echo go1.27.3
else
	go env GOTOOLCHAIN
fi
