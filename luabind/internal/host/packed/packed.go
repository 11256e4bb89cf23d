// Package packed reads the project that luanet pack has put into this executable.
//
// The project's files seem to lie in the folder in which the process began, and a real file
// there wins. So settings, search paths and reload need not know of packing, and whatever is
// written, such as a log or a store, goes to that folder. In any other executable, each
// function here is just its namesake in package os.
package packed

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// These are set before any node starts. The folder has two paths if a link leads to it.
var (
	project *zip.Reader
	folders [2]string
)

// Mount returns the script or skynet config file of this executable's project, or "" if it has none.
func Mount() (entry string, err error) {
	file, err := OpenSelf()
	if err != nil {
		return "", nil // a plain luanet must run even where it cannot read itself
	}
	if _, project, err = Split(file); project == nil {
		return "", errors.Join(err, file.Close())
	}
	var errs [2]error
	folders[0], errs[0] = os.Getwd()
	folders[1], errs[1] = syscall.Getwd()
	return filepath.FromSlash(project.Comment), errors.Join(errs[:]...)
}

// OpenSelf opens the running executable.
func OpenSelf() (*os.File, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return os.Open(path)
}

// Mounted reports whether this executable holds a project.
func Mounted() bool { return project != nil }

// lookUp returns what the project has at a path, or a nil info.
func lookUp(path string) (name string, info fs.FileInfo) {
	if project == nil || path == "" {
		return "", nil
	}
	absolute, _ := filepath.Abs(path) // without one, nothing is found
	for _, folder := range folders {
		if relative, err := filepath.Rel(folder, absolute); err == nil {
			if info, err := fs.Stat(project, filepath.ToSlash(relative)); err == nil {
				return filepath.ToSlash(relative), info
			}
		}
	}
	return "", nil
}

// uncovered is lookUp for a path at which nothing real lies.
func uncovered(path string) (name string, info fs.FileInfo) {
	if name, info = lookUp(path); info != nil {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return name, info
		}
	}
	return "", nil
}

// Has reports whether a path leads to a packed file or folder, and to no real one.
func Has(path string) bool {
	_, info := uncovered(path)
	return info != nil
}

// Stat is os.Stat.
func Stat(path string) (fs.FileInfo, error) {
	if _, info := uncovered(path); info != nil {
		return info, nil
	}
	return os.Stat(path)
}

// Lstat is os.Lstat.
func Lstat(path string) (fs.FileInfo, error) {
	if _, info := uncovered(path); info != nil {
		return info, nil
	}
	return os.Lstat(path)
}

// ReadFile is os.ReadFile.
func ReadFile(path string) ([]byte, error) {
	if name, info := uncovered(path); info != nil {
		return fs.ReadFile(project, name)
	}
	return os.ReadFile(path)
}

// Names lists what the project has in a folder, apart from what really lies there.
func Names(folder string) (names []string) {
	if name, info := lookUp(folder); info != nil {
		entries, _ := fs.ReadDir(project, name) // a file has none
		for _, entry := range entries {
			if Has(filepath.Join(folder, entry.Name())) {
				names = append(names, entry.Name())
			}
		}
	}
	return names
}

// Overridden lists the packed files in whose place a different, real one lies.
func Overridden() (paths []string) {
	if project == nil {
		return nil
	}
	for _, file := range project.File {
		if real, err := os.ReadFile(filepath.Join(folders[0], file.Name)); err == nil {
			if own, _ := fs.ReadFile(project, file.Name); !bytes.Equal(own, real) {
				paths = append(paths, filepath.FromSlash(file.Name))
			}
		}
	}
	return paths
}
