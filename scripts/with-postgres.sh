#!/bin/sh
# Runs a command beside a throwaway server of Debian's postgresql package, which listens
# only on a socket in a private folder. MILLRACE_TEST_POSTGRES has its URL.
set -eu

bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
if [ ! -x "$bin/initdb" ]; then
	echo "PostgreSQL is not installed: apt-get install postgresql" >&2
	exit 1
fi

# PostgreSQL refuses to run as root.
folder=$(mktemp -d)
as_owner=
if [ "$(id -u)" = 0 ]; then
	chown postgres "$folder"
	as_owner="runuser -u postgres --"
fi
pg_ctl() { (cd "$folder" && $as_owner "$bin/pg_ctl" --silent --pgdata "$folder/data" "$@"); }
trap 'pg_ctl stop --mode immediate || true; rm -rf "$folder"' EXIT
trap 'exit 1' INT TERM

pg_ctl init --options "--username millrace --auth trust --no-sync"
pg_ctl start --log "$folder/log" --options "-c listen_addresses= -c port=5432 -c fsync=off -k '$folder'" || {
	cat "$folder/log" >&2
	exit 1
}
MILLRACE_TEST_POSTGRES="postgres://millrace@:5432/postgres?host=$folder" "$@"
