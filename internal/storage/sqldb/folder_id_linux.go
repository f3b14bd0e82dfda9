package sqldb

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// identifyFolder returns text that differs for a copy of a folder, but not if that is renamed or mounted elsewhere.
//
// That is its time of birth, which no program can set. The number of its inode is the second choice, because new file
// systems all give out the same ones, and some number their files anew at each mount.
func identifyFolder(path string) (string, error) {
	var extended unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_BTIME, &extended)
	if err == nil && extended.Mask&unix.STATX_BTIME != 0 && extended.Btime.Sec != 0 {
		return fmt.Sprintf("born %d.%09d", extended.Btime.Sec, extended.Btime.Nsec), nil
	}
	var stat unix.Stat_t
	err = unix.Stat(path, &stat)
	return fmt.Sprint("inode ", stat.Ino), err
}
