//go:build !linux && !darwin && !freebsd

package sqldb

import "os"

// isWritable reports whether a file's permissions let its owner write to it.
func isWritable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().Perm()&0o200 != 0
}
