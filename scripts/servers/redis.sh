# shellcheck shell=bash
# Redis, alone or in a cluster, and its Sentinel.

need_redis() {
	need_daemon redis-server redis-server redis-server
}

# run_redis DIR PORT [ARG...] becomes a server. It saves only when told to, and
# starts with what it last saved. Arguments override the defaults.
run_redis() {
	enter_redis "$1"
	exec redis-server --dir "$PWD" --bind 127.0.0.1 --port "$2" --set-proc-title no \
		--save '' --repl-diskless-sync-delay 0 "${@:3}"
}

# run_sentinel DIR PORT NAME MASTER_PORT becomes a Sentinel that replaces a
# silent master after a second, on its own vote.
run_sentinel() {
	enter_redis "$1"
	[[ -f sentinel.conf ]] || cat >sentinel.conf <<-CONF
		sentinel monitor $3 127.0.0.1 $4 1
		sentinel down-after-milliseconds $3 1000
		sentinel failover-timeout $3 5000
	CONF
	exec redis-server "$PWD/sentinel.conf" --sentinel --bind 127.0.0.1 --port "$2" --set-proc-title no
}

enter_redis() {
	need_redis
	mkdir -p "$1"
	cd "$1" || exit
}
