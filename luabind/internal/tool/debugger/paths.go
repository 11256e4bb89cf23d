package debugger

import (
	"cmp"
	"path/filepath"
	"strings"
	"sync"

	"luanet/luabind/internal/host/code"
	"luanet/luabind/internal/lua/vm"
)

// paths translates between the editor's names for files and the node's. Any goroutine may use it.
type paths struct {
	// localRoot, unless empty, is the editor's name for remoteRoot, or else for the node's current folder.
	localRoot, remoteRoot string
	keys                  sync.Map // a chunk's name to its key
	spellings             sync.Map // a key to the path that the editor gave
}

// keyOf is the same for every way to write a path.
func keyOf(path string) string {
	path = code.KeyOf(path)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// isOwn reports whether a call runs code from one of the project's files.
func isOwn(frame *vm.Frame) bool {
	if frame == nil || frame.Fn.IsG {
		return false
	}
	path, isFile := strings.CutPrefix(vm.ProtoOf(frame.Fn.Proto).Source, "@")
	return isFile && !code.IsBuiltIn(path)
}

func (p *paths) keyAt(frame *vm.Frame) string {
	source := vm.ProtoOf(frame.Fn.Proto).Source
	key, known := p.keys.Load(source)
	if !known {
		key = keyOf(source[1:])
		p.keys.Store(source, key)
	}
	return key.(string)
}

func withSlashes(path string) string { return strings.ReplaceAll(path, `\`, "/") }

func (p *paths) fromEditor(path string) (key string) {
	key = path
	if rest, below := strings.CutPrefix(withSlashes(path), strings.TrimSuffix(withSlashes(p.localRoot), "/")+"/"); below && p.localRoot != "" {
		key = filepath.Join(p.remoteRoot, rest)
	}
	key = keyOf(key)
	p.spellings.Store(key, path)
	return key
}

func (p *paths) forEditor(frame *vm.Frame) string {
	key := p.keyAt(frame)
	if spelling, known := p.spellings.Load(key); known {
		return spelling.(string)
	}
	if rest, err := filepath.Rel(keyOf(cmp.Or(p.remoteRoot, ".")), key); err == nil && p.localRoot != "" && filepath.IsLocal(rest) {
		return filepath.Join(p.localRoot, rest)
	}
	return key
}
