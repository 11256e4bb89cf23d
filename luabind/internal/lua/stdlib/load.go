package stdlib

import (
	"fmt"
	"io"
	"os"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/compiler"
	"luanet/luabind/internal/lua/vm"
)

const anyMode = "bt"

// IsBinary reports whether a chunk is the output of string.dump.
func IsBinary(chunk string) bool { return strings.HasPrefix(chunk, "\x1b") }

func checkMode(chunk, mode string) error {
	kind := "text"
	if IsBinary(chunk) {
		kind = "binary"
	}
	if !strings.Contains(mode, kind[:1]) {
		return fmt.Errorf("attempt to load a %s chunk (mode is '%s')", kind, mode)
	}
	return nil
}

func compileChunk(chunk, name, mode string) (*vm.Proto, error) {
	if err := checkMode(chunk, mode); err != nil {
		return nil, err
	}
	if IsBinary(chunk) {
		return compiler.Undump(chunk)
	}
	return compiler.Compile(chunk, name)
}

// compileOwn compiles code that no other service shares.
func compileOwn(L *lua.LState, chunk, name, mode string) (*vm.Proto, error) {
	const slowerThanScan = 16
	vm.Scanned(L, len(chunk)*slowerThanScan)
	proto, err := compileChunk(chunk, name, mode)
	if err == nil {
		vm.Charge(L, proto.Own())
	}
	return proto, err
}

// CompileChunk compiles source, or reads the output of string.dump.
func CompileChunk(chunk, name string) (*vm.Proto, error) { return compileChunk(chunk, name, anyMode) }

// skipPreamble drops a byte order mark and a #! line, and keeps the line numbers.
func skipPreamble(content string) string {
	content = strings.TrimPrefix(content, "\xef\xbb\xbf")
	if !strings.HasPrefix(content, "#") {
		return content
	}
	end := strings.IndexAny(content, "\r\n")
	if end < 0 {
		return ""
	}
	if IsBinary(content[end+1:]) {
		end++
	}
	return content[end:]
}

// ReadChunk returns a file's source or bytecode. Its errors read like loadfile's.
func ReadChunk(path string) (string, error) {
	source, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("cannot open %s: %s", path, describeError(err))
	}
	defer func() { _ = source.Close() }()
	var content strings.Builder
	if size, err := io.Copy(&content, io.LimitReader(source, vm.MaxString+1)); err != nil {
		return "", fmt.Errorf("cannot read %s: %s", path, describeError(err))
	} else if size > vm.MaxString {
		return "", fmt.Errorf("cannot read %s: larger than 1 GiB", path)
	}
	return skipPreamble(content.String()), nil
}

// compileFile reads a file of source or of string.dump's output. Its errors read like loadfile's.
func compileFile(path string) (*vm.Proto, error) {
	chunk, err := ReadChunk(path)
	if err != nil {
		return nil, err
	}
	return compileChunk(chunk, "@"+path, anyMode)
}

func loadPath(L *lua.LState, path, mode string) (*vm.Proto, error) {
	// A cache does not remember which kind of chunk a file held.
	if !strings.Contains(mode, "b") || !strings.Contains(mode, "t") {
		if chunk, err := ReadChunk(path); err == nil {
			if err := checkMode(chunk, mode); err != nil {
				return nil, err
			}
		}
	}
	if cached := stateOf(L).options.LoadFile; cached != nil {
		return cached(L, path)
	}
	return compileFile(path)
}

// loadArgument compiles the file that argument 1 names, or else standard input.
func loadArgument(L *lua.LState, mode string) (*vm.Proto, error) {
	if vm.Arg(L, 1) != lua.LNil {
		return loadPath(L, vm.CheckString(L, 1), mode)
	}
	content, err := streamsOf(vm.RuntimeOf(L)).stdin.Value.(*file).use(L).readUpTo(vm.MaxString + 1)
	if err != nil {
		return nil, fmt.Errorf("cannot read stdin: %s", describeError(err))
	}
	return compileOwn(L, skipPreamble(content), "=stdin", mode)
}

func pushLoaded(L *lua.LState, proto *vm.Proto, err error, envArg int) int {
	if err != nil {
		return pushFailure(L, err.Error())
	}
	if L.GetTop() >= envArg {
		return push(L, proto.Instantiate(vm.Arg(L, envArg)))
	}
	return push(L, proto.Instantiate(vm.RuntimeOf(L).Globals))
}

func baseLoad(L *lua.LState) int {
	chunk, isText := vm.ToString(vm.Arg(L, 1))
	mode, name := optString(L, 3, anyMode), optString(L, 2, "=(load)")
	if isText {
		name = optString(L, 2, chunk)
	} else {
		reader := vm.CheckFunction(L, 1)
		vm.Return(L, joinPieces, reader)
		if err := vm.PCall(L, 1, 1, nil); err != nil {
			return vm.Return(L, lua.LNil, err.Value)
		}
		chunk = L.Get(-1).String()
		L.Pop(1)
	}
	proto, err := compileOwn(L, chunk, name, mode)
	return pushLoaded(L, proto, err, 4)
}

// joinPieces(reader) calls reader until it has no more to give.
var joinPieces = vm.Operator("load", func(L *lua.LState) int {
	var chunk []byte
	for pieces := 0; ; pieces++ {
		result := vm.Apply(L, vm.Arg(L, 1))
		piece, ok := vm.ToString(result)
		if !ok && result != lua.LNil {
			vm.Raise(L, "reader function must return a string")
		}
		if piece == "" {
			return push(L, lua.LString(vm.Bytes(chunk)))
		}
		chunk = vm.AppendText(L, chunk, piece)
		vm.PollAt(L, pieces)
	}
})

func baseLoadFile(L *lua.LState) int {
	proto, err := loadArgument(L, optString(L, 2, anyMode))
	return pushLoaded(L, proto, err, 3)
}

func baseDofile(L *lua.LState) int {
	proto, err := loadArgument(L, anyMode)
	if err != nil {
		vm.Throw(lua.LString(err.Error()))
	}
	L.SetTop(0)
	L.Push(proto.Instantiate(vm.RuntimeOf(L).Globals))
	vm.Call(L, 0, lua.MultRet)
	return L.GetTop()
}

func stringDump(L *lua.LState) int {
	fn := vm.CheckFunction(L, 1)
	if fn.IsG {
		vm.Raise(L, "unable to dump given function")
	}
	return pushBuilt(L, compiler.Dump(vm.ProtoOf(fn.Proto), lua.LVAsBool(vm.Arg(L, 2))))
}
