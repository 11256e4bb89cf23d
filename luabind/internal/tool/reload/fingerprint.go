package reload

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"io"
	"reflect"
	"strconv"

	"luanet/luabind/internal/lua/syntax"
)

// A fingerprint stands for a piece of syntax, whatever its layout and comments.
type fingerprint uint64

// A printer makes fingerprints, and remembers those of large nodes so that nesting costs nothing more.
type printer struct {
	// nameOf says what a local is called.
	nameOf func(*syntax.Local) string
	// skipsBodies makes all functions alike. Their code is replaced in place, so an edit inside one leaves the statement around it as it was.
	skipsBodies  bool
	skipsNumbers bool
	known        map[syntax.Node]fingerprint
}

func newPrinter(nameOf func(*syntax.Local) string, skipsBodies bool) *printer {
	return &printer{nameOf: nameOf, skipsBodies: skipsBodies, known: map[syntax.Node]fingerprint{}}
}

func (p *printer) of(root syntax.Node) fingerprint {
	if root == nil {
		root = &syntax.Nil{}
	}
	if print, ok := p.known[root]; ok {
		return print
	}
	hash := fnv.New64a()
	syntax.Walk(root, func(n syntax.Node) bool {
		_, isFunction := n.(*syntax.Function)
		_, isTable := n.(*syntax.Table)
		switch {
		case p.skipsNumbers && isNumber(n):
			_, _ = io.WriteString(hash, "number;")
		case isFunction && p.skipsBodies:
			_, _ = io.WriteString(hash, "function;")
		case n != root && (isFunction || isTable):
			_, _ = hash.Write(binary.LittleEndian.AppendUint64(nil, uint64(p.of(n))))
		default:
			_, _ = io.WriteString(hash, reflect.TypeOf(n).Elem().Name()+" "+p.detail(n)+";")
			return true
		}
		return false
	})
	if _, isTable := root.(*syntax.Table); isTable || !p.skipsBodies {
		p.known[root] = fingerprint(hash.Sum64())
	}
	return fingerprint(hash.Sum64())
}

func isNumber(n syntax.Node) bool {
	switch n.(type) {
	case *syntax.Integer, *syntax.Float:
		return true
	}
	return false
}

// detail has what a node says besides its children, and how many of those it has.
func (p *printer) detail(n syntax.Node) string {
	switch n := n.(type) {
	case *syntax.Bool:
		return strconv.FormatBool(n.Value)
	case *syntax.Integer:
		return strconv.FormatInt(n.Value, 10)
	case *syntax.Float:
		return fmt.Sprint(n.Value)
	case *syntax.String:
		return strconv.Itoa(len(n.Value)) + " " + n.Value
	case *syntax.Name:
		if n.Local != nil {
			return p.nameOf(n.Local)
		}
		return "_ENV." + n.Name
	case *syntax.Local:
		return fmt.Sprint(p.nameOf(n), n.Attribute)
	case *syntax.Unary:
		return fmt.Sprint(n.Op)
	case *syntax.Binary:
		return fmt.Sprint(n.Op)
	case *syntax.Call:
		return fmt.Sprint(n.Method != nil, len(n.Args))
	case *syntax.Table:
		keyed := make([]byte, len(n.Fields))
		for i, field := range n.Fields {
			if field.Key != nil {
				keyed[i] = 1
			}
		}
		return string(keyed)
	case *syntax.Function:
		return fmt.Sprint(len(n.Params), n.IsVararg)
	case *syntax.Block:
		return strconv.Itoa(len(n.Stats))
	case *syntax.Declare:
		return fmt.Sprint(len(n.Names), len(n.Values))
	case *syntax.Assign:
		return fmt.Sprint(len(n.Targets), len(n.Values))
	case *syntax.If:
		return fmt.Sprint(len(n.Clauses), n.Else != nil)
	case *syntax.Return:
		return strconv.Itoa(len(n.Values))
	case *syntax.Goto:
		return n.Name
	case *syntax.Label:
		return n.Name
	}
	return ""
}
