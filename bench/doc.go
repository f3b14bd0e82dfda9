// Bench measures Atajo against yardsticks that run on the same machine in the
// same minutes: nginx for redirects, and bare SQLite commits for creates. It
// prints each figure beside its target, and exits 1 if one is missed.
//
// A server is pinned to one core and wrk to another. The two sides take turns,
// and the idle one is frozen, so that work which a server puts off lands in its
// own next turn and never in its rival's.
//
// The fixed-rate sections put vegeta in wrk's place. It runs within this program,
// and each delay counts from when its request was due.
//
// The cluster's sections start PostgreSQL, Redis and Kafka servers of their own,
// off the server core, and set Atajo against itself. Their nodes are never
// frozen, since a node that wakes to expired deadlines takes it for an outage.
// Instead each turn is followed by a wait for its clicks to be recorded.
//
// It needs Linux, two cores, nginx, wrk, taskset, sqlite3 and those servers; "make
// bench" gets the programs. To add a section, write its function in a new file and
// list it in main.go.
package main
