package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
)

const banner = "<!-- Generated from the annotations in lualib. To renew it: go run ./luabind/internal/reference -->\n\n"

const introduction = `# Reference

Every function of every built-in module, with its signature, its meaning and its errors. The [API guide](api.md) shows how they
fit together, and [modules](modules.md) how each differs from its original.

- In a signature, ` + "`name?`" + ` may be left out and ` + "`type?`" + ` may be nil. The results follow the arrow.
- A function that *yields* suspends its task. The service handles other messages meanwhile, so its state may change.
- A function that *raises* throws a Lua error, which ` + "`pcall`" + ` catches. Beside the errors named here, an argument of the wrong
  type may raise, and so may going beyond a [limit](limits.md).
- Times are ticks of 1/100 s, unless they say otherwise.

| Page | Modules |
| --- | --- |
`

// A writer shows each function and type in full once, and links to it from elsewhere.
type writer struct {
	*library
	out      strings.Builder
	page     string
	public   map[string]bool
	homes    map[*value]string // links
	pending  []string          // the types that have been linked to, and not yet shown
	problems []error
}

// generate returns the text of each file, by its path.
func generate(files fs.FS, topics []topic) (map[string]string, error) {
	l, err := readLibrary(files)
	if err != nil {
		return nil, err
	}
	w := &writer{library: l, public: map[string]bool{}, homes: map[*value]string{}}
	index := banner + introduction
	for _, t := range topics {
		var links []string
		for _, name := range strings.Fields(t.modules) {
			if l.modules[name] == nil {
				return nil, fmt.Errorf("lualib does not declare the module %s", name)
			}
			w.public[name], w.page = true, t.file
			home := w.link(titleOf(name), titleOf(name))
			if result := l.require(name); result.isTable {
				w.homes[result] = cmp.Or(w.homes[result], home)
			}
			links = append(links, strings.Replace(home, "](", "](reference/", 1))
		}
		index += fmt.Sprintf("| [%s](reference/%s.md) | %s |\n", t.title, t.file, strings.Join(links, ", "))
	}
	for _, name := range slices.Sorted(maps.Keys(l.modules)) {
		if !w.public[name] && !isPart(name) {
			w.complain("the module %s is on no page: list it in topics.go, under a topic or as a part", name)
		}
	}
	pages := map[string]string{pagesFolder + ".md": index}
	for _, t := range topics {
		w.page = t.file
		w.out.Reset()
		w.paragraph(banner + "# " + t.title + "\n\nPart of the [reference](../reference.md), which explains the notation.")
		for _, name := range strings.Fields(t.modules) {
			w.writeModule(l.modules[name])
		}
		pages[pagesFolder+"/"+t.file+".md"] = strings.TrimSuffix(w.out.String(), "\n")
	}
	return pages, errors.Join(w.problems...)
}

func titleOf(module string) string { return cmp.Or(globalsTitles[module], module) }

func lastWord(name string) string { return name[strings.LastIndex(name, ".")+1:] }

func (w *writer) complain(format string, args ...any) {
	w.problems = append(w.problems, fmt.Errorf(format, args...))
}

func (w *writer) paragraph(text string) {
	if text != "" {
		w.out.WriteString(text + "\n\n")
	}
}

var anchorForm = strings.NewReplacer(".", "", ":", "", " ", "-")

// link leads to a heading of the present page.
func (w *writer) link(text, heading string) string {
	return fmt.Sprintf("[%s](%s.md#%s)", text, w.page, anchorForm.Replace(strings.ToLower(heading)))
}

// typeLinks has each type that the kinds mention shown after the present module, unless it has a home.
func (w *writer) typeLinks(kinds ...string) (links []string) {
	for _, name := range namesIn(strings.Join(kinds, " ")) {
		named := w.types[name]
		if named == nil {
			continue
		}
		if w.homes[named] == "" {
			w.homes[named], w.pending = w.link(name, "Type "+name), append(w.pending, name)
		}
		if !slices.Contains(links, w.homes[named]) {
			links = append(links, w.homes[named])
		}
	}
	return links
}

var escapes = strings.NewReplacer("*", `\*`, "<", `\<`, "|", `\|`, "__", `\_\_`, "\n#", "\n\\#")

// sentence is for the words after a field's type, which begin in lower case and have no full stop.
func sentence(text string) string {
	if text == "" || strings.ContainsAny(text, "\n") || strings.HasSuffix(text, ".") {
		return escapes.Replace(text)
	}
	return escapes.Replace(strings.ToUpper(text[:1]) + text[1:] + ".")
}

func (w *writer) writeModule(m *module) {
	w.paragraph("## " + titleOf(m.name))
	handle := m.handle
	if handle == "" || handle == "M" || handle == "core" {
		handle = lastWord(strings.TrimSuffix(m.name, ".c"))
	}
	switch home := w.homes[m.result]; {
	case m.result == &m.globals:
		w.writeMembers(m.result, m.name, "", "###")
	case m.result.isFunction():
		w.paragraph(sentence(m.opening()))
		w.paragraph(fmt.Sprintf("`local %s = require %q` gives a function.", handle, m.name))
		w.writeFunction("###", handle, m.result.kind, m.result)
	case home != w.link(m.name, m.name):
		w.paragraph(sentence(m.opening()))
		w.paragraph(fmt.Sprintf("`require %q` has all of %s.", m.name, home))
		w.writeMembers(&value{members: slices.DeleteFunc(slices.Clone(m.result.members), func(added member) bool {
			return added.module != m.name
		})}, m.name, handle, "###")
	default:
		w.paragraph(sentence(cmp.Or(m.result.text, m.opening())))
		w.paragraph(fmt.Sprintf("`local %s = require %q`", handle, m.name))
		w.writeMembers(m.result, m.name, handle, "###")
	}
	for len(w.pending) > 0 {
		name := w.pending[0]
		w.pending = w.pending[1:]
		w.writeType(name, w.types[name])
	}
}

func (w *writer) writeType(name string, t *value) {
	w.paragraph("### Type " + name)
	if t.isTable {
		w.paragraph(sentence(t.text))
		w.writeMembers(t, "", strings.ToLower(lastWord(name)), "####")
		return
	}
	w.paragraph("```lua\n" + t.kind + "\n```")
	w.paragraph(sentence(t.text))
	w.writeLinks(t.kind)
}

var firstParam = regexp.MustCompile(`^fun\((\w+): ([\w.]+)(, |\))`)

// writeMembers shows a module's table, or without a module a type's. The functions of a type that take no self are callbacks.
func (w *writer) writeMembers(table *value, module, handle, level string) {
	if table.parent != "" {
		w.paragraph("It has all of " + strings.Join(w.typeLinks(table.parent), "") + ".")
	}
	var fields []member
	var functions []func()
	for _, m := range table.members {
		if m.hidden || m.name[0] == '_' || m.name[0] == '[' && m.text == "" || module != "" && m.module != module && w.public[m.module] {
			continue
		}
		name, kind := strings.TrimPrefix(handle+"."+m.name, "."), m.kind
		first := firstParam.FindStringSubmatch(kind)
		isMethod := first != nil && (first[1] == "self" || first[2] == table.kind)
		if kind == "" {
			w.complain("%s has no type", name)
		} else if !m.isFunction() || strings.ContainsAny(m.name, "[?") || module == "" && !isMethod {
			fields = append(fields, m)
		} else {
			if isMethod {
				name, kind = handle+":"+m.name, "fun("+strings.TrimPrefix(first[3], ", ")+kind[len(first[0]):]
			}
			functions = append(functions, func() { w.writeFunction(level, name, kind, m.value) })
		}
	}
	w.writeFields(fields)
	for _, write := range functions {
		write()
	}
}

// writeFields gives one row to the fields that differ only in name.
func (w *writer) writeFields(fields []member) {
	if len(fields) == 0 {
		return
	}
	rows, kinds := []string{"| Field | Type | Meaning |", "| --- | --- | --- |"}, []string(nil)
	for _, field := range fields {
		var names []string
		for _, other := range fields {
			if other.text == field.text && other.kind == field.kind {
				names = append(names, other.name)
			}
		}
		if names[0] != field.name {
			continue
		}
		text := field.text
		if field.isTable {
			text = ""
		}
		kinds = append(kinds, field.kind)
		rows = append(rows, fmt.Sprintf("| `%s` | `%s` | %s |", strings.Join(names, "`, `"),
			strings.ReplaceAll(field.kind, "|", `\|`), escapes.Replace(strings.ReplaceAll(text, "\n", " "))))
	}
	w.paragraph(strings.Join(rows, "\n"))
	w.writeLinks(kinds...)
}

func (w *writer) writeFunction(level, name, kind string, f *value) {
	if f.text == "" {
		w.complain("%s has no description", name)
	}
	for _, param := range f.untyped {
		w.complain("%s has no @param for %s", name, param)
	}
	kinds := append([]string{kind}, f.overloads...)
	var signatures, notes []string
	for _, kind := range kinds {
		signatures = append(signatures, signature(name, kind))
	}
	w.paragraph(level + " " + name)
	w.paragraph("```lua\n" + strings.Join(signatures, "\n") + "\n```")
	if w.homes[f] != "" {
		w.paragraph("The same as " + w.homes[f] + ".")
		return
	}
	w.homes[f] = w.link(name, name)
	for _, note := range f.notes {
		notes = append(notes, "- "+note.name+": "+escapes.Replace(note.text))
	}
	w.paragraph(sentence(f.text))
	w.paragraph(strings.Join(notes, "\n"))
	w.writeLinks(kinds...)
}

// signature puts an arrow before the results, whose own labels have colons.
func signature(name, kind string) string {
	params, results := cutType(strings.ReplaceAll(strings.TrimPrefix(kind, "fun"), "): ", ") : "))
	return strings.ReplaceAll(name+params+strings.Replace(results, ": ", " -> ", 1), ") : ", "): ")
}

func (w *writer) writeLinks(kinds ...string) {
	if links := w.typeLinks(kinds...); links != nil {
		w.paragraph("Types: " + strings.Join(links, ", "))
	}
}
