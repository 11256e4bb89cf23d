package pattern

import "strings"

const (
	// maxChoices bounds the repetitions that one match may have to come back to.
	maxChoices = 1000
	// workPerPoll is roughly the bytes looked at between two polls.
	workPerPoll = 1 << 14
	noMatch     = -1
)

// A Caller is told about long and faulty matches.
type Caller interface {
	// Poll is called now and then, and may panic to end the match.
	Poll()
	// Fail reports a faulty pattern, and must not return.
	Fail(complaint string)
}

// A Span is a range of offsets in the subject.
type Span struct{ Start, End int }

// A Matcher runs one pattern over one subject.
type Matcher struct {
	Pattern *Pattern
	Subject string
	Caller  Caller

	// Patterns have no alternatives, so a match sets every capture and none needs undoing.
	captures [maxCaptures]Span
	work     int
}

// Capture returns capture i of the last match.
func (m *Matcher) Capture(i int) Span {
	if m.Pattern.unfinished>>i&1 != 0 {
		m.Caller.Fail("unfinished capture")
	}
	return m.captures[i]
}

// Find returns the first match that starts at or after from; exactly there, if the pattern is anchored.
func (m *Matcher) Find(from int) (Span, bool) {
	p := m.Pattern
	for ; from <= len(m.Subject); from++ {
		if p.lead != nil && !p.anchored {
			if from = m.skipTo(p.lead, from); from == noMatch {
				break
			}
		}
		if end := m.run(p.steps, from, 0); end != noMatch {
			return Span{from, end}, true
		}
		if p.anchored {
			m.spend(0) // a failed match may have read far
			break
		}
	}
	return Span{}, false
}

func (m *Matcher) spend(work int) {
	if m.work += work; m.work > workPerPoll {
		m.work = 0
		m.Caller.Poll()
	}
}

func (m *Matcher) skipTo(lead *step, at int) int {
	if lead.kind == literal {
		if offset := strings.Index(m.Subject[at:], lead.text); offset >= 0 {
			return at + offset
		}
		return noMatch
	}
	for ; at < len(m.Subject); at++ {
		if lead.set.has(m.Subject[at]) {
			return at
		}
	}
	return noMatch
}

func (m *Matcher) holds(set *byteSet, at int) bool {
	return at < len(m.Subject) && set.has(m.Subject[at])
}

// run returns where steps end if they match at an offset. It calls itself for each choice but the last.
func (m *Matcher) run(steps []step, at, choices int) int {
	if choices > maxChoices {
		m.Caller.Fail("pattern too complex")
	}
	m.spend(len(steps) + 1)
	for ; len(steps) > 0 && at != noMatch; steps = steps[1:] {
		switch s, rest := &steps[0], steps[1:]; s.kind {
		case single:
			if !m.holds(s.set, at) {
				return noMatch
			}
			at++
		case optional:
			if m.holds(s.set, at) {
				if end := m.run(rest, at+1, choices+1); end != noMatch {
					return end
				}
			}
		case greedy:
			longest := m.runOf(s.set, at)
			if at += int(s.least); longest < at {
				return noMatch
			}
			if s.final {
				at = longest
			}
			for ; longest > at; longest-- {
				if m.rulesOut(s.next, longest) {
					continue
				}
				if end := m.run(rest, longest, choices+1); end != noMatch {
					return end
				}
			}
		case lazy:
			for ; m.holds(s.set, at); at++ {
				if m.rulesOut(s.next, at) {
					continue
				}
				if end := m.run(rest, at, choices+1); end != noMatch {
					return end
				}
			}
		case opening:
			m.captures[s.capture].Start = at
		case closing:
			m.captures[s.capture].End = at
		case literal:
			at = m.after(s.text, at)
		default:
			at = m.check(s, at)
		}
	}
	return at
}

// rulesOut spares a repetition the attempts that would fail on their first byte.
func (m *Matcher) rulesOut(next *step, at int) bool {
	m.work++
	switch {
	case next == nil:
		return false
	case next.kind == literal:
		return at == len(m.Subject) || m.Subject[at] != next.text[0]
	}
	return !m.holds(next.set, at)
}

func (m *Matcher) runOf(set *byteSet, start int) int {
	if set == &everyByte {
		return len(m.Subject)
	}
	end := start
	for m.holds(set, end) {
		end++
	}
	m.work += end - start
	return end
}

func (m *Matcher) after(text string, at int) int {
	if m.work += len(text) / 8; !strings.HasPrefix(m.Subject[at:], text) {
		return noMatch
	}
	return at + len(text)
}

// check runs the rarer steps, none of which leaves a choice.
func (m *Matcher) check(s *step, at int) int {
	switch s.kind {
	case backReference:
		if span := m.captures[s.capture]; !m.Pattern.IsPosition(int(s.capture)) {
			return m.after(m.Subject[span.Start:span.End], at)
		}
	case balanced:
		return m.balance(s.text[0], s.text[1], at)
	case frontier:
		if !s.set.has(m.byteOrZero(at-1)) && s.set.has(m.byteOrZero(at)) {
			return at
		}
	case atEnd:
		if at == len(m.Subject) {
			return at
		}
	default:
		m.Caller.Fail(s.text)
	}
	return noMatch
}

func (m *Matcher) byteOrZero(at int) byte {
	if at < 0 || at == len(m.Subject) {
		return 0
	}
	return m.Subject[at]
}

func (m *Matcher) balance(opener, closer byte, at int) int {
	if at == len(m.Subject) || m.Subject[at] != opener {
		return noMatch
	}
	depth := 1
	for at++; at < len(m.Subject); at++ {
		m.work++
		switch m.Subject[at] {
		case closer:
			if depth--; depth == 0 {
				return at + 1
			}
		case opener:
			depth++
		}
	}
	return noMatch
}
