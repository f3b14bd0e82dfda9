# shellcheck shell=bash disable=SC2154 # $cache comes from need.sh
# ClickHouse's engine, from its makers' Python package chdb-core, behind the HTTP server in clickhouse_server.py.

chdb_version=26.9.0
clickhouse_server=$(cd "${BASH_SOURCE[0]%/*}" && pwd)/clickhouse_server.py

need_clickhouse() {
	local tree=python/chdb-core-$chdb_version
	need python3 python3 python || return
	[[ ! -d $cache/$tree ]] || return 0
	need pip3 python3-pip pip || return
	# Its dependencies are only for results in the formats of pandas and Arrow.
	install_whole "$tree" pip3 install --no-deps "chdb-core==$chdb_version" --target
}

# run_clickhouse DIR PORT replaces the shell with a server. Its one user is atajo, with the password in
# CLICKHOUSE_PASSWORD.
run_clickhouse() {
	need_clickhouse
	PYTHONPATH=$cache/python/chdb-core-$chdb_version exec python3 "$clickhouse_server" "$1/data" "$2"
}
