# shellcheck shell=bash source-path=SCRIPTDIR
# A set is one PostgreSQL, one Redis and one Kafka server, running in the background. Its folder holds the data, log and
# process ID of each server, and a file named env with their addresses. Source need.sh first.

source "${BASH_SOURCE[0]%/*}/process.sh"
source "${BASH_SOURCE[0]%/*}/postgres.sh"
source "${BASH_SOURCE[0]%/*}/pgbouncer.sh"
source "${BASH_SOURCE[0]%/*}/redis.sh"
source "${BASH_SOURCE[0]%/*}/kafka.sh"
source "${BASH_SOURCE[0]%/*}/clickhouse.sh"

kinds=(postgres redis kafka)

# new_set creates an empty folder that PostgreSQL's user can traverse, and prints its path.
new_set() {
	local dir
	dir=$(mktemp -d "${TMPDIR:-/tmp}/atajo-services.XXXXXX") && chmod 711 "$dir" && echo "$dir"
}

# start_set DIR starts the three servers, and waits until they are ready. If it fails, call discard_set.
start_set() {
	local dir=$1 port password
	need_postgres
	# Tests start their own PgBouncer and ClickHouse, and must not install those concurrently. Only such tests fail
	# without them.
	need_pgbouncer || true
	need_clickhouse || true
	need_redis
	need_kafka
	port=$(free_ports 4)
	password=$(new_secret)

	echo "Starting PostgreSQL, Redis and Kafka in $dir." >&2
	spawn "$dir/kafka" run_kafka "$dir/kafka" $((port + 2)) $((port + 3))
	PGPASSWORD=$password spawn "$dir/postgres" run_postgres "$dir/postgres" "$port"
	spawn "$dir/redis" run_redis "$dir/redis" $((port + 1))
	await "$dir/postgres" pg_isready --quiet --host 127.0.0.1 --port "$port" --username postgres
	await "$dir/redis" grep -q 'Ready to accept connections' "$dir/redis.log"
	await "$dir/kafka" grep -q 'Kafka Server started' "$dir/kafka.log"

	install -m 600 /dev/null "$dir/env"
	cat >"$dir/env" <<-ENV
		export ATAJO_TEST_POSTGRES='postgres://postgres:$password@127.0.0.1:$port/postgres?sslmode=disable'
		export ATAJO_TEST_REDIS='redis://127.0.0.1:$((port + 1))'
		export ATAJO_TEST_KAFKA='127.0.0.1:$((port + 2))'
	ENV
}

# set_is_running DIR
set_is_running() {
	local kind
	[[ $1 && -s $1/env ]] || return
	for kind in "${kinds[@]}"; do
		pid_of "$1/$kind" >/dev/null || return
	done
}

# discard_set DIR kills any of the set's servers that are still running, and removes its folder.
discard_set() {
	local kind
	for kind in "${kinds[@]}"; do
		discard "${1:?}/$kind" "$(pid_of "$1/$kind")"
	done
	rm -rf "$1"
}

# free_ports COUNT finds that many consecutive unused ports, and prints the first. They are below the range that
# internal/testutil/servers uses, and below the ephemeral ports of outgoing connections.
free_ports() {
	local first port
	while true; do
		first=$((12000 + RANDOM % 7000))
		for ((port = first; port < first + $1; port++)); do
			if port_is_used "$port"; then continue 2; fi
		done
		echo "$first"
		return
	done
}

port_is_used() {
	if [[ -r /proc/net/tcp ]]; then
		grep -qs "$(printf ':%04X ' "$1")" /proc/net/tcp /proc/net/tcp6
	else
		[[ $(netstat -an) == *[.:]"$1 "* ]]
	fi
}

new_secret() {
	od -An -N16 -tx1 /dev/urandom | tr -d ' \n'
}
