package sproto

import (
	"encoding/binary"
	"maps"
	"slices"
	"strings"
)

var builtinKinds = map[string]kind{
	"integer": kindInteger, "boolean": kindBoolean, "string": kindString, "binary": kindString, "double": kindDouble,
}

// A compiler checks a parsed schema and writes it out. A type's number is its place in names.
type compiler struct {
	*parser
	names []string
}

// compileSchema turns schema text into the bytes that loadSchema reads.
func compileSchema(text, file string) (compiled []byte, err error) {
	defer func() {
		if raised := recover(); raised != nil {
			fault, ours := raised.(schemaError)
			if !ours {
				panic(raised)
			}
			err = fault
		}
	}()
	p := &parser{file: file, rest: lineEnds.Replace(strings.TrimPrefix(text, "\ufeff")), line: 1, types: map[string]*typeSyntax{}}
	p.schema()
	for _, t := range p.types {
		slices.SortStableFunc(t.fields, func(a, b fieldSyntax) int { return a.tag - b.tag })
	}
	slices.SortStableFunc(p.protocols, func(a, b protocolSyntax) int { return a.tag - b.tag })
	c := compiler{p, slices.Sorted(maps.Keys(p.types))}
	var types []byte
	for _, name := range c.names {
		types = appendBlob(types, c.structType(p.types[name]))
	}
	return describe([][]byte{types, c.protocolList()}), nil
}

// describe writes a struct whose first tags hold blobs and whose later ones hold numbers. Absent
// ones are nil or inBlob. Each of them gets a word of its own, as in skynet's bytes, unless it is at the end.
func describe(blobs [][]byte, numbers ...int) []byte {
	for len(numbers) > 0 && numbers[len(numbers)-1] == inBlob {
		numbers = numbers[:len(numbers)-1]
	}
	for len(blobs) > 0 && blobs[len(blobs)-1] == nil {
		blobs = blobs[:len(blobs)-1]
	}
	out := binary.LittleEndian.AppendUint16(nil, uint16(len(blobs)+len(numbers)))
	out = append(out, make([]byte, wordSize*len(blobs))...)
	for _, number := range numbers {
		word := inlineWord(number)
		if number == inBlob {
			word = skipWord(1)
		}
		out = binary.LittleEndian.AppendUint16(out, word)
	}
	for _, blob := range blobs {
		out = appendBlob(out, blob)
	}
	return out
}

func flag(set bool) int {
	if set {
		return 1
	}
	return inBlob
}

func (c compiler) typeNumber(line int, name string) int {
	number, _ := slices.BinarySearch(c.names, name)
	if number > maxInline {
		c.failAt(line, "more than %d types", maxInline+1)
	}
	return number
}

// resolve looks a field's type up in its owner, and then outwards.
func (c compiler) resolve(owner string, f fieldSyntax) *typeSyntax {
	for scope := owner + "."; ; scope = scope[:strings.LastIndex(scope[:len(scope)-1], ".")+1] {
		if t := c.types[scope+f.typeName]; t != nil {
			return t
		}
		if scope == "" {
			c.failAt(f.line, "Undefined type %s in type %s", f.typeName, owner)
		}
	}
}

func (c compiler) structType(t *typeSyntax) []byte {
	var fields []byte
	seen := map[string]bool{}
	for i, f := range t.fields {
		if seen[f.name] {
			c.failAt(f.line, "redefine %s in type %s", f.name, t.name)
		} else if i > 0 && f.tag == t.fields[i-1].tag {
			c.failAt(f.line, "redefine tag %d in type %s", f.tag, t.name)
		}
		seen[f.name], fields = true, appendBlob(fields, c.field(t.name, f))
	}
	return describe([][]byte{[]byte(t.name), fields})
}

func (c compiler) field(owner string, f fieldSyntax) []byte {
	name := [][]byte{[]byte(f.name)}
	builtin, isBuiltin := builtinKinds[f.typeName]
	if !isBuiltin {
		of, key := c.resolve(owner, f), inBlob
		// Skynet ignores a key on a field that is no array.
		if f.hasDetail && f.array {
			key = c.keyTag(of, f)
		}
		return describe(name, inBlob, c.typeNumber(f.line, of.name), f.tag, flag(f.array), key, flag(key != inBlob && f.detail == ""))
	}
	detail := flag(f.typeName == "binary")
	if builtin == kindInteger && f.detail != "" {
		detail = c.number(f.line, f.detail)
	} else if f.hasDetail && f.array {
		c.failAt(f.line, "Invalid map index :%s, since %s has no fields", f.detail, f.typeName)
	}
	return describe(name, int(builtin), detail, f.tag, flag(f.array))
}

func (c compiler) keyTag(of *typeSyntax, f fieldSyntax) int {
	key := f.detail
	if key == "" {
		if len(of.fields) != 2 {
			c.failAt(f.line, "Invalid map definition: %s, must only have two fields", f.name)
		}
		key = of.fields[0].name
	}
	for _, candidate := range of.fields {
		if _, builtin := builtinKinds[candidate.typeName]; builtin && candidate.name == key {
			return candidate.tag
		}
	}
	c.failAt(f.line, "Invalid map index :%s, which is no plain field of %s", key, of.name)
	return inBlob
}

func (c compiler) protocolList() (list []byte) {
	seen := map[string]bool{}
	for i, p := range c.protocols {
		if seen[p.name] {
			c.failAt(p.line, "redefined %s", p.name)
		} else if i > 0 && p.tag == c.protocols[i-1].tag {
			c.failAt(p.line, "redefined protocol tag %d at %s", p.tag, p.name)
		}
		seen[p.name] = true
		list = appendBlob(list, describe([][]byte{[]byte(p.name)},
			p.tag, c.message(p, "request"), c.message(p, "response"), flag(p.messages["response"] == "nil")))
	}
	return list
}

func (c compiler) message(p protocolSyntax, role string) int {
	name := p.messages[role]
	if name == "" || name == "nil" {
		return inBlob
	}
	if c.types[name] == nil {
		c.failAt(p.line, "Undefined %s type %s in protocol %s", role, name, p.name)
	}
	return c.typeNumber(p.line, name)
}
