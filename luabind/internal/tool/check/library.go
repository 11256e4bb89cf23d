package check

import (
	"fmt"

	"luanet/luabind/internal/lua/syntax"
)

const noCModules = "C modules cannot be loaded; use a built-in module, or one in Lua"

// libraryName spells out a global or a field of one, such as "math.type", or returns "". It looks
// through aliases such as "local math = math".
func libraryName(e syntax.Expr) string {
	index, ok := unalias(e).(*syntax.Index)
	if !ok {
		return globalName(e)
	}
	if key, ok := index.Key.(*syntax.String); ok && globalName(index.Object) != "" {
		return globalName(index.Object) + "." + key.Value
	}
	return ""
}

func globalName(e syntax.Expr) string {
	if name, ok := unalias(e).(*syntax.Name); ok && name.Local == nil {
		return name.Name
	}
	return ""
}

func unalias(e syntax.Expr) syntax.Expr {
	for {
		name, ok := e.(*syntax.Name)
		if !ok || name.Local == nil || name.Local.Assigned || name.Local.Value == nil {
			return e
		}
		e = name.Local.Value
	}
}

// libraryUse warns about functions that differ however they are called.
func (f *finder) libraryUse(e *syntax.Index) {
	switch name := libraryName(e); name {
	case "package.loadlib":
		f.warn(e, noCModules)
	case "debug.getuservalue", "debug.setuservalue":
		f.warn(e, name+" returns nil, as no userdata has user values; use a table with weak keys")
	}
}

// call warns about functions that differ for some arguments.
func (f *finder) call(e *syntax.Call) {
	if e.Method != nil || len(e.Args) == 0 {
		return
	}
	option := ""
	if text, ok := e.Args[0].(*syntax.String); ok {
		option = text.Value
	}
	switch libraryName(e.Callee) {
	case "os.setlocale":
		if option != "" && option != "C" && option != "POSIX" {
			f.warn(e, "only the C locale exists, so strings compare by bytes")
		}
	case "os.exit":
		if len(e.Args) > 1 {
			f.warn(e, "os.exit ignores its second argument, and calls no __close or __gc")
		}
	case "collectgarbage":
		switch option {
		case "incremental", "generational", "setpause", "setstepmul":
			f.warn(e, fmt.Sprintf("collectgarbage(%q) changes nothing", option))
		}
	}
}
