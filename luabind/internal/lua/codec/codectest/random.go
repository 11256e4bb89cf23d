package codectest

import "math/rand/v2"

// A Random makes values for property tests.
type Random struct{ *rand.Rand }

// NewRandom returns the generator for a seed.
func NewRandom(seed uint64) Random { return Random{rand.New(rand.NewPCG(seed, 1))} }

// Integer returns an integer of either sign and any width.
func (r Random) Integer() int64 { return int64(r.Uint64()) >> r.IntN(64) }

// Fraction returns a float that is never whole.
func (r Random) Fraction() float64 { return float64(r.Integer()>>32) + float64(1+r.IntN(1023))/1024 }

// Bytes returns up to limit bytes, of which some share is zero.
func (r Random) Bytes(limit int) string {
	text, zeros := make([]byte, r.IntN(limit+1)), r.IntN(4)
	for i := range text {
		if r.IntN(4) >= zeros {
			text[i] = byte(r.Uint32())
		}
	}
	return string(text)
}

// List returns up to limit items.
func (r Random) List(limit int, item func() any) Table {
	list := Table{}
	for i := range int64(r.IntN(limit + 1)) {
		list[i+1] = item()
	}
	return list
}
