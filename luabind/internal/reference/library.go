package main

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"luanet/luabind/internal/lua/syntax"
)

// A value is what the annotations say of a function, a table or anything else.
type value struct {
	kind      string // for a function, as in "fun(id: integer): string"; empty if nothing says
	text      string
	notes     []slot // of the parameters and results that have words of their own
	overloads []string
	untyped   []string // the parameters that have no @param
	hidden    bool

	isTable bool
	parent  string
	members []member
}

func (v *value) isFunction() bool { return strings.HasPrefix(v.kind, "fun(") }

// A member is a field of a table, with the module that puts it there.
type member struct {
	name, module string
	*value
}

func (v *value) member(name string) *value {
	if at := slices.IndexFunc(v.members, func(m member) bool { return strings.TrimSuffix(m.name, "?") == name }); at >= 0 {
		return v.members[at].value
	}
	return nil
}

// add keeps the first word on a name, so a @field wins over what the code assigns.
func (v *value) add(name, module string, added *value) {
	if v.member(name) == nil {
		v.members = append(v.members, member{name, module, added})
	}
}

// A module is one file of lualib.
type module struct {
	name    string
	chunk   *syntax.Chunk
	blocks  map[int]*block
	locals  map[*syntax.Local]*value
	globals value
	result  *value // set once its statements are being followed
	handle  string // what its file calls the table that it returns
}

type library struct {
	modules map[string]*module
	types   map[string]*value // classes are tables, and aliases have a kind
}

var (
	metaName     = regexp.MustCompile(`^---@meta ([a-z]\S*)`)
	openingLines = regexp.MustCompile(`^(-- .*\n)+`)
)

func readLibrary(files fs.FS) (*library, error) {
	l := &library{map[string]*module{}, map[string]*value{}}
	err := fs.WalkDir(files, ".", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(file) != ".lua" {
			return err
		}
		source, err := fs.ReadFile(files, file)
		if err != nil {
			return err
		}
		return l.addFile(file, strings.ReplaceAll(string(source), "\r\n", "\n"))
	})
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(l.modules)) {
		l.require(name)
	}
	return l, nil
}

func (l *library) addFile(file, source string) (err error) {
	m := &module{blocks: readBlocks(source), locals: map[*syntax.Local]*value{}}
	m.name = strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(file, "types/"), ".lua"), "/", ".")
	if meta := metaName.FindStringSubmatch(source); meta != nil {
		m.name = meta[1]
	}
	for _, line := range slices.Sorted(maps.Keys(m.blocks)) {
		l.declare(m, m.blocks[line])
	}
	l.modules[m.name] = m
	m.chunk, err = syntax.Parse(source, "@"+file)
	return err
}

func (l *library) declare(m *module, b *block) {
	for _, alias := range b.aliases {
		l.types[alias.name] = &value{kind: alias.kind, text: alias.text}
	}
	if b.class.name == "" {
		return
	}
	class := cmp.Or(l.types[b.class.name], &value{kind: b.class.name, isTable: true})
	class.text, class.parent = cmp.Or(class.text, b.class.text), cmp.Or(class.parent, b.class.kind)
	for _, field := range b.fields {
		class.add(field.name, m.name, &value{kind: field.kind, text: field.text, hidden: field.kind == ""})
	}
	l.types[b.class.name] = class
}

// opening returns the comment with which the file begins.
func (m *module) opening() string {
	return strings.TrimSpace(strings.ReplaceAll("\n"+openingLines.FindString(m.chunk.Source), "\n-- ", "\n"))
}

// require follows a module's top-level statements, and returns what it returns.
func (l *library) require(name string) *value {
	m := l.modules[name]
	if m == nil {
		return &value{}
	}
	if m.result == nil {
		m.result = &m.globals
		for _, statement := range m.chunk.Main.Body.Stats {
			l.follow(m, statement)
		}
	}
	return m.result
}

func (l *library) follow(m *module, statement syntax.Stat) {
	b := cmp.Or(m.blocks[statement.Where().Line], &block{})
	switch s := statement.(type) {
	case *syntax.Declare:
		for i, e := range s.Values[:min(len(s.Values), len(s.Names))] {
			m.locals[s.Names[i]] = l.evaluate(m, e, b)
		}
	case *syntax.LocalFunction:
		m.locals[s.Name] = l.evaluate(m, s.Function, b)
	case *syntax.FunctionStat:
		l.assign(m, s.Target, l.evaluate(m, s.Function, b))
	case *syntax.Assign:
		for i, e := range s.Values[:min(len(s.Values), len(s.Targets))] {
			l.assign(m, s.Targets[i], l.evaluate(m, e, b))
		}
	case *syntax.Return:
		for _, e := range s.Values {
			if m.result = l.evaluate(m, e, b); m.result.isTable {
				if name, ok := e.(*syntax.Name); ok {
					m.handle = name.Name
				}
			}
		}
	}
}

func (l *library) assign(m *module, target syntax.Expr, assigned *value) {
	switch t := target.(type) {
	case *syntax.Name:
		if t.Local == nil {
			m.globals.add(t.Name, m.name, assigned)
		}
	case *syntax.Index:
		if key, ok := t.Key.(*syntax.String); ok {
			l.lookUp(m, t.Object).add(key.Value, m.name, assigned)
		}
	}
}

// evaluate describes an expression that has b above it.
func (l *library) evaluate(m *module, expression syntax.Expr, b *block) *value {
	if b.kind != "" {
		return &value{kind: b.kind, text: b.text, hidden: b.hidden}
	}
	switch e := expression.(type) {
	case *syntax.Function:
		return describeFunction(e, b)
	case *syntax.Bool:
		return &value{kind: "boolean", text: b.text}
	case *syntax.Table:
		table := cmp.Or(l.types[b.class.name], &value{isTable: true, text: b.text})
		for _, field := range e.Fields {
			if key, ok := field.Key.(*syntax.String); ok {
				above := m.blocks[key.Line]
				if above == nil || key.Line == e.Line {
					above = &block{}
				}
				table.add(key.Value, m.name, l.evaluate(m, field.Value, above))
			}
		}
		return table
	}
	return l.lookUp(m, expression)
}

// lookUp finds what a name, a field or a call of require refers to.
func (l *library) lookUp(m *module, expression syntax.Expr) *value {
	var found *value
	switch e := expression.(type) {
	case *syntax.Name:
		if found = m.locals[e.Local]; e.Local == nil {
			found = m.globals.member(e.Name)
		}
	case *syntax.Index:
		if key, ok := e.Key.(*syntax.String); ok {
			found = l.lookUp(m, e.Object).member(key.Value)
		}
	case *syntax.Call:
		if m.chunk.Text(e.Callee) == "require" && len(e.Args) == 1 {
			if name, ok := e.Args[0].(*syntax.String); ok {
				found = l.require(name.Value)
			}
		}
	}
	return cmp.Or(found, &value{})
}

func describeFunction(f *syntax.Function, b *block) *value {
	v := &value{text: b.text, overloads: b.overloads, hidden: b.hidden}
	var names, params, results []string
	for _, param := range f.Params {
		names = append(names, param.Name)
	}
	if f.IsVararg && b.overloads == nil || slices.ContainsFunc(b.params, func(s slot) bool { return s.name == "..." }) {
		names = append(names, "...")
	}
	for _, name := range names {
		at := slices.IndexFunc(b.params, func(s slot) bool { return strings.TrimSuffix(s.name, "?") == name })
		switch {
		case name == "self":
			params = append(params, "self: self")
		case at < 0:
			v.untyped = append(v.untyped, name)
		default:
			params = append(params, b.params[at].name+": "+b.params[at].kind)
			v.notes = append(v.notes, slot{name: "`" + name + "`", text: b.params[at].text})
		}
	}
	for _, result := range b.results {
		kind := result.kind
		if strings.HasPrefix(kind, "fun(") && len(b.results) > 1 {
			kind = "(" + kind + ")"
		}
		if result.name == "" {
			results, v.notes = append(results, kind), append(v.notes, slot{name: "Returns `" + result.kind + "`", text: result.text})
		} else {
			results = append(results, result.name+": "+kind)
			v.notes = append(v.notes, slot{name: "Returns `" + result.name + "`", text: result.text})
		}
	}
	v.notes = slices.DeleteFunc(v.notes, func(s slot) bool { return s.text == "" })
	if v.kind = "fun(" + strings.Join(params, ", ") + ")"; results != nil {
		v.kind += ": " + strings.Join(results, ", ")
	}
	return v
}
