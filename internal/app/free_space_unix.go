//go:build unix

package app

import "golang.org/x/sys/unix"

// freeBytes returns how much an unprivileged process may still write to the file system that holds a folder.
func freeBytes(folder string) (uint64, error) {
	var stat unix.Statfs_t
	err := unix.Statfs(folder, &stat)
	return uint64(stat.Bavail) * uint64(stat.Bsize), err //nolint:unconvert // The types differ between systems.
}
