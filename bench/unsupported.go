//go:build !linux

package main

import (
	"fmt"
	"os"
)

func main() {
	fmt.Fprintln(os.Stderr, "bench: pinning and measuring processes needs Linux")
	os.Exit(1)
}
