package lfs

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"
)

func detailsOf(info fs.FileInfo) details {
	data := info.Sys().(*syscall.Win32FileAttributeData)
	seconds := func(at syscall.Filetime) int64 { return at.Nanoseconds() / int64(time.Second) }
	return details{links: 1, accessed: seconds(data.LastAccessTime), changed: seconds(data.CreationTime)}
}

func lockRange(*os.File, byte, int64, int64) error { return errors.ErrUnsupported }
