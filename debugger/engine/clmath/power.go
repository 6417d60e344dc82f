// Package clmath has the maths functions of OpenCL C that package math lacks, or has with other special cases or with
// more error than OpenCL allows a double.
package clmath

import "math"

// pair is a number with twice the precision of a double: high + low.
type pair struct{ high, low float64 }

func sum(x, y float64) pair {
	s := x + y
	fromY := s - x
	return pair{s, (x - (s - fromY)) + (y - fromY)}
}

func (p pair) plus(q pair) pair {
	s := sum(p.high, q.high)
	return sum(s.high, s.low+p.low+q.low)
}

func (p pair) times(q pair) pair {
	high := float64(p.high * q.high)
	return pair{high, math.FMA(p.high, q.high, -high) + p.high*q.low + p.low*q.high}
}

func (p pair) over(q pair) pair {
	high := p.high / q.high
	return pair{high, (math.FMA(-high, q.high, p.high) + p.low - high*q.low) / q.high}
}

var (
	ln2       = pair{math.Ln2, math.Ln2 - 0x1.62e42fefa39efp-1}
	ln10      = pair{math.Ln10, math.Ln10 - 0x1.26bb1bbb55516p+1}
	twoThirds = pair{2.0 / 3, 2.0/3 - 0x1.5555555555555p-1}
	twoFifths = pair{2.0 / 5, 2.0/5 - 0x1.999999999999ap-2}
)

// split returns x as fraction * 2^exponent, with the fraction around 1.
func split(x float64) (fraction, exponent float64) {
	fraction, n := math.Frexp(x)
	if fraction < math.Sqrt2/2 {
		return 2 * fraction, float64(n - 1)
	}
	return fraction, float64(n)
}

// preciseLog is for finite x > 0. It sums the series of 2 atanh((f-1)/(f+1)).
func preciseLog(x float64) pair {
	fraction, exponent := split(x)
	s := pair{fraction - 1, 0}.over(sum(fraction, 1))
	square, tail := s.times(s), 0.0
	for n := 27.0; n >= 7; n -= 2 {
		tail = (tail + 2/n) * square.high
	}
	series := twoFifths.plus(pair{tail, 0}).times(square).plus(twoThirds).times(square).plus(pair{2, 0})
	return ln2.times(pair{exponent, 0}).plus(series.times(s))
}

func preciseExp(x pair) float64 {
	const beyondRange = 800
	if !(math.Abs(x.high) < beyondRange) {
		return math.Exp(x.high)
	}
	n := math.RoundToEven(x.high * math.Log2E)
	rest := x.plus(ln2.times(pair{-n, 0}))
	return math.Ldexp(1+(math.Expm1(rest.high)+rest.low), int(n))
}

// Exp is exp. That of package math overflows early on some processors.
func Exp(x float64) float64 {
	if x < 700 {
		return math.Exp(x)
	}
	return preciseExp(pair{x, 0})
}

// Exp10 is exp10.
func Exp10(x float64) float64 { return preciseExp(ln10.times(pair{x, 0})) }

// Cosh is cosh.
func Cosh(x float64) float64 {
	if math.Abs(x) < 700 {
		return math.Cosh(x)
	}
	return halfExp(math.Abs(x))
}

// Sinh is sinh.
func Sinh(x float64) float64 {
	if math.Abs(x) < 700 {
		return math.Sinh(x)
	}
	return math.Copysign(halfExp(math.Abs(x)), x)
}

func halfExp(x float64) float64 {
	return preciseExp(pair{min(x, 750), 0}.plus(pair{-ln2.high, -ln2.low}))
}

func isOrdinary(x float64) bool { return x != 0 && math.Abs(x) <= math.MaxFloat64 }

// Log is log. That of package math mistakes denormal numbers on some processors.
func Log(x float64) float64 {
	if x > 0 && x < 0x1p-1022 {
		return preciseLog(x).high
	}
	return math.Log(x)
}

func logarithm(x float64, base pair) float64 {
	if x < 0 || !isOrdinary(x) {
		return math.Log(x)
	}
	result := preciseLog(x).over(base)
	return result.high + result.low
}

// Log2 is log2.
func Log2(x float64) float64 { return logarithm(x, ln2) }

// Log10 is log10.
func Log10(x float64) float64 { return logarithm(x, ln10) }

func isOdd(x float64) bool { return x == math.Trunc(x) && x/2 != math.Trunc(x/2) }

// Pow is pow.
func Pow(x, y float64) float64 {
	switch {
	case !isOrdinary(x) || !isOrdinary(y):
		if x == 0 && y == -0.5 {
			return math.Inf(1)
		}
		return math.Pow(x, y)
	case x < 0 && y != math.Trunc(y):
		return math.NaN()
	}
	magnitude := preciseExp(preciseLog(math.Abs(x)).times(pair{y, 0}))
	if x < 0 && isOdd(y) {
		return -magnitude
	}
	return magnitude
}

// Pown is pown.
func Pown(x float64, n int32) float64 { return Pow(x, float64(n)) }

// Powr is powr, which is exp(y * log(x)) in all its special cases.
func Powr(x, y float64) float64 {
	if x > 0 && isOrdinary(x) && isOrdinary(y) {
		return Pow(x, y)
	}
	return math.Exp(y * math.Log(x))
}

// Rootn is rootn.
func Rootn(x float64, n int32) float64 {
	var magnitude float64
	switch {
	case n == 0 || x < 0 && n%2 == 0:
		return math.NaN()
	case isOrdinary(x):
		magnitude = preciseExp(preciseLog(math.Abs(x)).over(pair{float64(n), 0}))
	default:
		magnitude = math.Pow(math.Abs(x), float64(n))
	}
	if n%2 != 0 {
		return math.Copysign(magnitude, x)
	}
	return magnitude
}
