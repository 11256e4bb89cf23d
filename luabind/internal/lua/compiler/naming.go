package compiler

import (
	"luanet/luabind/internal/lua/syntax"
	"luanet/luabind/internal/lua/vm"
)

// description is how an error message refers to a value. The zero value says nothing.
type description struct {
	known bool
	kind  vm.NameKind
	name  string
}

func methodName(name string) description { return description{true, vm.NameMethod, name} }

func (f *function) describe(e syntax.Expr) description {
	if value := f.fold(e); value != nil {
		text, isString := value.(string)
		return description{isString, vm.NameConstant, text}
	}
	switch e := withoutParens(e).(type) {
	case *syntax.Name:
		switch {
		case e.Local == nil:
			return description{true, vm.NameGlobal, e.Name}
		case e.Local.Owner == f.node:
			return description{true, vm.NameLocal, e.Name}
		}
		return description{true, vm.NameUpvalue, e.Name}
	case *syntax.Index:
		entry := description{true, vm.NameField, "?"}
		switch key := f.fold(e.Key).(type) {
		case string:
			entry.name = key
		case int64:
			if key >= 0 && key <= 255 { // as Lua words it
				entry.name = "integer index"
			}
		}
		if table, ok := e.Object.(*syntax.Name); ok && table.Name == "_ENV" {
			entry.kind = vm.NameGlobal
		}
		return entry
	}
	return description{}
}

// name records what the operands of the newest instruction, at pc, are called.
func (f *function) name(pc int, operands ...description) {
	for slot, operand := range operands {
		if operand.known {
			f.operands = append(f.operands, vm.Operand{Pc: int32(pc), Slot: uint8(slot), Kind: operand.kind, Name: f.unit.intern(operand.name)})
		}
	}
}
