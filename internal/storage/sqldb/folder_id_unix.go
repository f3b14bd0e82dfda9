//go:build unix && !linux

package sqldb

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// identifyFolder returns text that differs for a copy of a folder, but not if that is renamed or mounted elsewhere.
// The time of birth would not do, because a copy can keep it on these systems.
func identifyFolder(path string) (string, error) {
	var stat unix.Stat_t
	err := unix.Stat(path, &stat)
	return fmt.Sprint("inode ", stat.Ino), err
}
