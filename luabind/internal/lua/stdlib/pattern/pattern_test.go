package pattern

import (
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type ending string

const tooSlow ending = "too slow"

// impatient ends a match at its first poll.
type impatient struct{}

func (impatient) Poll()                 { panic(tooSlow) }
func (impatient) Fail(complaint string) { panic(ending(complaint)) }

// find returns the match and its captures, or why it ended.
func find(p *Pattern, subject string) (spans []Span, ended ending) {
	defer func() {
		if raised := recover(); raised != nil {
			spans, ended = nil, raised.(ending)
		}
	}()
	m := Matcher{Pattern: p, Subject: subject, Caller: impatient{}}
	if match, found := m.Find(0); found {
		spans = append(spans, match)
		for i := range p.Captures() {
			spans = append(spans, m.Capture(i))
		}
	}
	return spans, ""
}

func withoutShortcuts(p *Pattern) *Pattern {
	p.lead = nil
	for i := range p.steps {
		p.steps[i].final, p.steps[i].next = false, nil
	}
	return p
}

func FuzzFind(f *testing.F) {
	f.Add("(%w+)%s*=%s*(%w+)", "a key = value")
	f.Add("^%s*(.-)%s*$", "  trim me ")
	f.Add("%f[%a]()[^]%d-f]?%b()", "call(a(b))")
	f.Add("(['\"])(.*)%1", `say "it's"`)
	f.Add("a-b+[", "aabb")
	f.Fuzz(func(t *testing.T, source, subject string) {
		spans, ended := find(Compile(source), subject)
		for _, span := range spans {
			require.True(t, spans[0].Start <= span.Start && span.Start <= span.End && span.End <= spans[0].End, "%v", spans)
			require.LessOrEqual(t, span.End, len(subject))
		}
		plainSpans, plainEnded := find(withoutShortcuts(Compile(source)), subject)
		if ended != tooSlow && plainEnded != tooSlow && plainEnded != "pattern too complex" {
			require.Equal(t, plainEnded, ended)
			require.Equal(t, plainSpans, spans)
		}
	})
}

func TestLongMatchesPoll(t *testing.T) {
	for source, subject := range map[string]string{
		strings.Repeat("a*", 20) + "b": strings.Repeat("a", 40),
		".-b":                          strings.Repeat("a", 1000),
		"%b()":                         strings.Repeat("(", 1000),
		"(a+)%1b":                      strings.Repeat("a", 1000),
	} {
		_, ended := find(Compile(source), subject)
		assert.Equal(t, tooSlow, ended, source)
	}
}

func TestCacheGivesEachSourceItsOwnPattern(t *testing.T) {
	var cache Cache
	assert.Same(t, cache.Compile("%d+"), cache.Compile("%d+"))
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for i := range 3 * cacheSlots {
				source := strconv.Itoa(i)
				assert.Equal(t, source, cache.Compile(source).source)
			}
		})
	}
	group.Wait()
}
