# shellcheck shell=bash
# shellcheck disable=SC2154 # need.sh sets cache, and postgres.sh sets as_owner
# PgBouncer, in front of one PostgreSQL server. Like PostgreSQL, it refuses to run as root. Source postgres.sh first.

need_pgbouncer() {
	if ! "${as_owner[@]}" test -x "${cache%/*}"; then
		# The user "nobody" cannot enter the checkout, as happens under root's home folder. Install somewhere else.
		local cache=/var/cache/atajo-tests
		PATH=$cache/bin:$PATH
	fi
	need_daemon pgbouncer pgbouncer # conda-forge has no build of it.
}

# run_pgbouncer DIR PORT SERVER_HOST SERVER_PORT [SETTING...] replaces the shell with a pooler in transaction mode, for
# all databases of the server. It admits $PGUSER with $PGPASSWORD. A setting such as default_pool_size=2 overrides a
# default.
run_pgbouncer() {
	need_pgbouncer
	mkdir -p "$1"
	chmod 700 "$1"
	((EUID != 0)) || chown nobody "$1"
	cd "$1" || exit

	"${as_owner[@]}" tee users.txt <<<"\"${PGUSER:?}\" \"${PGPASSWORD:?}\"" >/dev/null
	"${as_owner[@]}" tee pgbouncer.ini >/dev/null <<-CONF
		[databases]
		* = host=$3 port=$4
		[pgbouncer]
		listen_addr = 127.0.0.1
		listen_port = $2
		unix_socket_dir =
		auth_type = md5
		auth_file = users.txt
		admin_users = $PGUSER
		pool_mode = transaction
		$(printf '%s\n' "${@:5}")
	CONF
	exec "${as_owner[@]}" pgbouncer "$PWD/pgbouncer.ini"
}
