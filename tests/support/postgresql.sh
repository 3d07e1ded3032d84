#!/usr/bin/env bash
# Runs a command beside a new PostgreSQL server, which listens only on a socket in a scratch folder.
# The command finds that folder in PGHOST. The user "holder" has the password "s3cret pass".
set -euo pipefail
programs=$(find /usr/lib/postgresql -maxdepth 2 -name bin | sort -V | tail -1)
PGHOST=$(mktemp -d)
export PGHOST
as_owner=()
if ((EUID == 0)); then
    chown postgres "$PGHOST"
    as_owner=(runuser -u postgres --)
fi
server() { (cd "$PGHOST" && "${as_owner[@]}" "$programs/$1" -D "$PGHOST/data" "${@:2}" >/dev/null); }
trap 'server pg_ctl stop -m immediate; rm -rf "$PGHOST"' EXIT
echo "s3cret pass" >"$PGHOST/password"
server initdb -U holder --pwfile "$PGHOST/password" -A scram-sha-256 -E UTF8 --no-locale --no-sync
server pg_ctl start -w -l "$PGHOST/log" -o "-k $PGHOST -c listen_addresses= -c fsync=off"
"$@"
