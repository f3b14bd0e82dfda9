//go:build unix

package redirect

import (
	"math"
	"syscall"
)

// maxOpenFiles returns how many files and connections the process may have open.
func maxOpenFiles() int {
	var files syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files); err != nil {
		return math.MaxInt32
	}
	return int(min(files.Cur, math.MaxInt32))
}
