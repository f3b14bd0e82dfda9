# shellcheck shell=bash disable=SC2154 # $cache comes from need.sh
# Source this file after need.sh. It installs real Shlink and YOURLS client libraries, which e2e/clients_test.go runs
# against Atajo, and DuckDB, with which e2e/duckdb_test.go reads its exports.
# It also installs the generator with which e2e/generated_client_test.go makes a client of the API.

# need_clients puts a runner for each on PATH, such as with-shlink-sdk and with-duckdb. A runner takes a script, and
# runs it where it can import those libraries.
need_clients() {
	need_shlink_sdk 3.2.1 2.14.1
	need_standard_webhooks 1.4.2
	need_yourls_clients 1.2.3 1.0.1
	need_openapi_client 0.29.1
	need_duckdb 2.0.1
}

# need_shlink_sdk SDK_VERSION BOWSER_VERSION also installs the parser with which Shlink's web client reads user agents.
need_shlink_sdk() {
	local tree=clients/shlink-$1-$2
	need_node node nodejs
	if [[ ! -d $cache/$tree ]]; then
		need_node npm npm
		install_whole "$tree" npm install --no-package-lock --ignore-scripts --no-audit --no-fund \
			"@shlinkio/shlink-js-sdk@$1" "bowser@$2" --prefix
	fi
	# Node.js resolves the imports of a module on standard input from the working directory.
	write_runner with-shlink-sdk "$tree" "node --input-type=module"
}

# need_standard_webhooks VERSION puts with-standard-webhooks on PATH, with which e2e/webhooks_test.go checks signatures.
need_standard_webhooks() {
	local tree=clients/standardwebhooks-$1
	need python3 python3 python
	if [[ ! -d $cache/$tree ]]; then
		need pip3 python3-pip pip
		install_whole "$tree" pip3 install "standardwebhooks==$1" --target
	fi
	write_runner with-standard-webhooks "$tree" "python3 -"
}

# need_yourls_clients YOURLS_VERSION PYOURLS3_VERSION
need_yourls_clients() {
	local tree=clients/yourls-$1-$2
	need python3 python3 python
	if [[ ! -d $cache/$tree ]]; then
		need pip3 python3-pip pip
		install_whole "$tree" pip_yourls_clients "$1" "$2"
	fi
	write_runner with-yourls-clients "$tree" "python3 -"
}

# pip_yourls_clients YOURLS_VERSION PYOURLS3_VERSION FOLDER
pip_yourls_clients() {
	# pyourls3 pins a version of urllib3 that current Python cannot import. It works with the version that yourls
	# installs, so its own dependencies are skipped.
	pip3 install --target "$3" "yourls==$1" && pip3 install --target "$3" --no-deps "pyourls3==$2"
}

# need_duckdb VERSION
need_duckdb() {
	local tree=clients/duckdb-$1
	need python3 python3 python
	if [[ ! -d $cache/$tree ]]; then
		need pip3 python3-pip pip
		install_whole "$tree" pip3 install "duckdb==$1" --target
	fi
	write_runner with-duckdb "$tree" "python3 -"
}

# need_openapi_client VERSION
need_openapi_client() {
	local tree=clients/openapi-python-client-$1
	need python3 python3 python
	if [[ ! -d $cache/$tree ]]; then
		need pip3 python3-pip pip
		install_whole "$tree" pip3 install "openapi-python-client==$1" --target
	fi
	write_runner with-openapi-client "$tree" "python3 -"
}

# need_node PROGRAM DEBIAN_PACKAGE is like need, but never unpacks the package into .cache. Debian's Node.js would not
# work there, because it looks for some of its files under /usr/share.
need_node() {
	have "$1" || apt_install "$1" "$2" || conda_create "$1" nodejs || {
		echo "$1 is missing. On Debian or Ubuntu: sudo apt-get install $2" >&2
		return 1
	}
}

# install_whole TREE COMMAND... installs into .cache/TREE atomically. It runs the command with a temporary folder as its
# last argument, and renames that folder only if the command succeeds.
install_whole() {
	local partial=$cache/$1.partial
	echo "Installing $1 into .cache." >&2
	rm -rf "$partial"
	mkdir -p "$partial"
	quietly "${@:2}" "$partial" && mv "$partial" "$cache/$1"
}

# write_runner NAME TREE INTERPRETER puts a program called NAME on PATH. The program takes a script, and feeds it to
# INTERPRETER with .cache/TREE as the working directory.
write_runner() {
	mkdir -p "$cache/bin"
	cat >"$cache/bin/$1" <<-RUNNER
		#!/bin/sh
		exec <"\$1"
		cd "\${0%/*}/../$2" && exec $3
	RUNNER
	chmod +x "$cache/bin/$1"
}
