package packer

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"luanet/luabind/internal/host/packed"
)

// stamp is the time of every packed file, so that the same files give the same executable.
var stamp = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

// Write replaces only an earlier result, and only once the new one is whole.
func (p *Project) Write(path string, luanet *os.File) error {
	if err := checkReplaceable(path); err != nil {
		return err
	}
	runtime, _, err := packed.Split(luanet)
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".luanet-pack")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer func() { _ = os.Remove(file.Name()) }() // it is gone if all went well
	if _, err = io.Copy(file, runtime); err == nil {
		err = packed.Append(file, p.Entry, p.fill)
	}
	if err = errors.Join(err, file.Chmod(0o755), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// OpenRuntime opens another executable to pack into, once it is known to read a packed project.
func OpenRuntime(path string) (*os.File, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	} else if !bytes.Contains(data, packed.Mark) {
		return nil, fmt.Errorf("%s is not a luanet that can run a packed project", path)
	}
	return os.Open(path)
}

func checkReplaceable(path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode().IsRegular() && info.Size() == 0 {
		return nil
	} else if err == nil && info.Mode().IsRegular() {
		var file *os.File
		if file, err = os.Open(path); err == nil {
			defer func() { _ = file.Close() }() // it was only read
			if _, project, _ := packed.Split(file); project != nil {
				return nil
			}
		}
	}
	return errors.Join(err, fmt.Errorf("%s exists, and luanet pack did not write it", path))
}

func (p *Project) fill(archive *zip.Writer) error {
	var refusals []error
	for _, name := range p.Taken {
		data, err := os.ReadFile(filepath.Join(p.Folder, name))
		if err != nil {
			return err
		}
		refusals = append(refusals, p.check(name, data))
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: stamp}
		header.SetMode(0o644)
		into, err := archive.CreateHeader(header)
		if err == nil {
			_, err = into.Write(data)
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(refusals...)
}
