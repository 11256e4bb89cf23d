package stdlib

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// A file is the Go value of a Lua file handle.
type file struct {
	options *Options
	L       *lua.LState // the thread of the call in progress

	handle  *os.File  // nil for a standard stream
	console io.Writer // standard output or error
	child   *child    // the other end of a popen
	// slow is set for pipes and devices, which are used inside vm.Blocking and never buffer writes.
	slow               bool
	readable, writable bool
	closed             bool

	reader    *bufio.Reader
	buffer    *writeBuffer
	buffering string // as given to setvbuf
}

const writeBufferSize = 4096

// A writeBuffer has a lock because whoever ends the process flushes it.
type writeBuffer struct {
	lock   sync.Mutex
	writer *bufio.Writer
	handle *os.File
}

func (b *writeBuffer) write(text string) error {
	b.lock.Lock()
	defer b.lock.Unlock()
	_, err := b.writer.WriteString(text)
	return b.forget(err)
}

func (b *writeBuffer) flush() error {
	b.lock.Lock()
	defer b.lock.Unlock()
	return b.forget(b.writer.Flush())
}

// forget lets a log file carry on once a full disk has room again; bufio would fail for ever.
func (b *writeBuffer) forget(err error) error {
	if err != nil {
		b.writer.Reset(b.handle)
	}
	return err
}

// Flush writes out what the files of all services have buffered. Any goroutine may call it.
func (o *Options) Flush() {
	for buffer := range o.buffers.Range {
		_ = buffer.(*writeBuffer).flush() // the process is ending, so nobody is left to tell
	}
}

// HeldBytes makes a file vm.Sized.
func (f *file) HeldBytes() (bytes int) {
	if f.reader != nil {
		bytes += f.reader.Size()
	}
	if f.buffer != nil {
		bytes += writeBufferSize
	}
	return bytes
}

func (f *file) use(L *lua.LState) *file {
	f.L = L
	return f
}

// block runs a read or write that may wait. An interrupt closes the file and kills its child.
func (f *file) block(work func() (int, error)) (n int, err error) {
	f.closed = true // stays so if Blocking raises
	vm.Blocking(f.L, func(ctx context.Context) {
		defer context.AfterFunc(ctx, f.abort)()
		n, err = work()
	})
	f.closed = false
	return n, err
}

func (f *file) abort() {
	_ = f.handle.Close()
	if f.child != nil {
		f.child.kill()
	}
}

// Read is the source of the file's reader.
func (f *file) Read(room []byte) (int, error) {
	switch {
	case !f.readable:
		return 0, syscall.EBADF
	case f.handle == nil:
		return f.options.input.read(f.L, room)
	case f.slow:
		return f.block(func() (int, error) { return f.handle.Read(room) })
	}
	vm.Poll(f.L)
	if err := f.flush(); err != nil {
		return 0, err
	}
	return f.handle.Read(room)
}

func (f *file) input() *bufio.Reader {
	if f.reader == nil {
		f.reader = bufio.NewReader(f)
		vm.Charge(f.L, f.reader.Size())
	}
	return f.reader
}

func (f *file) readAhead() int64 {
	if f.reader == nil {
		return 0
	}
	return int64(f.reader.Buffered())
}

func (f *file) write(text string) error {
	vm.Scanned(f.L, len(text))
	switch {
	case !f.writable:
		return syscall.EBADF
	case f.console != nil:
		_, err := io.WriteString(f.console, text)
		return err
	case f.slow:
		_, err := f.block(func() (int, error) { return f.handle.WriteString(text) })
		return err
	case f.readAhead() > 0:
		if _, err := f.seek(0, io.SeekCurrent); err != nil {
			return err
		}
	}
	if f.buffer == nil {
		f.buffer = &writeBuffer{writer: bufio.NewWriterSize(f.handle, writeBufferSize), handle: f.handle}
		f.options.buffers.Store(f.buffer, nil)
		vm.Charge(f.L, writeBufferSize)
	}
	err := f.buffer.write(text)
	if err == nil && (f.buffering == "no" || f.buffering == "line" && strings.Contains(text, "\n")) {
		return f.flush()
	}
	return err
}

func (f *file) flush() error {
	if f.buffer == nil {
		return nil
	}
	return f.buffer.flush()
}

func (f *file) seek(offset int64, whence int) (int64, error) {
	if f.handle == nil {
		return 0, syscall.ESPIPE
	}
	if err := f.flush(); err != nil {
		return 0, err
	}
	if whence == io.SeekCurrent {
		offset -= f.readAhead()
	}
	position, err := f.handle.Seek(offset, whence)
	if err == nil && f.reader != nil {
		f.reader.Reset(f)
	}
	return position, err
}

// release closes the file without waiting for its child.
func (f *file) release() error {
	f.closed, f.reader = true, nil
	err := f.flush()
	if f.buffer != nil {
		f.options.buffers.Delete(f.buffer)
		f.buffer = nil
	}
	return errors.Join(err, f.handle.Close())
}

var openFlags = map[string]int{
	"r": os.O_RDONLY, "w": os.O_WRONLY | os.O_CREATE | os.O_TRUNC, "a": os.O_WRONLY | os.O_CREATE | os.O_APPEND,
	"r+": os.O_RDWR, "w+": os.O_RDWR | os.O_CREATE | os.O_TRUNC, "a+": os.O_RDWR | os.O_CREATE | os.O_APPEND,
}

// openFile takes one of the modes in openFlags.
func openFile(L *lua.LState, path, mode string) (*file, error) {
	info, err := os.Stat(path)
	f := &file{
		slow:     err == nil && !info.Mode().IsRegular() && !info.IsDir(),
		readable: mode != "w" && mode != "a", writable: mode != "r",
	}
	open := func() { f.handle, err = os.OpenFile(path, openFlags[mode], 0o666) }
	if f.slow {
		vm.Blocking(L, func(context.Context) { open() }) // a named pipe waits for its other end
	} else {
		open()
	}
	if err == nil && mode == "a" {
		_, _ = f.handle.Seek(0, io.SeekEnd) // only for what seek reports, and a device may refuse
	}
	return f, err
}

// describeError words err as C's strerror does.
func describeError(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		text := errno.Error()
		return strings.ToUpper(text[:1]) + text[1:]
	}
	return err.Error()
}

// pushError returns nil, a message and the error's number. The path may be empty.
func pushError(L *lua.LState, path string, err error) int {
	message := describeError(err)
	if path != "" {
		message = path + ": " + message
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	return pushFailure(L, message) + pushCount(L, int(errno))
}

// pushOutcome returns value, unless there was an error.
func pushOutcome(L *lua.LState, value lua.LValue, err error) int {
	if err != nil {
		return pushError(L, "", err)
	}
	return push(L, value)
}
