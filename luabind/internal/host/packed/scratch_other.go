//go:build !linux

package packed

import (
	"errors"
	"os"
)

// scratchFile returns a path at which data can be opened until done is called.
func scratchFile(data []byte) (path string, done func(), err error) {
	file, err := os.CreateTemp("", "luanet-packed")
	if err != nil {
		return "", nil, err
	}
	done = func() { _ = os.Remove(file.Name()) } // on Windows, one that is open stays among the temporary files
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		done()
	}
	return file.Name(), done, err
}
