package pattern

import "reflect"

// HeldBytes returns about how much memory the pattern takes.
func (p *Pattern) HeldBytes() int {
	return len(p.source) + cap(p.steps)*int(reflect.TypeFor[step]().Size())
}
