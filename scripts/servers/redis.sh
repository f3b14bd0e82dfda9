# shellcheck shell=bash
# Redis, as a single server or a cluster node, and Redis Sentinel.

need_redis() {
	need_daemon redis-server redis-server redis-server
}

# run_redis DIR PORT [ARG...] replaces the shell with a server. The server saves only on request, and loads its last
# save at startup. Arguments override the defaults.
run_redis() {
	enter_redis "$1"
	exec redis-server --dir "$PWD" --bind 127.0.0.1 --port "$2" --set-proc-title no \
		--save '' --repl-diskless-sync-delay 0 "${@:3}"
}

# run_sentinel DIR PORT NAME MASTER_PORT [ARG...] replaces the shell with a Sentinel. It has a quorum of one, and fails
# over when the master has not responded for a second.
run_sentinel() {
	enter_redis "$1"
	[[ -f sentinel.conf ]] || cat >sentinel.conf <<-CONF
		sentinel monitor $3 127.0.0.1 $4 1
		sentinel down-after-milliseconds $3 1000
		sentinel failover-timeout $3 5000
	CONF
	exec redis-server "$PWD/sentinel.conf" --sentinel --bind 127.0.0.1 --port "$2" --set-proc-title no "${@:5}"
}

enter_redis() {
	need_redis
	mkdir -p "$1"
	cd "$1" || exit
}
