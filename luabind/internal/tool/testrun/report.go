package testrun

import (
	"fmt"
	"io"
	"strings"
	"sync"
)

// A lineWriter lets a report begin on a line of its own, whatever tests have printed.
type lineWriter struct {
	mu      sync.Mutex
	out     io.Writer
	midLine bool
}

func (w *lineWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(data) > 0 {
		w.midLine = data[len(data)-1] != '\n'
	}
	return w.out.Write(data)
}

func (w *lineWriter) line(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.midLine {
		format, w.midLine = "\n"+format, false
	}
	_, _ = fmt.Fprintf(w.out, format+"\n", args...) // the exit status still tells
}

func (w *lineWriter) reportFile(path string, results []*result, totals *Totals) {
	before := *totals
	for _, r := range results {
		switch {
		case r.failed():
			totals.Failed++
			w.line("FAIL     %s\n%s", r.title(path), indent(r.details(path), "    "))
		case r.pending:
			totals.Pending++
			w.line("pending  %s", r.title(path))
		default:
			totals.Passed++
		}
	}
	if passed := totals.Passed - before.Passed; passed > 0 && totals.Failed == before.Failed {
		w.line("ok       %s (%d)", path, passed)
	}
}

func (r *result) title(path string) string {
	if r.line == 0 {
		return path
	}
	return fmt.Sprintf("%s:%d: %s", path, r.line, r.name)
}

func (r *result) details(path string) string {
	text := strings.Join(r.problems, "\n")
	if r.seed != 0 {
		text += fmt.Sprintf("\nseed %d; to replay it: luanet test --seed %d %s", r.seed, r.seed, path)
	}
	if len(r.log) > 0 {
		text += "\nlog:\n" + indent(strings.Join(r.log, "\n"), "  ")
	}
	return text
}

func indent(text, margin string) string { return margin + strings.ReplaceAll(text, "\n", "\n"+margin) }
