//go:build unix

package lfs

import (
	"io/fs"
	"os"
	"syscall"
)

// The fields' widths differ between systems.
func detailsOf(info fs.FileInfo) details {
	stat := info.Sys().(*syscall.Stat_t)
	accessed, changed := otherTimes(stat)
	return details{
		int64(stat.Dev), int64(stat.Ino), int64(stat.Nlink), int64(stat.Uid), int64(stat.Gid), int64(stat.Rdev),
		int64(accessed.Sec), int64(changed.Sec), int64(stat.Blocks), int64(stat.Blksize),
	}
}

var lockTypes = map[byte]int16{'r': syscall.F_RDLCK, 'w': syscall.F_WRLCK, 'u': syscall.F_UNLCK}

func lockRange(file *os.File, mode byte, start, length int64) error {
	return syscall.FcntlFlock(file.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: lockTypes[mode], Start: start, Len: length})
}
