// Package show writes Lua values for people to read: tables by content, within bounds.
package show

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/lua/vm"
)

// A Style bounds the text of one value.
type Style struct {
	Depth int
	// Entries is for each table, and Bytes for each string.
	Entries, Bytes int
	// Total is the length beyond which no further entry is begun.
	Total int
	// Width, unless zero, is the length beyond which a table takes a line for each entry.
	Width int
}

var (
	// Page is for a value that someone asked for.
	Page = Style{Depth: 8, Entries: 200, Bytes: 16 << 10, Total: 64 << 10, Width: 100}
	// Line is for the log.
	Line = Style{Depth: 6, Entries: 100, Bytes: 1 << 10, Total: 8 << 10}
	// Brief is for a row of a tree.
	Brief = Style{Depth: 1, Entries: 8, Bytes: 200, Total: 100}
)

// Text returns v much as Lua source would have it. It honours __tostring and __pairs, and so may
// raise. With a nil L it runs no Lua code.
func (style Style) Text(L *lua.LState, v lua.LValue) string {
	return (&writer{Style: style, L: L}).value(v)
}

// Word is Text for a part of a sentence, where a string stands as it is.
func (style Style) Word(L *lua.LState, v lua.LValue) string {
	if text, ok := v.(lua.LString); ok {
		return string(text)
	}
	return style.Text(L, v)
}

type writer struct {
	Style
	L       *lua.LState
	open    []*lua.LTable
	written int
}

func (w *writer) value(v lua.LValue) string {
	text := ""
	if w.L != nil && v.Type() != lua.LTString && vm.Metafield(w.L, v, "__tostring") != lua.LNil {
		text = vm.Display(w.L, v)
		if len(text) > w.Bytes {
			text = strings.ToValidUTF8(text[:w.Bytes], "") + "..."
		}
	} else if table, ok := v.(*lua.LTable); ok {
		return w.table(table)
	} else {
		text = plain(v, w.Bytes)
	}
	w.written += len(text)
	return text
}

func plain(v lua.LValue, limit int) string {
	switch v := v.(type) {
	case lua.LString:
		return quote(string(v), limit)
	case *lua.LFunction:
		if !v.IsG {
			return fmt.Sprintf("function <%s:%d>", v.Proto.SourceName, v.Proto.LineDefined)
		} else if name := vm.FunctionName(v); name != "" {
			return "function <" + name + ">"
		}
	case *lua.LUserData:
		if meta, ok := v.Metatable.(*lua.LTable); ok {
			if name, ok := vm.GetString(meta, "__name").(lua.LString); ok {
				return fmt.Sprintf("%s: %p", string(name), v)
			}
		}
	}
	if text, ok := vm.ToString(v); ok {
		return text
	}
	return v.String()
}

var escapes = map[rune]string{'"': `\"`, '\\': `\\`, '\n': `\n`, '\r': `\r`, '\t': `\t`}

// quote differs from strconv.Quote in that Lua can read the result.
func quote(text string, limit int) string {
	quoted, at := []byte{'"'}, 0
	for at < min(len(text), limit) {
		r, size := utf8.DecodeRuneInString(text[at:])
		if escape := escapes[r]; escape != "" {
			quoted = append(quoted, escape...)
		} else if unicode.IsGraphic(r) && (r != utf8.RuneError || size > 1) {
			quoted = append(quoted, text[at:at+size]...)
		} else {
			quoted, size = fmt.Appendf(quoted, `\x%02X`, text[at]), 1
		}
		at += size
	}
	if at < len(text) {
		return fmt.Sprintf(`%s"... (%d bytes)`, quoted, len(text))
	}
	return string(quoted) + `"`
}

var (
	identifier = regexp.MustCompile(`^[A-Za-z_]\w{0,200}$`)
	keywords   = strings.Fields("and break do else elseif end false for function goto if in local nil not or repeat return then true until while")
)

// IsName reports whether text can be the name of a variable.
func IsName(text string) bool {
	return identifier.MatchString(text) && !slices.Contains(keywords, text)
}

// Key returns a key as a constructor has it: name, [1] or ["two words"].
func Key(key lua.LValue) string {
	if name, ok := key.(lua.LString); ok && IsName(string(name)) {
		return string(name)
	} else if fn, ok := key.(*lua.LFunction); ok {
		return "[" + fn.String() + "]" // closures of one function are different keys
	}
	return "[" + plain(key, Line.Bytes) + "]"
}

// entries returns the first keys and values in turn, and how many entries there are, or -1 if
// there are more and only __pairs knows how many.
func (w *writer) entries(t *lua.LTable) (first []lua.LValue, count int) {
	L := w.L
	if L == nil || vm.IsView(t) || vm.Metafield(L, t, "__pairs") == lua.LNil {
		vm.ForEach(vm.Shown(L, t), func(key, value lua.LValue) {
			if count++; count <= w.Entries {
				first = append(first, key, value)
			}
		})
		return first, count
	}
	top := L.GetTop()
	defer L.SetTop(top)
	vm.Return(L, vm.Metafield(L, t, "__pairs"), t)
	vm.Call(L, 1, 3)
	for ; ; count++ {
		vm.Return(L, L.Get(top+1), L.Get(top+2), L.Get(top+3))
		vm.Call(L, 2, 2)
		key, value := L.Get(-2), L.Get(-1)
		if key == lua.LNil {
			return first, count
		} else if count == w.Entries {
			return first, -1
		}
		first = append(first, key, value)
		L.Pop(2)
		L.Replace(top+3, key)
	}
}

func (w *writer) table(t *lua.LTable) string {
	w.written += len("{}")
	if slices.Contains(w.open, t) {
		return "<cycle>"
	} else if len(w.open) == w.Depth {
		return "{...}"
	}
	w.open = append(w.open, t)
	first, count := w.entries(t)
	var parts []string
	for inList := true; len(first) > 0 && w.written < w.Total; first = first[2:] {
		prefix := ""
		if position, ok := first[0].(vm.Int); !inList || !ok || int(position) != len(parts)+1 {
			prefix, inList = Key(first[0])+" = ", false
		}
		w.written += len(prefix) + len(", ")
		parts = append(parts, prefix+w.value(first[1]))
	}
	w.open = w.open[:len(w.open)-1]
	if count != len(parts) {
		parts = append(parts, rest(count, len(parts)))
	}
	line := "{" + strings.Join(parts, ", ") + "}"
	if w.Width == 0 || len(line) <= w.Width {
		return line
	}
	return "{\n  " + strings.ReplaceAll(strings.Join(parts, ",\n"), "\n", "\n  ") + "\n}"
}
