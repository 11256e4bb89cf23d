package vm

import "math"

// Go's Pow may be off in its last bits, where C's is rounded rightly, so that 10^k or a price times
// 1.1^level would differ from Lua's. This one works in twice a float's precision and rounds once.

// A wideFloat is high + low, where low is within the last bit of high.
type wideFloat struct{ high, low float64 }

func exactSum(a, b float64) wideFloat {
	sum := a + b
	part := sum - a
	return wideFloat{sum, (a - (sum - part)) + (b - part)}
}

func (a wideFloat) plus(b wideFloat) wideFloat {
	sum := exactSum(a.high, b.high)
	return exactSum(sum.high, sum.low+a.low+b.low)
}

func (a wideFloat) times(b wideFloat) wideFloat {
	product := float64(a.high * b.high) // the conversion keeps Go from fusing it with what follows
	return exactSum(product, math.FMA(a.high, b.high, -product)+a.high*b.low+a.low*b.high)
}

var ln2 = wideFloat{math.Ln2, math.Ln2 - 0x1.62e42fefa39efp-1}

// exp returns e^a as a fraction near 1 and a power of two.
func (a wideFloat) exp() (fraction wideFloat, exponent int) {
	const halvings = 8
	twos := math.Round(a.high / math.Ln2)
	r := a.plus(ln2.times(wideFloat{high: -twos})).times(wideFloat{high: 1.0 / (1 << halvings)})
	// The series of e^r - 1, whose later terms are too small to need the low half.
	x := r.high
	tail := x * x * x * (1.0/6 + x*(1.0/24+x*(1.0/120+x*(1.0/720+x/5040))))
	less := r.plus(r.times(r).times(wideFloat{high: 0.5})).plus(wideFloat{high: tail})
	for range halvings {
		less = less.times(less.plus(wideFloat{high: 2}))
	}
	return less.plus(wideFloat{high: 1}), int(twos)
}

func power(x, y float64) float64 {
	if y == 2 {
		return x * x
	}
	rough, size := math.Pow(x, y), math.Abs(x)
	if rough != rough && x == x && y == y {
		return invalid
	}
	if magnitude := math.Abs(rough); !(magnitude > 0x1p-1000 && magnitude < 0x1p1000) || y == 0 || y == 0.5 || size == 1 {
		return rough
	}
	if base, _ := math.Frexp(size); base == 0.5 && y == math.Trunc(y) {
		return rough // a power of two
	}
	result := wideFloat{high: 1}
	if y > 0 && y <= 64 && y == math.Trunc(y) {
		for n, square := int(y), (wideFloat{high: size}); n > 0; n, square = n/2, square.times(square) {
			if n%2 == 1 {
				result = result.times(square)
			}
		}
		return math.Copysign(result.high, rough)
	}
	// One step of Newton's method gives the logarithm its low half.
	logarithm := wideFloat{high: math.Log(size)}
	inverse, twos := wideFloat{high: -logarithm.high}.exp()
	logarithm = logarithm.plus(inverse.times(wideFloat{high: math.Ldexp(size, twos)}).plus(wideFloat{high: -1}))
	result, twos = logarithm.times(wideFloat{high: y}).exp()
	return math.Copysign(math.Ldexp(result.high, twos), rough)
}

// invalid is the processor's own NaN, which C gives for an invalid operation. Go's has another sign on some.
var invalid = func(zero float64) float64 { return zero / zero }(0)

// Remainder is C's fmod.
func Remainder(x, y float64) float64 {
	switch {
	case x != x || y != y:
		return x + y
	case y == 0 || math.IsInf(x, 0):
		return invalid
	}
	// Whole numbers are usual, and Go's Mod is slow.
	if i, j := int64(x), int64(y); float64(i) == x && float64(j) == y && math.Abs(x) < 1<<53 && math.Abs(y) < 1<<53 {
		return math.Copysign(float64(i%j), x)
	}
	return math.Mod(x, y)
}
