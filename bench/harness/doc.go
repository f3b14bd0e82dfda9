// Package harness starts the processes that the benchmark measures, measures them, and writes the report.
//
// A Harness owns every process and file of a run. It starts Atajo, nginx and the nodes of a cluster pinned to one core,
// the server core, and runs the load generator on another, the load core.
//
// A comparison has two or more Sides, such as Atajo and nginx. Harness.Compare gives them Turns on the server core
// in rotation, and collects a Sample from each turn. A Report prints the medians of the samples, and checks them
// against their targets.
//
// Work that a server defers must not fall into another side's turn. There are two ways to prevent that:
//   - A standalone server is frozen with SIGSTOP between its turns, so its deferred work falls into its own next turn.
//     RunWrk and RunStream do this.
//   - A cluster's Node is never frozen, because a node that resumes to find its deadlines expired takes that for an
//     outage. Instead RunNode waits after each turn until the node has recorded its clicks.
//
// The package works only on Linux, where it can set CPU affinity and read /proc.
package harness
