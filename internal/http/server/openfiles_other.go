//go:build !unix

package server

import "math"

// maxOpenFiles reports no limit, because this system has no RLIMIT_NOFILE.
func maxOpenFiles() int { return math.MaxInt32 }
