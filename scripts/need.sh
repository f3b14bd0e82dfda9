# shellcheck shell=bash
# Source this file to install the programs that a script needs.
#
# Each need function makes sure that its program is on PATH. If the program is missing, the function installs it. If
# that fails, it prints the command to install it by hand, and returns an error. Anything that is not installed
# system-wide goes in .cache/, which is safe to delete.

cache=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/.cache
export PATH=$cache/bin:$PATH:/usr/sbin

# need PROGRAM 'DEBIAN_PACKAGE...' [CONDA_PACKAGE]
#
# Installs the program system-wide with apt if that needs no password, and otherwise falls back to need_daemon.
need() {
	have "$1" || apt_install "$1" "$2" || need_daemon "$@"
}

# need_daemon PROGRAM 'DEBIAN_PACKAGE...' [CONDA_PACKAGE]
#
# Installs the program into .cache. It never installs system-wide, because Debian would start the daemon immediately and
# at every boot.
need_daemon() {
	have "$1" || apt_unpack "$1" "$2" || conda_create "$1" "${3:-}" || {
		echo "$1 is missing. On Debian or Ubuntu: sudo apt-get install $2" >&2
		return 1
	}
}

# need_go PROGRAM PACKAGE VERSION
#
# Installs exactly that version of a Go program, without changing go.mod. It prefers conda-forge's build, which saves
# minutes of compiling.
need_go() {
	if have "$1" &&
		[[ $(go version -m "$(command -v "$1")" 2>&1; "$1" --version 2>&1) == *[v\ ]"${3#v}"[$' \t']* ]]; then
		return
	fi
	rm -f "$cache/bin/$1"
	conda_create "$1" "$1=${3#v}" 2>/dev/null && return
	echo "Building $1 $3 into .cache; this takes a few minutes, once." >&2
	quietly env GOFLAGS= GOBIN="$cache/bin" CGO_ENABLED=0 go install "$2@$3"
}

# need_python PROGRAM VERSION installs the PyPI package of the same name, in its own virtual environment.
need_python() {
	local prefix=$cache/python/$1
	if [[ $("$prefix/bin/$1" --version 2>&1) != *" $2" ]]; then
		need python3 'python3 python3-venv' python || return
		echo "Installing $1 $2 into .cache." >&2
		quietly python3 -m venv "$prefix" && quietly "$prefix/bin/pip" install "$1==$2" || return
	fi
	mkdir -p "$cache/bin"
	ln -sf "$prefix/bin/$1" "$cache/bin/$1"
}

have() {
	command -v "$1" >/dev/null
}

# quietly COMMAND... runs a command and hides its output. If the command fails, it prints the last lines.
quietly() {
	local output
	output=$("$@" 2>&1) || {
		tail -n 20 <<<"$output" >&2
		return 1
	}
}

# apt_install PROGRAM 'PACKAGE...'
apt_install() {
	local packages apt=(env DEBIAN_FRONTEND=noninteractive apt-get -y -o DPkg::Lock::Timeout=120)
	read -ra packages <<<"$2"
	have apt-get || return
	if ((EUID != 0)); then
		sudo -n true 2>/dev/null || return
		apt=(sudo -n "${apt[@]}")
	fi

	echo "Installing $2 with apt." >&2
	quietly "${apt[@]}" update || true # one broken source need not stop the install
	quietly "${apt[@]}" install --no-install-recommends "${packages[@]}" && have "$1"
}

# apt_unpack PROGRAM 'PACKAGE...' unpacks the packages into .cache, along with any dependencies that the system lacks.
# It needs no privileges, and does not run the packages' install scripts.
apt_unpack() {
	local tree=debian/${2%% *} program
	have apt-get || return
	if [[ ! -d $cache/$tree ]]; then
		echo "Unpacking $2 into .cache." >&2
		apt_download "$2" && extract_debs "$cache/$tree" || return
	fi
	program=$(cd "$cache/$tree" && find . -path "*bin/$1" -print -quit)
	[[ $program ]] && write_launcher "$1" "$tree" "$program"
}

# apt_download 'PACKAGE...' replaces the contents of .cache/apt/archives with the packages' .deb files. It keeps its own
# package lists, because only root can update the system's.
apt_download() {
	local packages apt=(apt-get -y -o Debug::NoLocking=true -o APT::Sandbox::User="$(id -un)"
		-o Dir::State::Lists="$cache/apt/lists" -o Dir::Cache="$cache/apt")
	read -ra packages <<<"$1"
	rm -rf "$cache/apt/archives"
	mkdir -p "$cache"/apt/{lists,archives}/partial
	quietly "${apt[@]}" update || true
	quietly "${apt[@]}" install --download-only --reinstall --no-install-recommends "${packages[@]}"
}

# extract_debs DIR extracts the downloaded packages into DIR, which it creates atomically.
extract_debs() {
	local deb partial=$1.partial
	rm -rf "$partial"
	mkdir -p "$partial"
	for deb in "$cache"/apt/archives/*.deb; do
		# Skip the C library, because programs must use the one that matches the system's dynamic loader.
		[[ $deb == */libc6_* ]] || dpkg-deb --extract "$deb" "$partial" || return
	done
	# libc.so is a linker script that refers to an archive by its installed path. Remove the directory from that path.
	find "$partial" -name libc.so -type f -exec sed -i 's|/[^ ]*/libc_nonshared|libc_nonshared|' {} +
	mv "$partial" "$1"
}

# write_launcher NAME TREE PROGRAM puts a wrapper script called NAME on PATH. The wrapper runs PROGRAM with the tools,
# libraries and headers that were unpacked into .cache/TREE.
write_launcher() {
	local arch
	arch=$(uname -m)-linux-gnu
	mkdir -p "$cache/bin"
	cat >"$cache/bin/$1" <<-LAUNCHER
		#!/bin/sh
		tree=\${0%/*}/../$2
		export PATH="\$tree/usr/bin:\$PATH"
		export LD_LIBRARY_PATH="\$tree/usr/lib/$arch:\$tree/lib/$arch"
		export LIBRARY_PATH="\$LD_LIBRARY_PATH"
		export C_INCLUDE_PATH="\$tree/usr/include/$arch:\$tree/usr/include"
		exec "\$tree/$3" "\$@"
	LAUNCHER
	chmod +x "$cache/bin/$1"
}

# conda_create PROGRAM PACKAGE
conda_create() {
	local prefix=$cache/conda/${2/=/-}
	[[ $2 ]] && have micromamba || return
	if [[ ! -x $prefix/bin/$1 ]]; then
		echo "Installing $2 from conda-forge into .cache." >&2
		quietly micromamba create --yes --root-prefix "$cache/mamba" --prefix "$prefix" \
			--override-channels --channel conda-forge "$2" || return
	fi
	mkdir -p "$cache/bin"
	[[ -x $prefix/bin/$1 ]] && ln -sf "$prefix/bin/$1" "$cache/bin/$1"
}
