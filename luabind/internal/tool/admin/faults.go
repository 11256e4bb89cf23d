package admin

import (
	"slices"
	"sync"
	"time"

	"luanet/luabind/internal/host"
)

const (
	// Errors are kept by name, so that one noisy service does not push out the others'.
	faultsPerName = 20
	maxFaultBytes = 4 << 10
)

type fault struct {
	Time    time.Time `json:"time"`
	Address string    `json:"address"`
	Text    string    `json:"text"`
}

// A faultLog keeps the latest errors.
type faultLog struct {
	mu     sync.Mutex
	byName map[string][]fault
}

func (l *faultLog) add(s *host.Service, raised *host.Fault) {
	text := []byte(raised.Error())
	entry := fault{time.Now(), s.Handle().String(), string(text[:min(len(text), maxFaultBytes)])}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byName == nil {
		l.byName = map[string][]fault{}
	}
	if earlier := l.byName[s.Name()]; earlier != nil || len(l.byName) < maxNames {
		l.byName[s.Name()] = append([]fault{entry}, earlier[:min(len(earlier), faultsPerName-1)]...)
	}
}

// recent returns those of a name, newest first, or only those of one address.
func (l *faultLog) recent(name, address string) []fault {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(append([]fault{}, l.byName[name]...), func(f fault) bool { return address != "" && f.Address != address })
}
