//go:build linux || darwin || freebsd

package sqldb

import "golang.org/x/sys/unix"

// isWritable reports whether this process may write to a file, on a disk that has room. It does not open the file,
// because closing it again would release the locks that SQLite holds on it.
func isWritable(path string) bool {
	if unix.Access(path, unix.W_OK) != nil {
		return false
	}
	var disk unix.Statfs_t
	if unix.Statfs(path, &disk) != nil || disk.Blocks == 0 {
		return true // The file system does not tell its size.
	}
	// Root may also use the blocks that are reserved.
	return disk.Bavail > 0 || (unix.Geteuid() == 0 && disk.Bfree > 0)
}
