#!/usr/bin/env bash
# Runs the random pipelines, with new seeds, and the operators' races under -race
# at GOMAXPROCS 1, 2 and 8, for about the given number of seconds.
set -euo pipefail

seconds=${1:?usage: soak.sh SECONDS}
if [[ ! $seconds =~ ^[1-9][0-9]*$ ]]; then
	echo "soak.sh: SECONDS is '$seconds', want a positive whole number" >&2
	exit 2
fi

cd "$(dirname "$0")/.."
go test -race -c -o bin/soak ./internal/registry
cd internal/registry

SECONDS=0 rounds=0
while ((SECONDS < seconds)); do
	for procs in 1 2 8; do
		echo "== soak: ${SECONDS}s of ${seconds}s, GOMAXPROCS=$procs"
		GOMAXPROCS=$procs ../../bin/soak -test.timeout 5m -test.run 'TestRandom|TestOperators$//races' -rapid.seed 0 -rapid.checks 2000
		rounds=$((rounds + 1))
	done
done
echo "== soak: $((rounds * 6000)) random pipelines passed in ${SECONDS}s"
