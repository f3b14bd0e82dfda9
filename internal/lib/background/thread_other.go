//go:build !linux

package background

// runOnThisThread only calls work, because a nice value belongs to the whole process outside Linux. The work's thread
// still takes turns with those that serve requests.
func runOnThisThread(_ Priority, work func() error) error { return work() }
