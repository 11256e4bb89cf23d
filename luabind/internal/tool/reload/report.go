package reload

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"luanet/luabind/internal/host"
)

// maxNotesPerKind keeps the report on a large data file short.
const maxNotesPerKind = 50

type noteKind uint8

const (
	changed noteKind = iota
	added
	removed
	migrated
	replaced
	kept
	needsRestart
	onOldCode
	failed
)

var noteTitles = [...]string{
	changed: "changed", added: "added", removed: "removed", migrated: "migration", replaced: "new tables",
	kept:         "kept, since the program has changed it",
	needsRestart: "needs a restart", onOldCode: "still runs old code", failed: "failed",
}

// A note is one line of a report. Its line is zero for what the new text no longer has.
type note struct {
	kind noteKind
	line int
	text string
	// edit is for a note of the kind needsRestart.
	edit edit
}

// An edit takes something from one text to another. It is how a later edit is known to undo it.
type edit struct {
	subject  string
	from, to fingerprint
}

func (n note) describe(path string) string {
	if n.line == 0 {
		return n.text
	}
	return strings.TrimSuffix(fmt.Sprintf("%s:%d: %s", path, n.line, n.text), ": ")
}

// A Report says what a reload did, or would do.
type Report struct {
	// Services is how many took the change, and Missed how many failures there were in taking it.
	Services, Missed int
	Text             string
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// A section is the part of a report on one file.
type section struct {
	services int
	notes    map[note]int
}

func (j *job) report(services []*host.Service, outcomes []outcome, data []*stagedData, dry bool) (total Report) {
	sections := map[string]*section{}
	for key := range j.byKey {
		sections[key] = &section{notes: map[note]int{}}
	}
	var failures []string
	for i, result := range outcomes {
		if errors.Is(result.err, errBusy) {
			failures = append(failures, fmt.Sprintf("service %s is busy or still migrating, and finishes the reload when it can", services[i]))
		} else if result.err != nil {
			failures = append(failures, fmt.Sprintf("service %s: %v", services[i], result.err))
		} else if len(result.notes) > 0 {
			total.Services++
		}
		for key, notes := range result.notes {
			sections[key].services++
			for _, n := range notes {
				if n.edit = (edit{}); n.kind == failed {
					failures = append(failures, fmt.Sprintf("service %s: %s", services[i], n.describe(j.byKey[key].path)))
				} else {
					sections[key].notes[n]++
				}
			}
		}
	}
	for _, staged := range data {
		if total.Services += staged.readers; staged.note.kind == failed {
			failures = append(failures, staged.note.text)
		} else if staged.note.text != "" {
			for _, key := range staged.because {
				sections[key].services += staged.readers
				sections[key].notes[staged.note]++
			}
		}
	}
	var lines []string
	for _, built := range j.builds {
		lines = append(lines, sections[built.key].lines(built.path, dry, failures != nil)...)
	}
	if lines == nil {
		lines = []string{"reload: nothing changed, since no file differs from what runs"}
	}
	total.Missed, total.Text = len(failures), strings.Join(append(lines, listed(noteTitles[failed], failures)...), "\n")
	return total
}

// listed gives each text its title, and cuts a long list short.
func listed(title string, texts []string) (lines []string) {
	for _, text := range texts[:min(len(texts), maxNotesPerKind)] {
		lines = append(lines, "  "+title+": "+text)
	}
	if extra := len(texts) - maxNotesPerKind; extra > 0 {
		lines = append(lines, fmt.Sprintf("  %s: %d more", title, extra))
	}
	return lines
}

func (s *section) lines(path string, dry, failures bool) (lines []string) {
	var texts [len(noteTitles)][]string
	effect := false
	for _, n := range slices.SortedFunc(maps.Keys(s.notes), func(a, b note) int {
		return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.text, b.text))
	}) {
		text := n.describe(path)
		switch n.kind {
		case kept, migrated:
			text += " (" + count(s.notes[n], "service") + ")"
		case onOldCode:
			text = fmt.Sprintf("%s:%d (%s)", path, n.line, count(s.notes[n], n.text))
		}
		texts[n.kind], effect = append(texts[n.kind], text), effect || n.kind < kept
	}
	outcome := count(s.services, "service") + " took the change"
	switch {
	case !effect && s.services == 0 && !failures:
		outcome = "no service runs it now"
	case !effect && dry:
		outcome = "nothing would change"
	case !effect && !failures:
		outcome = "nothing changed"
	case dry:
		outcome = count(s.services, "service") + " would take the change"
	}
	if dry {
		path += ", dry run"
	}
	lines = []string{"reload " + path + ": " + outcome}
	for kind, title := range noteTitles {
		lines = append(lines, listed(title, texts[kind])...)
	}
	return lines
}
