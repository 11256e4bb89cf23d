//go:build unix && !(darwin || freebsd || netbsd)

package lfs

import "syscall"

func otherTimes(stat *syscall.Stat_t) (accessed, changed syscall.Timespec) {
	return stat.Atim, stat.Ctim
}
