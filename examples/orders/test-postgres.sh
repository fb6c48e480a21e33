#!/bin/sh
# Runs this module's tests on a throwaway PostgreSQL server. Arguments go to `go test`.
set -eu
cd "$(dirname "$0")"
exec ../../scripts/with-postgres.sh sh -c 'ORDERS_TEST_POSTGRES=$MILLRACE_TEST_POSTGRES go test -count=1 "$@" .' sh "$@"
