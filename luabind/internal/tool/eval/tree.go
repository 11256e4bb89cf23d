package eval

import (
	"context"
	"fmt"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host"
	"luanet/luabind/internal/host/show"
	"luanet/luabind/internal/lua/vm"
	"luanet/luabind/internal/tool/reload"
)

// A service's state as a tree. Reading it runs no Lua code, so it works while a handler is stuck.

const (
	// PageSize is how many children are listed at once.
	PageSize = 200
	// readLimit is for a service that is stuck outside Lua.
	readLimit = 5 * time.Second
)

// A Child is an entry of a table, its metatable, or an upvalue of a function.
type Child struct {
	// Key is Go's nil unless it is an entry.
	Key, Value lua.LValue
	name       string
}

// Name tells the child from its siblings.
func (c Child) Name() string {
	if c.Key != nil {
		return show.Key(c.Key)
	}
	return c.name
}

// Children visits what a value holds.
func Children(v lua.LValue, visit func(Child)) {
	switch v := v.(type) {
	case *lua.LTable:
		vm.ForEach(v, func(key, value lua.LValue) { visit(Child{Key: key, Value: value}) })
		if meta := vm.TableMetatable(v); meta != nil && vm.SourceOf(v) == nil {
			visit(Child{name: "(metatable)", Value: meta})
		}
	case *lua.LFunction:
		UpvaluesOf(v).Children(visit)
	}
}

// HasChildren reports whether a value may hold others.
func HasChildren(v lua.LValue) bool {
	fn, isFunction := v.(*lua.LFunction)
	return v.Type() == lua.LTTable || isFunction && !fn.IsG && len(fn.Upvalues) > 0
}

// UpvaluesOf returns the upvalues of a Lua function.
func UpvaluesOf(fn *lua.LFunction) (scope Scope) {
	if !fn.IsG {
		for i, name := range fn.Proto.DbgUpvalues {
			scope = append(scope, Variable{Name: name, Cell: fn.Upvalues[i]})
		}
	}
	return scope
}

// Children visits the variables that can be named.
func (scope Scope) Children(visit func(Child)) {
	for _, variable := range scope.Visible() {
		child := Child{name: variable.Name, Value: variable.Cell.Value()}
		if child.Value == nil {
			child.Value = lua.LNil
		}
		visit(child)
	}
}

// A Level is one page of the children at a path.
type Level struct {
	Children []Row `json:"children"`
	Total    int   `json:"total"`
}

// A Row describes a child. Its Name is the next step of a path.
type Row struct {
	Name       string `json:"name"`
	Type       string `json:"type"`
	Value      string `json:"value"`
	Expandable bool   `json:"expandable"`
}

// Read lists the children at a path, from an offset. The root has the file's top-level locals, and "(globals)".
func Read(ctx context.Context, s *host.Service, path []string, offset int) (level Level, err error) {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	if !s.Inspect(ctx, func(s *host.Service) { level, err = read(s, path, offset) }) {
		return level, fmt.Errorf("service %s is gone, or does not answer", s)
	}
	return level, err
}

func read(s *host.Service, path []string, offset int) (Level, error) {
	root := ScopeOf(reload.ServiceLocals(s))
	if globals := s.Runtime().Globals; globals != nil {
		root = append(root, Variable{Name: "(globals)", Cell: vm.NewUpvalue(globals)})
	}
	children := root.Children
	for i, step := range path {
		var found lua.LValue
		children(func(child Child) {
			if found == nil && child.Name() == step {
				found = child.Value
			}
		})
		if found == nil {
			return Level{}, fmt.Errorf("there is nothing at %s", strings.Join(path[:i+1], " > "))
		}
		children = func(visit func(Child)) { Children(found, visit) }
	}
	level := Level{Children: []Row{}}
	children(func(child Child) {
		if level.Total++; level.Total > offset && len(level.Children) < PageSize {
			level.Children = append(level.Children, Row{child.Name(), vm.TypeName(child.Value), show.Brief.Text(nil, child.Value), HasChildren(child.Value)})
		}
	})
	return level, nil
}
