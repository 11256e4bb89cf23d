package admin

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"luanet/core"
	"luanet/luabind/internal/host"
)

const (
	// Errors are kept by service, so that a noisy one does not push out the others'.
	faultsPerService = 20
	maxArchiveBytes  = 32 << 20
	faultOverhead    = 512
	// maxPartBytes bounds an error's text, and apart from that its traceback.
	maxPartBytes = 16 << 10
	// maxEnded is how many services without errors are remembered after their end.
	maxEnded = 1000
)

type fault struct {
	Time    time.Time `json:"time"`
	Address string    `json:"address"`
	Label   string    `json:"label"`
	Text    string    `json:"text"`
}

// A record is what is kept of a service that has raised an error or ended.
type record struct {
	name, label, file string
	faults            []fault // newest first
	ended             time.Time
	last              Figures
}

// An archive keeps the latest errors and endings.
type archive struct {
	mu      sync.Mutex
	records map[core.Handle]record
	ended   []core.Handle // oldest first
	bytes   int           // of all faults
}

// shorten leaves out the middle of a long text, between words if there are any.
func shorten(text string) string {
	if len(text) <= maxPartBytes {
		return text
	}
	head, tail := text[:maxPartBytes/2], text[len(text)-maxPartBytes/2:]
	if space := strings.LastIndexAny(head, " \n"); space > len(head)/2 {
		head = head[:space]
	}
	if space := strings.IndexAny(tail, " \n"); space < len(tail)/2 {
		tail = tail[space+1:]
	}
	return fmt.Sprintf("%s\n[%d bytes left out]\n%s", head, len(text)-len(head)-len(tail), tail)
}

func (a *archive) raised(s *host.Service, raised *host.Fault) {
	short := host.Fault{Text: shorten(raised.Text), Traceback: shorten(raised.Traceback)}
	entry := fault{time.Now(), s.Handle().String(), s.Label(), short.Error()}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.keepFaults(s.Handle(), faultsPerService-1)
	kept := a.records[s.Handle()]
	kept.name, kept.faults = s.Name(), append([]fault{entry}, kept.faults...)
	a.records[s.Handle()] = kept
	if a.bytes += len(entry.Text) + faultOverhead; a.bytes > maxArchiveBytes {
		a.shrink()
	}
}

// keepFaults drops all but the newest count. It expects mu to be held.
func (a *archive) keepFaults(h core.Handle, count int) {
	if kept := a.records[h]; len(kept.faults) > count {
		for _, dropped := range kept.faults[count:] {
			a.bytes -= len(dropped.Text) + faultOverhead
		}
		kept.faults = slices.Clone(kept.faults[:count])
		a.records[h] = kept
	}
}

// shrink frees half of the archive. Earlier errors go before any service's last one does.
func (a *archive) shrink() {
	handles := slices.DeleteFunc(slices.Collect(maps.Keys(a.records)), func(h core.Handle) bool { return a.records[h].faults == nil })
	slices.SortFunc(handles, func(x, y core.Handle) int { return a.records[x].faults[0].Time.Compare(a.records[y].faults[0].Time) })
	for _, count := range []int{1, 0} {
		for i := 0; i < len(handles) && a.bytes > maxArchiveBytes/2; i++ {
			if a.keepFaults(handles[i], count); count == 0 {
				delete(a.records, handles[i])
			}
		}
	}
}

func (a *archive) closed(s *host.Service) {
	figures, label := figuresOf(s), s.Label()
	a.mu.Lock()
	defer a.mu.Unlock()
	kept := a.records[s.Handle()]
	if kept.ended.IsZero() {
		kept.name, kept.label, kept.file, kept.ended = s.Name(), label, s.Path(), time.Now()
		a.ended = append(a.ended, s.Handle())
	}
	kept.last = Figures{Name: figures.Name, Address: figures.Address}
	kept.last.addCounters(figures)
	if a.records[s.Handle()] = kept; len(a.ended) > maxEnded {
		if a.records[a.ended[0]].faults == nil {
			delete(a.records, a.ended[0])
		}
		a.ended = a.ended[1:]
	}
}

func (a *archive) of(h core.Handle) record {
	a.mu.Lock()
	defer a.mu.Unlock()
	kept := a.records[h]
	kept.faults = append([]fault{}, kept.faults...)
	return kept
}

// recent returns some errors of the chosen services, newest first. Each one's last comes before another's earlier ones.
func (a *archive) recent(chosen func(h core.Handle, name string) bool) []fault {
	last, earlier := []fault{}, []fault(nil)
	a.mu.Lock()
	for h, kept := range a.records {
		if kept.faults != nil && chosen(h, kept.name) {
			if last = append(last, kept.faults[0]); len(last) < faultsPerService {
				earlier = append(earlier, kept.faults[1:]...)
			}
		}
	}
	a.mu.Unlock()
	newestFirst := func(x, y fault) int { return y.Time.Compare(x.Time) }
	slices.SortFunc(last, newestFirst)
	slices.SortFunc(earlier, newestFirst)
	shown := append(last, earlier...)[:min(len(last)+len(earlier), faultsPerService)]
	slices.SortFunc(shown, newestFirst)
	return shown
}
