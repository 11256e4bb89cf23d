package stdlib

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

var ioLibrary = &vm.Library{
	Name: "io",
	Functions: vm.Functions{
		"close": ioClose, "flush": ioFlush, "input": ioInput, "lines": ioLines, "open": ioOpen, "output": ioOutput,
		"popen": ioPopen, "read": ioRead, "tmpfile": ioTmpFile, "type": ioType, "write": ioWrite,
	},
	Constants: withFields(map[string]lua.LValue{}, "stdin", "stdout", "stderr"),
}

const fileTypeName = "FILE*"

var fileClass = &vm.Class{
	Name: fileTypeName,
	Methods: vm.Functions{
		"close": fileClose, "flush": fileFlush, "lines": fileLines, "read": fileRead, "seek": fileSeek,
		"setvbuf": fileSetvbuf, "write": fileWrite,
	},
	Metamethods: vm.Functions{"__close": fileCloseQuietly, "__gc": fileCollect, "__tostring": fileToString},
}

// streams holds a runtime's standard files and its default ones.
type streams struct{ stdin, stdout, stderr, input, output *lua.LUserData }

func (s *streams) References(visit func(lua.LValue)) {
	for _, stream := range []*lua.LUserData{s.stdin, s.stdout, s.stderr, s.input, s.output} {
		visit(stream)
	}
}

func streamsOf(rt *vm.Runtime) *streams {
	s := vm.Local[streams](rt)
	if s.stdin == nil {
		options := vm.Local[state](rt).options
		wrap := func(f *file) *lua.LUserData {
			f.options = options
			return &lua.LUserData{Value: f, Metatable: fileClass.MetatableIn(rt)}
		}
		s.stdin = wrap(&file{readable: true})
		s.stdout = wrap(&file{writable: true, console: options.shared(options.Stdout)})
		s.stderr = wrap(&file{writable: true, console: options.shared(options.Stderr)})
		s.input, s.output = s.stdin, s.stdout
	}
	return s
}

func newIO(rt *vm.Runtime) *lua.LTable {
	library, s := ioLibrary.New(), streamsOf(rt)
	vm.SetString(library, "stdin", s.stdin)
	vm.SetString(library, "stdout", s.stdout)
	vm.SetString(library, "stderr", s.stderr)
	return library
}

// openFileCharge makes a sweep come round before forgotten files use up the descriptors.
const openFileCharge = 16 << 10

func wrapFile(L *lua.LState, f *file) *lua.LUserData {
	f.options = stateOf(L).options
	vm.Charge(L, openFileCharge)
	return fileClass.New(L, f)
}

func checkHandle(L *lua.LState) *file { return vm.CheckObject[*file](L, 1, fileTypeName).use(L) }

func checkFile(L *lua.LState) *file {
	f := checkHandle(L)
	if f.closed {
		vm.Raise(L, "attempt to use a closed file")
	}
	return f
}

func defaultFile(L *lua.LState, stream *lua.LUserData, role string) *file {
	f := stream.Value.(*file)
	if f.closed {
		vm.Raise(L, "default %s file is closed", role)
	}
	return f.use(L)
}

// checkOption returns the index of argument n among choices.
func checkOption(L *lua.LState, n int, choices ...string) int {
	index := slices.Index(choices, vm.CheckString(L, n))
	if index < 0 {
		vm.ArgError(L, n, "invalid option '%s'", vm.CheckString(L, n))
	}
	return index
}

func ioOpen(L *lua.LState) int {
	path, mode := vm.CheckString(L, 1), strings.TrimRight(optString(L, 2, "r"), "b")
	if _, known := openFlags[mode]; !known {
		vm.ArgError(L, 2, "invalid mode")
	}
	f, err := openFile(L, path, mode)
	if err != nil {
		return pushError(L, path, err)
	}
	return push(L, wrapFile(L, f))
}

func openOrRaise(L *lua.LState, path, mode string) *lua.LUserData {
	f, err := openFile(L, path, mode)
	if err != nil {
		vm.Raise(L, "cannot open file '%s' (%s)", path, describeError(err))
	}
	return wrapFile(L, f)
}

func ioTmpFile(L *lua.LState) int {
	handle, err := os.CreateTemp("", "lua_")
	if err != nil {
		return pushError(L, "", err)
	}
	_ = os.Remove(handle.Name()) // Windows refuses while it is open, and keeps it in its temporary folder
	return push(L, wrapFile(L, &file{handle: handle, readable: true, writable: true}))
}

func ioType(L *lua.LState) int {
	switch f, ok := vm.ToObject[*file](vm.CheckAny(L, 1)); {
	case !ok:
		return push(L, lua.LNil)
	case f.closed:
		return push(L, lua.LString("closed file"))
	}
	return push(L, lua.LString("file"))
}

func ioInput(L *lua.LState) int  { return redirect(L, &streamsOf(vm.RuntimeOf(L)).input, "r") }
func ioOutput(L *lua.LState) int { return redirect(L, &streamsOf(vm.RuntimeOf(L)).output, "w") }

func redirect(L *lua.LState, stream **lua.LUserData, mode string) int {
	if path, ok := vm.ToString(vm.Arg(L, 1)); ok {
		*stream = openOrRaise(L, path, mode)
	} else if vm.Arg(L, 1) != lua.LNil {
		checkFile(L)
		*stream = vm.Arg(L, 1).(*lua.LUserData)
	}
	return push(L, *stream)
}

func ioLines(L *lua.LState) int {
	if vm.Arg(L, 1) == lua.LNil {
		L.SetTop(max(L.GetTop(), 1))
		L.Replace(1, streamsOf(vm.RuntimeOf(L)).input)
		return pushLines(L, false)
	}
	L.Replace(1, openOrRaise(L, vm.CheckString(L, 1), "r"))
	return pushLines(L, true) + vm.Return(L, lua.LNil, lua.LNil, vm.Arg(L, 1))
}

func fileLines(L *lua.LState) int {
	checkFile(L)
	return pushLines(L, false)
}

func ioRead(L *lua.LState) int {
	return defaultFile(L, streamsOf(vm.RuntimeOf(L)).input, "input").readFormats(1)
}

func fileRead(L *lua.LState) int { return checkFile(L).readFormats(2) }

func ioWrite(L *lua.LState) int {
	output := streamsOf(vm.RuntimeOf(L)).output
	return pushOutcome(L, output, defaultFile(L, output, "output").writeArgs(1))
}

func fileWrite(L *lua.LState) int { return pushOutcome(L, vm.Arg(L, 1), checkFile(L).writeArgs(2)) }

// maxJoined is the most bytes that are gathered so that one call makes one write.
const maxJoined = 1 << 20

func (f *file) writeArgs(first int) error {
	var joined []byte
	for arg, last := first, f.L.GetTop(); arg <= last; arg++ {
		text := vm.CheckString(f.L, arg)
		if first < last && (f.console != nil || f.slow) {
			if joined = append(joined, text...); arg < last && len(joined) < maxJoined {
				continue
			}
			text, joined = vm.Bytes(joined), nil
		}
		if err := f.write(text); err != nil {
			return err
		}
	}
	return nil
}

func ioFlush(L *lua.LState) int {
	output := streamsOf(vm.RuntimeOf(L)).output
	return pushOutcome(L, lua.LTrue, defaultFile(L, output, "output").flush())
}

func fileFlush(L *lua.LState) int { return pushOutcome(L, lua.LTrue, checkFile(L).flush()) }

func fileSeek(L *lua.LState) int {
	f, whence := checkFile(L), io.SeekCurrent
	if vm.Arg(L, 2) != lua.LNil {
		whence = checkOption(L, 2, "set", "cur", "end")
	}
	position, err := f.seek(optInteger(L, 3, 0), whence)
	return pushOutcome(L, vm.Integer(position), err)
}

func fileSetvbuf(L *lua.LState) int {
	f := checkFile(L)
	checkOption(L, 2, "no", "full", "line")
	optInteger(L, 3, 0)
	f.buffering = vm.CheckString(L, 2)
	return pushOutcome(L, lua.LTrue, f.flush())
}

func ioClose(L *lua.LState) int {
	if L.GetTop() == 0 {
		L.Push(streamsOf(vm.RuntimeOf(L)).output)
	}
	return fileClose(L)
}

func fileClose(L *lua.LState) int {
	f := checkFile(L)
	if f.handle == nil {
		return pushFailure(L, "cannot close standard file")
	}
	if err := f.release(); f.child == nil {
		return pushOutcome(L, lua.LTrue, err)
	}
	return f.child.pushExit(L)
}

func fileCloseQuietly(L *lua.LState) int {
	if !checkHandle(L).closed {
		fileClose(L)
	}
	return 0
}

func fileCollect(L *lua.LState) int {
	if f := checkHandle(L); !f.closed && f.handle != nil {
		if err := f.release(); err != nil {
			vm.Raise(L, "cannot close %s: %s", f.handle.Name(), describeError(err))
		}
	}
	return 0
}

func fileToString(L *lua.LState) int {
	if f := checkHandle(L); !f.closed {
		return push(L, lua.LString(fmt.Sprintf("file (%p)", f)))
	}
	return push(L, lua.LString("file (closed)"))
}
