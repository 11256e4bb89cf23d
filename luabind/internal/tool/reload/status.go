package reload

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"luanet/luabind/internal/host"
)

// A Status says how what a node runs differs from its files.
type Status struct {
	// Changed and Gone have paths, and Waiting the edits that some running service takes only by a restart.
	Changed []string `json:"changed"`
	Gone    []string `json:"gone"`
	Waiting []string `json:"waiting"`
	Text    string   `json:"text"`
}

// Status reads the files that the node has loaded.
func (r *Reloader) Status(node *host.Node) (Status, error) {
	changed, gone, err := r.scan(node)
	status := Status{Changed: []string{}, Gone: append([]string{}, gone...), Waiting: r.waiting()}
	for _, file := range changed {
		status.Changed = append(status.Changed, file.Path)
	}
	var lines []string
	list := func(title string, texts []string) {
		for _, text := range texts {
			lines = append(lines, title+": "+text)
		}
	}
	list("differs from what runs", status.Changed)
	list("runs, but its file is gone", status.Gone)
	list(noteTitles[needsRestart], status.Waiting)
	if status.Text = strings.Join(lines, "\n"); lines == nil {
		status.Text = "the node runs what its files say"
	}
	return status, err
}

func (r *Reloader) waiting() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	services, lines := map[string]int{}, []string{}
	for _, file := range r.files {
		for _, m := range file.services {
			for _, n := range m.waiting {
				services[n.locate(file.path)]++
			}
		}
	}
	for _, text := range slices.Sorted(maps.Keys(services)) {
		lines = append(lines, fmt.Sprintf("%s (%s)", text, count(services[text], "service")))
	}
	return lines
}

// locate is describe, for a list in which nothing else names the file.
func (n note) locate(path string) string {
	if n.line == 0 {
		return path + ": " + n.text
	}
	return n.describe(path)
}

// settle adds a pass's edits to those that wait for a restart. One that undoes a waiting edit leaves both the list and the notes.
func (j *job) settle(l *loaded, result *outcome, stays bool) {
	j.reloader.mu.Lock()
	defer j.reloader.mu.Unlock()
	for _, m := range l.members {
		built := j.byKey[m.version.key]
		if built == nil {
			continue
		}
		earlier := slices.Clone(m.waiting)
		var fresh []note
		undoes := func(n note) bool {
			if n.kind != needsRestart {
				return false
			}
			what := n.edit
			precedes := func(w note) bool {
				return w.edit.subject == what.subject && w.edit.to == what.from && what.from != what.to
			}
			if at := slices.IndexFunc(m.waiting, precedes); at >= 0 {
				earlier = slices.DeleteFunc(earlier, precedes)
				if n.edit.from = m.waiting[at].edit.from; n.edit.from == what.to {
					return true
				}
			}
			if len(fresh) < maxNotesPerKind && !slices.Contains(fresh, n) && !slices.Contains(earlier, n) {
				fresh = append(fresh, n)
			}
			return false
		}
		if notes, runs := result.notes[built.key]; runs {
			result.notes[built.key] = slices.DeleteFunc(notes, undoes)
		}
		waiting := append(earlier, fresh...)
		for _, n := range waiting {
			result.waiting = append(result.waiting, n.locate(built.path))
		}
		if stays {
			m.version, m.waiting = built.version, waiting
		}
	}
}
