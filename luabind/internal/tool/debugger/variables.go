package debugger

import (
	"errors"
	"fmt"
	"strings"

	"github.com/google/go-dap"
	lua "github.com/yuin/gopher-lua"

	"luanet/luabind/internal/host/show"
	"luanet/luabind/internal/lua/vm"
	"luanet/luabind/internal/tool/eval"
)

// A container is a scope or a value that the editor can open, or a range of its children.
type container struct {
	// call is where the code for a new value runs.
	call call
	// Either value or variables is set.
	value     lua.LValue
	variables func() (scope eval.Scope, writeBack func())
	// from and count are zero for all children.
	from, count int
}

func (c container) children(visit func(eval.Child)) {
	if c.value != nil {
		eval.Children(c.value, visit)
		return
	}
	scope, _ := c.variables()
	scope.Children(visit)
}

func shared(scope eval.Scope) func() (eval.Scope, func()) {
	return func() (eval.Scope, func()) { return scope, func() {} }
}

func (s *Session) scopes(args dap.ScopesArguments) (any, error) {
	return using(s, args.FrameId, func(st *stop, c call) (any, error) {
		locals := func() (eval.Scope, func()) {
			scope, writeBack := c.locals()
			if extra := c.varargs(); extra != nil {
				scope = append(scope, eval.Variable{Name: "...", Cell: vm.NewUpvalue(vm.NewList(extra)), Const: true})
			}
			return scope, writeBack
		}
		return dap.ScopesResponseBody{Scopes: []dap.Scope{
			{Name: "Locals", PresentationHint: "locals", VariablesReference: st.handleFor(container{call: c, variables: locals})},
			{Name: "Upvalues", VariablesReference: st.handleFor(container{call: c, variables: shared(eval.UpvaluesOf(c.frame.Fn))})},
			{Name: "File", VariablesReference: st.handleFor(container{call: c, variables: shared(c.fileLocals())})},
			{Name: "Globals", Expensive: true, VariablesReference: st.handleFor(container{call: c, value: c.tracker.service.Runtime().Globals})},
		}}, nil
	})
}

func (st *stop) describe(c call, name string, value lua.LValue) dap.Variable {
	variable := dap.Variable{Name: name, Value: show.Brief.Text(nil, value), Type: vm.TypeName(value)}
	if eval.HasChildren(value) {
		variable.VariablesReference = st.handleFor(container{call: c, value: value})
	}
	return variable
}

// variables divides many children into ranges, which works in editors that do not ask for pages.
func (s *Session) variables(args dap.VariablesArguments) (any, error) {
	return using(s, args.VariablesReference, func(st *stop, c container) (any, error) {
		if c.count == 0 {
			c.children(func(eval.Child) { c.count++ })
		}
		variables, span := []dap.Variable{}, 1
		for span*eval.PageSize < c.count {
			span *= eval.PageSize
		}
		for offset := 0; span > 1 && offset < c.count; offset += span {
			part := c
			part.from, part.count = c.from+offset, min(span, c.count-offset)
			variables = append(variables, dap.Variable{Name: fmt.Sprintf("(%d to %d)", part.from+1, part.from+part.count), VariablesReference: st.handleFor(part)})
		}
		if position := 0; span == 1 {
			c.children(func(child eval.Child) {
				if position++; position > c.from && position <= c.from+c.count {
					variables = append(variables, st.describe(c.call, child.Name(), child.Value))
				}
			})
		}
		return dap.VariablesResponseBody{Variables: variables}, nil
	})
}

func (s *Session) setVariable(args dap.SetVariableArguments) (any, error) {
	return using(s, args.VariablesReference, func(st *stop, c container) (any, error) {
		s.record(st.tracker.service, "set %q to %q", args.Name, args.Value)
		var value lua.LValue
		if err := c.call.run("return "+args.Value, func(L *lua.LState) {
			value = vm.Arg(L, 1)
			c.assign(L, args.Name, value)
		}); err != nil {
			return nil, err
		}
		shown := st.describe(c.call, args.Name, value)
		return dap.SetVariableResponseBody{Value: shown.Value, Type: shown.Type, VariablesReference: shown.VariablesReference}, nil
	})
}

func (c container) assign(L *lua.LState, name string, value lua.LValue) {
	if fn, ok := c.value.(*lua.LFunction); ok {
		c.value, c.variables = nil, shared(eval.UpvaluesOf(fn))
	}
	if c.value == nil {
		scope, writeBack := c.variables()
		if variable := scope.Find(name); variable != nil && !variable.Const {
			variable.Cell.SetValue(value)
			vm.RuntimeOf(L).Wrote(value)
			writeBack()
			return
		}
	}
	var key lua.LValue
	c.children(func(child eval.Child) {
		if key == nil && child.Name() == name {
			key = child.Key
		}
	})
	if key == nil {
		vm.Throw(lua.LString(name + " cannot be set"))
	}
	vm.SetIndex(L, c.value, key, value)
}

func (s *Session) evaluate(args dap.EvaluateArguments) (any, error) {
	if args.FrameId == 0 {
		return nil, errors.New("no service is stopped: pause one, or use luanet eval")
	}
	return using(s, args.FrameId, func(st *stop, c call) (any, error) {
		s.record(st.tracker.service, "evaluated %q", args.Expression)
		var answer dap.EvaluateResponseBody
		err := c.run(args.Expression, func(L *lua.LState) {
			style, texts := show.Line, []string(nil)
			if args.Context == "repl" || args.Context == "clipboard" {
				style = show.Page
			}
			for i := range min(L.GetTop(), eval.PageSize) {
				texts = append(texts, style.Text(L, L.Get(i+1)))
			}
			if answer.Result = clip(strings.Join(texts, ", ")); len(texts) == 1 {
				shown := st.describe(c, "", L.Get(1))
				answer.Type, answer.VariablesReference = shown.Type, shown.VariablesReference
			}
		})
		return answer, err
	})
}
