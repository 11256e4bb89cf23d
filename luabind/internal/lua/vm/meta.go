package vm

import lua "github.com/yuin/gopher-lua"

// Metatable returns the metatable of v or its type, or nil.
func Metatable(L *lua.LState, v lua.LValue) *lua.LTable { return RuntimeOf(L).metatable(v) }

func (rt *Runtime) metatable(v lua.LValue) (mt *lua.LTable) {
	switch v := v.(type) {
	case *lua.LTable:
		mt, _ = v.Metatable.(*lua.LTable)
	case lua.LString:
		mt = rt.stringMetatable
	case *lua.LUserData:
		mt, _ = v.Metatable.(*lua.LTable)
	default:
		if rt.typeMetatables != nil {
			mt = rt.typeMetatables[v.Type()]
		}
	}
	return mt
}

// TableMetatable returns the metatable of t, or nil.
func TableMetatable(t *lua.LTable) *lua.LTable {
	mt, _ := t.Metatable.(*lua.LTable)
	return mt
}

// Metafield returns a field of v's metatable, or LNil.
func Metafield(L *lua.LState, v lua.LValue, name string) lua.LValue {
	if mt := Metatable(L, v); mt != nil {
		return GetString(mt, name)
	}
	return lua.LNil
}

// SetStringMetatable gives all strings their metatable.
func (rt *Runtime) SetStringMetatable(mt *lua.LTable) { rt.stringMetatable = mt }

// SetMetatable gives v, or all values of its type, the metatable mt, which may be nil.
func SetMetatable(L *lua.LState, v lua.LValue, mt *lua.LTable) {
	rt, value := RuntimeOf(L), lua.LNil
	if mt != nil {
		value = mt
	}
	rt.Wrote(value)
	switch v := v.(type) {
	case *lua.LTable:
		writable(v).Metatable = value
	case *lua.LUserData:
		v.Metatable = value
	case lua.LString:
		rt.stringMetatable = mt
		return
	default:
		if rt.typeMetatables == nil {
			rt.typeMetatables = new([lua.LTChannel + 1]*lua.LTable)
		}
		rt.typeMetatables[v.Type()] = mt
		return
	}
	if mt == nil {
		return
	}
	if !isNil(rt.field(contents(mt), gcEvent)) {
		rt.Finalizable = append(rt.Finalizable, v)
	}
	if !rt.HasWeakTables && !isNil(rt.field(contents(mt), modeEvent)) {
		rt.HasWeakTables = true
	}
}

// Index returns object[key], with metamethods.
func Index(L *lua.LState, object, key lua.LValue) lua.LValue {
	value, handler := findIndex(L, object, key)
	if handler != nil {
		return Apply(L, handler, value, key)
	}
	return value
}

// findIndex returns object[key], or an object and the function that is to be asked about it.
func findIndex(L *lua.LState, object, key lua.LValue) (value, handler lua.LValue) {
	for depth := range maxMetaChain {
		t, isTable := object.(*lua.LTable)
		if isTable {
			if value = tableOf(Shown(L, t)).get(key); !isNil(value) || IsView(t) {
				return value, nil
			}
		}
		handler = Metafield(L, object, "__index")
		if _, ok := handler.(*lua.LFunction); ok {
			return object, handler
		} else if isNil(handler) && isTable {
			return lua.LNil, nil
		} else if isNil(handler) {
			operandError(L, "index", object, -depth)
		}
		object = handler
	}
	Raise(L, "'__index' chain too long; possible loop")
	return nil, nil
}

// SetIndex does object[key] = value, with metamethods.
func SetIndex(L *lua.LState, object, key, value lua.LValue) {
	if object, handler := storeOrFind(L, object, key, value); handler != nil {
		Apply(L, handler, object, key, value)
	}
}

// storeOrFind does object[key] = value, or returns an object and the function that is to do it.
func storeOrFind(L *lua.LState, object, key, value lua.LValue) (_, handler lua.LValue) {
	for depth := range maxMetaChain {
		handler = Metafield(L, object, "__newindex")
		if t, ok := object.(*lua.LTable); ok && (isNil(handler) || !IsView(t) && !isNil(Get(t, key))) {
			if problem := keyProblem(key); problem != "" {
				operandFault(L, problem, -1, "")
			} else if IsView(t) {
				Raise(L, readOnlyText)
			}
			Set(t, key, value)
			return nil, nil
		}
		if _, ok := handler.(*lua.LFunction); ok {
			return object, handler
		} else if isNil(handler) {
			operandError(L, "index", object, -depth)
		}
		object = handler
	}
	Raise(L, "'__newindex' chain too long; possible loop")
	return nil, nil
}

// Len returns #v, with metamethods.
func Len(L *lua.LState, v lua.LValue) lua.LValue {
	if text, ok := v.(lua.LString); ok {
		return BoxInteger(L, int64(len(text)))
	}
	if handler := Metafield(L, v, "__len"); !isNil(handler) {
		return Apply(L, handler, v, v)
	}
	t, ok := v.(*lua.LTable)
	if !ok {
		operandError(L, "get length of", v, 0)
	}
	return BoxInteger(L, int64(RawLen(t)))
}
