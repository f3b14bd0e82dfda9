# shellcheck shell=bash
# shellcheck disable=SC2154 # need.sh sets cache
# PostgreSQL. The superuser is postgres, and its password is $PGPASSWORD.

# PostgreSQL refuses to run as root, so under root it runs as the user "nobody".
as_owner=(env)
if ((EUID == 0)); then
	as_owner=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
fi

need_postgres() {
	local newest program
	# Debian does not put PostgreSQL's server programs on PATH.
	newest=$(printf '%s\n' /usr/lib/postgresql/*/bin/postgres | sort -V | tail -n 1)
	if [[ -x $newest ]]; then
		PATH=${newest%/*}:$PATH
	elif ! "${as_owner[@]}" test -x "${cache%/*}"; then
		# The user "nobody" cannot enter the checkout, as happens under root's home folder. Install somewhere else.
		local cache=/var/cache/atajo-tests
		PATH=$cache/bin:$PATH
	fi
	for program in postgres initdb pg_isready pg_basebackup pg_dump pg_restore; do
		need_daemon "$program" postgresql postgresql || return
	done
}

# run_postgres DIR PORT [ARG...] replaces the shell with a server, which keeps any data in DIR from an earlier run.
# Arguments such as --fsync=on override the defaults.
run_postgres() {
	enter_postgres "$1"
	if [[ ! -d data ]]; then
		"${as_owner[@]}" tee password <<<"${PGPASSWORD:?}" >/dev/null
		# Use md5 authentication, because tests open many connections and SCRAM is slow by design.
		"${as_owner[@]}" initdb --pgdata data --username postgres --pwfile password --auth md5 \
			--encoding UTF8 --locale C --no-sync
	fi
	exec_postgres "${@:2}"
}

# run_standby DIR PORT PRIMARY_PORT [ARG...] replaces the shell with a streaming standby.
run_standby() {
	enter_postgres "$1"
	if [[ ! -d data ]]; then
		"${as_owner[@]}" pg_basebackup --pgdata data --host 127.0.0.1 --port "$3" --username postgres \
			--no-password --write-recovery-conf --checkpoint fast --no-sync
	fi
	exec_postgres "$2" --wal_retrieve_retry_interval=100ms "${@:4}"
}

# postgres_client PROGRAM [ARG...] replaces the shell with a client such as pg_dump, of the same version as the server.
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
# fsync is off. Commits still survive when the server process is killed.
exec_postgres() {
	exec "${as_owner[@]}" postgres -D "$PWD/data" --port="$1" --listen_addresses=127.0.0.1 \
		--unix_socket_directories= --dynamic_shared_memory_type=mmap \
		--max_connections=400 --wal_keep_size=256MB --fsync=off "${@:2}"
}

# free_postgres_memory DIR removes the System V shared memory segment that a killed server leaves behind, because a
# machine has a limited number of them. It does nothing if DIR is not a PostgreSQL server's folder.
free_postgres_memory() {
	local key
	[[ -f $1/data/postmaster.pid ]] || return 0
	key=$(awk 'NR == 7 { print $1 }' "$1/data/postmaster.pid")
	ipcrm -M "$key" 2>/dev/null || true
}
