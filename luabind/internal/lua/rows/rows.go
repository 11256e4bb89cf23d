// Package rows says which row of an edited list is which row of the list before.
//
// A position says nothing, since rows are inserted and removed, and a likeness may be chance.
// So a row is followed by what names it, and one that nothing names has no match.
package rows

import (
	"fmt"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// A Row is a table in a list.
type Row struct {
	// Print is the same for rows whose whole content is.
	Print uint64
	// Fields has the strings, numbers and booleans, in the order that they were written.
	Fields []Field
}

// A Field is one entry of a row.
type Field struct{ Key, Value lua.LValue }

// nameKeys are the fields that name a row, best first. ownID stands for a first field such as item_id.
var nameKeys = []string{"id", ownID, "key", "uid", "sku", "code", "name"}

const ownID = "*id"

func (r Row) keyAt(i int) string {
	key, _ := r.Fields[i].Key.(lua.LString)
	name := strings.ToLower(string(key))
	if i == 0 && name != "id" && (strings.HasSuffix(name, "_id") || strings.HasSuffix(string(key), "Id") || strings.HasSuffix(string(key), "ID")) {
		return ownID
	}
	return name
}

// A mark is a text for some of a row's fields, or "" if it has none of them.
type mark func(Row) string

func markOf(wanted func(r Row, i int) bool) mark {
	return func(r Row) string {
		var parts []string
		for i, field := range r.Fields {
			if wanted(r, i) {
				parts = append(parts, fmt.Sprintf("%s=%q", field.Key.String(), field.Value.String()))
			}
		}
		slices.Sort(parts)
		return strings.Join(parts, ",")
	}
}

func isText(r Row, i int) bool { return r.Fields[i].Value.Type() == lua.LTString }

func isLabel(r Row, i int) bool { return isText(r, i) || slices.Contains(nameKeys, r.keyAt(i)) }

func namedBy(key string) mark { return markOf(func(r Row, i int) bool { return r.keyAt(i) == key }) }

var (
	texts          = markOf(isText)
	labels         = markOf(isLabel)
	firstAndLabels = markOf(func(r Row, i int) bool { return i == 0 || isLabel(r, i) })
)

// Name returns a text for the best field that names the row, or "".
func (r Row) Name() string {
	for _, key := range nameKeys {
		if name := namedBy(key)(r); name != "" {
			return name
		}
	}
	return ""
}

// A column has one mark of each row.
type column struct {
	marks []string
	// rows has the row of each mark, or -1 if several have it.
	rows    map[string]int
	repeats bool
}

func (m mark) of(list []Row) column {
	c := column{marks: make([]string, len(list)), rows: map[string]int{}}
	for i, row := range list {
		if c.marks[i] = m(row); c.marks[i] == "" {
			continue
		}
		if _, seen := c.rows[c.marks[i]]; seen {
			c.rows[c.marks[i]], c.repeats = -1, true
		} else {
			c.rows[c.marks[i]] = i
		}
	}
	return c
}

// only returns the one row that has a mark, or -1.
func (c column) only(mark string) int {
	if row, found := c.rows[mark]; found {
		return row
	}
	return -1
}

type matching struct {
	olds, news []Row
	origins    []int
	taken      []bool
}

func (m *matching) pair(old, row int) {
	if old >= 0 && !m.taken[old] && m.origins[row] < 0 {
		m.origins[row], m.taken[old] = old, true
	}
}

// Match returns the old position of each new row, or -1.
// If sure is false, an old row that has no match may have been edited rather than removed.
func Match(olds, news []Row) (origins []int, sure bool) {
	m := &matching{olds, news, slices.Repeat([]int{-1}, len(news)), make([]bool, len(olds))}
	named, sure := m.byName()
	m.byContent()
	if !named {
		m.byLabels()
		m.inPlace(labels)
		m.inPlace(firstAndLabels)
	}
	return m.origins, sure || !slices.Contains(m.origins, -1)
}

func (m *matching) byName() (named, sure bool) {
	for _, key := range nameKeys {
		before, after := namedBy(key).of(m.olds), namedBy(key).of(m.news)
		if len(before.rows) == 0 || len(after.rows) == 0 {
			continue
		} else if before.repeats || after.repeats {
			return false, false
		}
		oldTexts, newTexts := texts.of(m.olds), texts.of(m.news)
		sure = len(before.rows) == len(m.olds)
		for row, name := range after.marks {
			old := before.only(name)
			if old < 0 {
				continue
			}
			// Rows that were numbered anew have each other's texts.
			was, is := oldTexts.marks[old], newTexts.marks[row]
			if was != is && (oldTexts.only(was) == old && newTexts.only(was) >= 0 || newTexts.only(is) == row && oldTexts.only(is) >= 0) {
				sure = false
			} else {
				m.pair(old, row)
			}
		}
		return true, sure
	}
	return false, false
}

// byContent can do no harm, since such a row keeps its data.
func (m *matching) byContent() {
	waiting := map[uint64][]int{}
	for old, row := range m.olds {
		if row.Print != 0 && !m.taken[old] {
			waiting[row.Print] = append(waiting[row.Print], old)
		}
	}
	for i, row := range m.news {
		if same := waiting[row.Print]; len(same) > 0 && m.origins[i] < 0 {
			m.pair(same[0], i)
			waiting[row.Print] = same[1:]
		}
	}
}

func (m *matching) byLabels() {
	before, after := firstAndLabels.of(m.olds), firstAndLabels.of(m.news)
	for row, mark := range after.marks {
		if after.only(mark) == row && labels(m.news[row]) != "" {
			m.pair(before.only(mark), row)
		}
	}
}

// inPlace pairs by position, if every old row has a mark of its own and still stands where it did.
func (m *matching) inPlace(by mark) {
	before, after := by.of(m.olds), by.of(m.news)
	if len(before.rows) < len(m.olds) || after.repeats || len(m.news) < len(m.olds) || !slices.Equal(before.marks, after.marks[:len(m.olds)]) {
		return
	}
	for i := range m.olds {
		m.pair(i, i)
	}
}

// Displaced reports whether a numbered slot, whose row was named was and is named is, now has another
// row rather than a renamed one. The sets have the names of all the rows before and after.
func Displaced(was, is string, before, after map[string]bool) bool {
	return was != is && was != "" && is != "" && (after[was] || before[is] || !strings.HasPrefix(strings.ToLower(was), "name="))
}
