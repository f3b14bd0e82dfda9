# shellcheck shell=bash
# Starts, signals and ends servers, always by process ID. A server is known by
# DIR, the folder of its data.

# spawn DIR COMMAND... runs a server in the background, out of the terminal's
# reach, and writes DIR.log and DIR.pid. Its command line must name DIR.
spawn() {
	: >"$1.log"
	set -m
	(
		trap '' HUP
		"${@:2}"
	) </dev/null >>"$1.log" 2>&1 &
	set +m
	echo $! >"$1.pid"
}

# pid_of DIR prints the ID of a spawned server, and fails if it has ended. The
# ID may have passed to a stranger since, so the process must be this shell's
# job or name DIR.
pid_of() {
	local pid
	[[ -s $1.pid ]] && pid=$(<"$1.pid") && kill -0 "$pid" 2>/dev/null || return
	[[ $(ps -ww -o ppid= -o args= -p "$pid") =~ ^\ *$$\ |"$1" ]] && echo "$pid"
}

# await DIR COMMAND... waits until the command succeeds. If the spawned server
# ends first, or takes two minutes, it shows the log and fails.
await() {
	local deadline=$((SECONDS + 120))
	until "${@:2}"; do
		if ! pid_of "$1" >/dev/null || ((SECONDS > deadline)); then
			echo "${1##*/} did not start. Its log ends:" >&2
			tail -n 20 "$1.log" >&2
			return 1
		fi
		sleep 0.1
	done
}

# signal_tree SIGNAL PID signals a process and all its descendants, and after
# KILL waits until they are gone. A process group would not do, since each child
# of PostgreSQL has its own.
signal_tree() {
	local pids
	read -ra pids <<<"$(freeze_tree "$2")"
	((${#pids[@]})) || return 0
	kill -s "$1" "${pids[@]}" 2>/dev/null || true # a child may have ended by itself
	while [[ $1 == KILL && $(ps -o state= -p "${pids[*]}") =~ [RSDT] ]]; do
		sleep 0.01
	done
}

# freeze_tree PID prints the IDs of a tree. It stops each process before it lists
# the children, so that none is born unseen.
freeze_tree() {
	local child
	kill -s STOP "$1" 2>/dev/null || return 0
	printf '%s ' "$1"
	for child in $(pgrep -P "$1"); do
		freeze_tree "$child"
	done
}

# discard DIR PID kills a server, unless PID is empty, and removes what it leaves.
discard() {
	if [[ $2 ]]; then
		disown "$2" 2>/dev/null || true # or the shell would report the kill
		signal_tree KILL "$2"
	fi
	free_postgres_memory "$1"
	rm -rf "$1"
}

# guard DIR discards a server when standard input closes, as it does however the
# writer ends. Each line of input gives the server's present ID, or is empty
# while there is none.
guard() {
	local line pid=
	trap '' HUP INT TERM
	while read -r line; do
		pid=$line
	done
	discard "$1" "$pid"
}
