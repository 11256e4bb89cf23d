package eval

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host/show"
	"luanet/luabind/internal/lua/compiler"
	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/lua/vm"
	"luanet/luabind/internal/tool/reload"
)

// A Variable is a place that holds a value.
type Variable struct {
	Name string
	Cell *lua.Upvalue
	// Const is true if code may not assign to it.
	Const bool
}

// A Scope lists the variables that code can name. A later one hides an earlier one.
type Scope []Variable

// ScopeOf returns a file's top-level locals as a scope.
func ScopeOf(locals []reload.TopLocal) Scope {
	scope := make(Scope, len(locals))
	for i, local := range locals {
		scope[i] = Variable(local)
	}
	return scope
}

// Find returns the variable that a name stands for, or nil.
func (scope Scope) Find(name string) *Variable {
	for i := range slices.Backward(scope) {
		if scope[i].Name == name {
			return &scope[i]
		}
	}
	return nil
}

// Visible leaves out the variables that others hide.
func (scope Scope) Visible() Scope {
	return slices.DeleteFunc(slices.Clone(scope), func(v Variable) bool { return scope.Find(v.Name).Cell != v.Cell })
}

const chunkName = "=eval"

var word = regexp.MustCompile(`[A-Za-z_]\w*`)

// Compile makes a function of an expression or of statements. The scope's variables are its upvalues, so it shares them.
func (scope Scope) Compile(rt *vm.Runtime, code string) (*lua.LFunction, error) {
	code = strings.TrimPrefix(code, "\ufeff")
	if _, notExpression := syntax.Parse("return "+code, chunkName); notExpression == nil {
		code = "return " + code
	} else if _, err := syntax.Parse(code, chunkName); err != nil {
		// An expression that is not finished, such as "1 +", is no statement either.
		if strings.HasSuffix(notExpression.Error(), "near <eof>") {
			err = notExpression
		}
		return nil, fmt.Errorf("syntax error: %w", err)
	}
	// Only the names that occur are declared, since a scope may have more than a function can.
	var declarations strings.Builder
	for _, name := range slices.Compact(slices.Sorted(slices.Values(word.FindAllString(code, -1)))) {
		if variable := scope.Find(name); variable != nil && show.IsName(name) {
			declarations.WriteString("local " + name)
			if variable.Const {
				declarations.WriteString(" <const> = ...")
			}
			declarations.WriteString(";")
		}
	}
	outer, err := compiler.Compile(declarations.String()+"return function(...) "+code+"\nend", chunkName)
	if err != nil {
		return nil, fmt.Errorf("syntax error: %w", err)
	}
	fn := outer.Children[0].Instantiate(lua.LNil)
	for i, name := range fn.Proto.DbgUpvalues {
		if variable := scope.Find(name); variable != nil {
			fn.Upvalues[i] = variable.Cell
		} else {
			fn.Upvalues[i] = vm.NewUpvalue(rt.Globals) // it is _ENV
		}
	}
	return fn, nil
}
