//go:build !unix

package redirect

import "math"

func maxOpenFiles() int { return math.MaxInt32 }
