# shellcheck shell=bash
# shellcheck disable=SC2154 # need.sh sets cache
# PostgreSQL. The superuser is postgres, and its password is $PGPASSWORD.

# PostgreSQL refuses to run as root, so root runs it as nobody.
as_owner=(env)
if ((EUID == 0)); then
	as_owner=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
fi

need_postgres() {
	local newest program
	# Debian keeps these programs off PATH.
	newest=$(printf '%s\n' /usr/lib/postgresql/*/bin/postgres | sort -V | tail -n 1)
	if [[ -x $newest ]]; then
		PATH=${newest%/*}:$PATH
	elif ! "${as_owner[@]}" test -x "${cache%/*}"; then
		# The checkout is closed to nobody, as one in root's home is.
		local cache=/var/cache/atajo-tests
		PATH=$cache/bin:$PATH
	fi
	for program in postgres initdb pg_isready pg_basebackup pg_dump pg_restore; do
		need_daemon "$program" postgresql postgresql || return
	done
}

# run_postgres DIR PORT [ARG...] becomes a server, with the data that DIR has
# from an earlier run. An argument such as --fsync=on overrides a default.
run_postgres() {
	enter_postgres "$1"
	if [[ ! -d data ]]; then
		"${as_owner[@]}" tee password <<<"${PGPASSWORD:?}" >/dev/null
		# Tests open many connections, and SCRAM is slow by design.
		"${as_owner[@]}" initdb --pgdata data --username postgres --pwfile password --auth md5 \
			--encoding UTF8 --locale C --no-sync
	fi
	exec_postgres "${@:2}"
}

# run_standby DIR PORT PRIMARY_PORT [ARG...] becomes a streaming standby.
run_standby() {
	enter_postgres "$1"
	if [[ ! -d data ]]; then
		"${as_owner[@]}" pg_basebackup --pgdata data --host 127.0.0.1 --port "$3" --username postgres \
			--no-password --write-recovery-conf --checkpoint fast --no-sync
	fi
	exec_postgres "$2" --wal_retrieve_retry_interval=100ms "${@:4}"
}

# postgres_client PROGRAM [ARG...] becomes pg_dump or the like, in the server's version.
postgres_client() {
	need_postgres
	exec "$@"
}

enter_postgres() {
	need_postgres
	mkdir -p "$1"
	chmod 700 "$1"
	((EUID != 0)) || chown nobody "$1"
	cd "$1" || exit
}

# exec_postgres PORT [ARG...]
#
# Without fsync, a commit still survives a kill of the server.
exec_postgres() {
	exec "${as_owner[@]}" postgres -D "$PWD/data" --port="$1" --listen_addresses=127.0.0.1 \
		--unix_socket_directories= --dynamic_shared_memory_type=mmap \
		--max_connections=400 --wal_keep_size=256MB --fsync=off "${@:2}"
}

# free_postgres_memory DIR removes the System V segment that a killed server
# leaves, of which a machine has only so many. Any other DIR is left alone.
free_postgres_memory() {
	local key
	[[ -f $1/data/postmaster.pid ]] || return 0
	key=$(awk 'NR == 7 { print $1 }' "$1/data/postmaster.pid")
	ipcrm -M "$key" 2>/dev/null || true
}
