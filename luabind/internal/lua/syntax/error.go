package syntax

import (
	"fmt"
	"strings"
)

// Error is a fault in a source text.
type Error struct {
	Chunk   string // the chunk's name, as given to Parse
	Line    int
	Message string
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s:%d: %s", ShortName(e.Chunk), e.Line, e.Message)
}

// Catch is deferred by code that panics with an *Error to leave a recursion; it stores that in err.
func Catch(err *error) {
	switch fault := recover().(type) {
	case nil:
	case *Error:
		*err = fault
	default:
		panic(fault)
	}
}

// ShortName is how messages show a chunk name. Unlike Lua, it keeps the long name of a .lua file
// whole, so that editors can follow it.
func ShortName(chunkName string) string {
	const width, textWidth = 59, 45
	if name, ok := strings.CutPrefix(chunkName, "="); ok {
		return name[:min(len(name), width)]
	}
	if path, ok := strings.CutPrefix(chunkName, "@"); ok {
		if len(path) > width && !strings.HasSuffix(path, ".lua") {
			return "..." + path[len(path)-width+len("..."):]
		}
		return path
	}
	line, _, more := strings.Cut(chunkName, "\n")
	if more || len(line) >= textWidth {
		line = line[:min(len(line), textWidth)] + "..."
	}
	return `[string "` + line + `"]`
}
