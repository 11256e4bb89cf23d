package reload

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// maxNotesPerKind keeps the report on a large data file short.
const maxNotesPerKind = 50

type noteKind uint8

const (
	changed noteKind = iota
	added
	removed
	kept
	needsRestart
	onOldCode
	failed
)

var noteTitles = [...]string{
	changed: "changed", added: "added", removed: "removed", kept: "kept, since the program has changed it",
	needsRestart: "needs a restart", onOldCode: "still runs old code", failed: "not reloaded",
}

// A note is one line of a report. Its line is zero for what the new text no longer has.
type note struct {
	kind noteKind
	line int
	text string
}

func (n note) describe(path string) string {
	if n.line == 0 {
		return n.text
	}
	return strings.TrimSuffix(fmt.Sprintf("%s:%d: %s", path, n.line, n.text), ": ")
}

// A Report says what a reload did, or would do.
type Report struct {
	// Services is how many took the change, and Missed how many that have the file did not.
	Services, Missed int
	Text             string
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func newReport(path string, services int, dry bool, notes map[note]int) Report {
	lines := []string{fmt.Sprintf("reload %s: %s took the change", path, count(services, "service"))}
	if dry {
		lines[0] = fmt.Sprintf("reload %s, dry run: %s would take the change", path, count(services, "service"))
	}
	shown := map[noteKind]int{}
	for _, n := range slices.SortedFunc(maps.Keys(notes), func(a, b note) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.line, b.line), cmp.Compare(a.text, b.text))
	}) {
		line := "  " + noteTitles[n.kind] + ": " + n.describe(path)
		switch n.kind {
		case kept:
			line += " (" + count(notes[n], "service") + ")"
		case onOldCode:
			line += " (" + count(notes[n], "task") + ")"
		}
		if shown[n.kind]++; shown[n.kind] <= maxNotesPerKind {
			lines = append(lines, line)
		}
	}
	for kind, title := range noteTitles {
		if extra := shown[noteKind(kind)] - maxNotesPerKind; extra > 0 {
			lines = append(lines, fmt.Sprintf("  %s: %d more", title, extra))
		}
	}
	return Report{services, shown[failed], strings.Join(lines, "\n")}
}
