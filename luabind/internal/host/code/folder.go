package code

import (
	"io/fs"
	"os"
	"sync/atomic"
)

// A namedFolder is the working folder, and the path by which it was entered. A release may make
// that path lead to another folder, by moving a link or by two renames. Keys stay as they were.
type namedFolder struct {
	name string
	info fs.FileInfo
}

var working atomic.Pointer[namedFolder]

func workingFolder() *namedFolder {
	info, err := os.Stat(".")
	known := working.Load()
	if known != nil && (err != nil || os.SameFile(info, known.info) || known.leadsTo(info)) {
		return known
	}
	name, _ := os.Getwd() // without a name, keys are relative
	known = &namedFolder{name, info}
	working.Store(known)
	return known
}

func (f *namedFolder) leadsTo(info fs.FileInfo) bool {
	now, err := os.Stat(f.name)
	return err == nil && os.SameFile(now, info)
}

// FollowWorkingFolder enters the folder that the working folder's path leads to now, if that is
// another one. It moves the whole process. end goes back unless it is told to stay.
func FollowWorkingFolder() (end func(stay bool)) {
	before := workingFolder()
	info, err := os.Stat(before.name)
	if err != nil || os.SameFile(info, before.info) {
		return func(bool) {}
	}
	left, err := os.Open(".")
	if err != nil {
		return func(bool) {}
	}
	moved := os.Chdir(before.name) == nil
	return func(stay bool) {
		if moved && stay {
			working.Store(&namedFolder{before.name, info})
		} else if moved {
			_ = left.Chdir() // it was the working folder a moment ago
		}
		_ = left.Close() // it was only read
	}
}
