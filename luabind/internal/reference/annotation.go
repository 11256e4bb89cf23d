package main

import (
	"regexp"
	"strings"
)

// A slot is a parameter, a result or a field.
type slot struct{ name, kind, text string }

// A block is a run of comment lines that begin with three dashes.
type block struct {
	text            string
	params, results []slot
	overloads       []string
	kind            string // from @type
	hidden          bool
	class           slot // its kind is the class that it extends
	fields, aliases []slot
}

// readBlocks returns the blocks of a file, by the number of the line that follows each.
func readBlocks(source string) map[int]*block {
	blocks, run := map[int]*block{}, []string(nil)
	for i, line := range strings.Split(source+"\n", "\n") {
		if rest, ok := strings.CutPrefix(strings.TrimSpace(line), "---"); ok {
			run = append(run, rest)
		} else if run != nil {
			blocks[i+1], run = parseBlock(run), nil
		}
	}
	return blocks
}

func parseBlock(lines []string) *block {
	b, prose := &block{}, []string(nil)
	// Prose belongs to the class, field or alias that follows it, and otherwise to the statement.
	withProse := func(s slot) slot {
		s.text, prose = strings.TrimSpace(strings.Join(append(prose, s.text), "\n")), nil
		return s
	}
	for _, line := range lines {
		switch tag, rest := cutWord(line); tag {
		case "@param":
			b.params = append(b.params, namedSlot(rest))
		case "@return":
			b.results = append(b.results, resultSlot(rest))
		case "@overload":
			kind, _ := cutType(rest)
			b.overloads = append(b.overloads, kind)
		case "@type":
			b.kind, _ = cutType(rest)
		case "@package", "@private":
			b.hidden = true
		case "@class":
			name, parent, _ := strings.Cut(rest, ":")
			b.class = withProse(slot{name: name, kind: strings.TrimSpace(parent)})
		case "@alias":
			b.aliases = append(b.aliases, withProse(namedSlot(rest)))
		case "@field":
			scope, scoped := cutWord(rest)
			if scope == "public" || scope == "package" || scope == "private" {
				rest = scoped
			}
			field := withProse(namedSlot(rest))
			if scope == "package" || scope == "private" {
				field.kind = ""
			}
			b.fields = append(b.fields, field)
		default:
			if !strings.HasPrefix(tag, "@") {
				prose = append(prose, line)
			}
		}
	}
	b.text = strings.Join(prose, "\n")
	return b
}

func cutWord(text string) (word, rest string) {
	word, rest, _ = strings.Cut(text, " ")
	return word, rest
}

func namedSlot(line string) slot {
	name, rest := cutWord(line)
	kind, text := cutType(rest)
	return slot{name, kind, text}
}

func resultSlot(line string) slot {
	kind, rest := cutType(line)
	name, text := cutWord(rest)
	if name == "#" {
		name = ""
	}
	return slot{name, kind, text}
}

// cutType splits a type from the words that follow it. Outside brackets,
// a type has a space only among a function's results, after a colon or a comma.
func cutType(line string) (kind, rest string) {
	depth, quoted := 0, false
	for i, c := range line {
		switch {
		case c == '"':
			quoted = !quoted
		case quoted:
		case strings.ContainsRune("([{<", c):
			depth++
		case strings.ContainsRune(")]}>", c):
			depth--
		case c == ' ' && depth == 0 && i > 0 && line[i-1] != ':' && line[i-1] != ',':
			return line[:i], line[i+1:]
		}
	}
	return line, ""
}

var typeWord = regexp.MustCompile(`"[^"]*"|[\w.]+\??:|[\w.]+`)

// namesIn returns the names that a type mentions. Labels and strings stay in the list, and match no type.
func namesIn(kind string) []string { return typeWord.FindAllString(kind, -1) }
