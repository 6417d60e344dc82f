package clmath

import "math"

const (
	// Steps of 2^(1/expSteps) are looked up.
	expSteps = 128
	// Within ordinaryExponent, a result is neither infinite nor denormal.
	ordinaryExponent = 700
	// The high part of ln 2 has so few bits that its multiples are exact.
	ln2High = 0x1.62e42ffp-1
	ln2Low  = math.Ln2 - ln2High
)

var (
	ln2  = pair{math.Ln2, math.Ln2 - 0x1.62e42fefa39efp-1}
	ln10 = pair{math.Ln10, math.Ln10 - 0x1.26bb1bbb55516p+1}

	// expTable's low parts are relative to their high parts.
	expTable = func() (table [expSteps]pair) {
		step, power := series(pair{1, 0}, ln2.scaled(1.0/expSteps), func(n float64) pair { return pair{n, 0} }), pair{1, 0}
		for i := range table {
			table[i], power = pair{power.high, power.low / power.high}, power.times(step).plus(pair{})
		}
		return table
	}()
)

// expParts returns exp(high+low) as scale * (1+rest), for an ordinary exponent.
func expParts(high, low float64) (scale, rest float64) {
	shifted := high*(expSteps/math.Ln2) + rounder
	steps, n := math.Float64bits(shifted), shifted-rounder
	r := high - n*(ln2High/expSteps) + (low - n*(ln2Low/expSteps))
	entry, r2 := &expTable[steps%expSteps], r*r
	return math.Float64frombits(math.Float64bits(entry.high) + steps/expSteps<<52),
		r + (entry.low + r2*(0.5+r*(1.0/6)+r2*(1.0/24+r*(1.0/120))))
}

func (p pair) exp() float64 {
	if math.Abs(p.high) < ordinaryExponent {
		scale, rest := expParts(p.high, p.low)
		return scale + scale*rest
	}
	if !(math.Abs(p.high) < 800) {
		return math.Exp(p.high)
	}
	n := math.Copysign(200, p.high)
	return math.Ldexp(p.plus(ln2.scaled(-n)).exp(), int(n))
}

// Exp is exp.
func Exp(x float64) float64 { return pair{x, 0}.exp() }

// Exp2 is exp2.
func Exp2(x float64) float64 { return ln2.scaled(x).exp() }

// Exp10 is exp10.
func Exp10(x float64) float64 { return ln10.scaled(x).exp() }

// Expm1 is expm1.
func Expm1(x float64) float64 {
	if !(math.Abs(x) < ordinaryExponent) {
		return Exp(x) - 1
	}
	scale, rest := expParts(x, 0)
	return math.Copysign(scale-1+scale*rest, x)
}

func halfExp(x float64) float64 { return sum(min(x, 750), -ln2.high).plus(pair{0, -ln2.low}).exp() }

// Cosh is cosh.
func Cosh(x float64) float64 {
	if math.Abs(x) > ordinaryExponent {
		return halfExp(math.Abs(x))
	}
	e := Exp(x)
	return 0.5*e + 0.5/e
}

// Sinh is sinh.
func Sinh(x float64) float64 {
	if math.Abs(x) > ordinaryExponent {
		return math.Copysign(halfExp(math.Abs(x)), x)
	}
	e := Expm1(math.Abs(x))
	return math.Copysign((e+e/(e+1))/2, x)
}

// Tanh is tanh.
func Tanh(x float64) float64 {
	e := Expm1(-2 * math.Abs(x))
	return math.Copysign(e/(e+2), x)
}
