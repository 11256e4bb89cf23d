package packed

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// scratchFile returns a path at which data can be opened until done is called. It needs no folder to write in.
func scratchFile(data []byte) (path string, done func(), err error) {
	descriptor, err := unix.MemfdCreate("packed", unix.MFD_CLOEXEC)
	if err != nil {
		return "", nil, err
	}
	file := os.NewFile(uintptr(descriptor), "packed")
	done = func() { _ = file.Close() } // it is only memory
	if _, err = file.Write(data); err != nil {
		done()
	}
	return fmt.Sprint("/proc/self/fd/", descriptor), done, err
}
