# shellcheck shell=bash
# Starts, signals and stops servers, always by process ID. Each server is identified by DIR, its data folder.

# spawn DIR COMMAND... runs a server in the background, where signals from the terminal do not reach it, and writes
# DIR.log and DIR.pid. The command line must contain DIR, so that pid_of can recognise the process.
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

# pid_of DIR prints the process ID of a spawned server, and fails if the server has exited. An unrelated process may
# have reused the ID, so the process must be a child of this shell or have DIR in its command line.
pid_of() {
	local pid
	[[ -s $1.pid ]] && pid=$(<"$1.pid") && kill -0 "$pid" 2>/dev/null || return
	[[ $(ps -ww -o ppid= -o args= -p "$pid") =~ ^\ *$$\ |"$1" ]] && echo "$pid"
}

# await DIR COMMAND... retries the command until it succeeds. If the spawned server exits first, or two minutes pass, it
# prints the end of the log and fails.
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

# signal_tree SIGNAL PID signals a process and all its descendants. After KILL, it waits until they are gone. Signalling
# a process group would not work, because each child of PostgreSQL has its own group.
signal_tree() {
	local pids
	read -ra pids <<<"$(freeze_tree "$2")"
	((${#pids[@]})) || return 0
	kill -s "$1" "${pids[@]}" 2>/dev/null || true # a child may have ended by itself
	while [[ $1 == KILL && $(ps -o state= -p "${pids[*]}") =~ [RSDT] ]]; do
		sleep 0.01
	done
}

# freeze_tree PID pauses a process and all its descendants, and prints their IDs. It pauses each process before listing
# its children, so that it cannot miss a new child.
freeze_tree() {
	local child
	kill -s STOP "$1" 2>/dev/null || return 0
	printf '%s ' "$1"
	for child in $(pgrep -P "$1"); do
		freeze_tree "$child"
	done
}

# discard DIR PID kills a server, unless PID is empty, and removes its data and shared memory.
discard() {
	if [[ $2 ]]; then
		disown "$2" 2>/dev/null || true # or the shell would report the kill
		signal_tree KILL "$2"
	fi
	free_postgres_memory "$1"
	rm -rf "$1"
}

# guard DIR discards a server when standard input closes. That happens even if the process that writes to it crashes.
# Each line of input is the server's current process ID, or is empty while the server is not running.
guard() {
	local line pid=
	trap '' HUP INT TERM
	while read -r line; do
		pid=$line
	done
	discard "$1" "$pid"
}
