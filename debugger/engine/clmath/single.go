package clmath

import (
	"math"
	"sync"
)

// These give some 32 bits, for floats: in half the time, and rounded to the nearest float all but a few times in a
// thousand. Their arguments are floats too, so no double in them is denormal.

// single2 is 2^x, for an ordinary exponent.
func single2(x float64) float64 {
	shifted := x + rounder/expSteps
	steps, r := math.Float64bits(shifted), x-(shifted-rounder/expSteps)
	scale := math.Float64frombits(math.Float64bits(expTable[steps%expSteps].high) + steps/expSteps<<52)
	return scale * (1 + r*math.Ln2 + r*r*(math.Ln2*math.Ln2/2+r*(math.Ln2*math.Ln2*math.Ln2/6)))
}

// SingleExp2 is exp2.
func SingleExp2(x float64) float64 {
	if x*x < ordinaryExponent*ordinaryExponent {
		return single2(x)
	}
	return beyondFloats(x)
}

// beyondFloats is the power for an exponent that is huge or not a number.
func beyondFloats(x float64) float64 {
	if x < 0 {
		return 0
	}
	return x * math.MaxFloat64
}

// SingleLog2 is log2.
func SingleLog2(x float64) float64 {
	bits := math.Float64bits(x)
	if bits-1 >= 0x7ff<<52-1 {
		return specialLog(x)
	}
	exponent, entry := int64(bits-logStart)>>52, &logTable[(bits-logStart)/logStepBits%logSteps]
	r := math.Float64frombits(bits-uint64(exponent)<<52)*entry.inverse - 1
	r2 := r * r
	return entry.log2 + float64(exponent) + (r*math.Log2E + r2*(r*(math.Log2E/3)-math.Log2E/2+r2*(r*(math.Log2E/5)-math.Log2E/4)))
}

// specialLog is the logarithm of an x that is not finite and positive.
func specialLog(x float64) float64 {
	switch {
	case x == 0:
		return math.Inf(-1)
	case x < 0:
		return math.NaN()
	}
	return x
}

// SinglePow is pow.
func SinglePow(x, y float64) float64 {
	if exponent := y * SingleLog2(x); x > 0 && exponent*exponent < ordinaryExponent*ordinaryExponent {
		return single2(exponent)
	}
	return Pow(x, y)
}

// SingleTanh is tanh.
func SingleTanh(x float64) float64 {
	if square := x * x; square < 0x1p-12 {
		return x * (1 - square*(1.0/3-square*(2.0/15)))
	} else if !(square < 100*100) {
		return Tanh(x)
	}
	return 1 - 2/(single2(x*(2*math.Log2E))+1)
}

// singleRange keeps the multiples of a step, in its high part, exact.
const (
	singleRange = 0x1p18
	stepHigh    = 0x1.921fb54p0 / quadrantSteps
	stepLow     = math.Pi/2/quadrantSteps - stepHigh
)

func singleAngle(x float64) (step uint64, rest float64) {
	shifted := x*(quadrantSteps*2/math.Pi) + rounder
	n := shifted - rounder
	return math.Float64bits(shifted), x - n*stepHigh - n*stepLow
}

func singleSine(step uint64, r float64) float64 {
	r2 := r * r
	return sineTable[step%turnSteps]*(1+r2*(r2*(1.0/24)-0.5)) + sineTable[(step+quadrantSteps)%turnSteps]*r*(1+r2*(r2*(1.0/120)-1.0/6))
}

// SingleSin is sin.
func SingleSin(x float64) float64 {
	if square := x * x; square < singleRange*singleRange && square > 0 {
		return singleSine(singleAngle(x))
	}
	return Sin(x)
}

// SingleCos is cos.
func SingleCos(x float64) float64 {
	if x*x < singleRange*singleRange {
		step, rest := singleAngle(x)
		return singleSine(step+quadrantSteps, rest)
	}
	return Cos(x)
}

// SingleTan is tan.
func SingleTan(x float64) float64 {
	if square := x * x; square < singleRange*singleRange && square > 0 {
		step, rest := singleAngle(x)
		return singleSine(step, rest) / singleSine(step+quadrantSteps, rest)
	}
	return Tan(x)
}

// SingleHypot is hypot.
func SingleHypot(x, y float64) float64 {
	if square := x*x + y*y; square <= math.MaxFloat64 {
		return math.Sqrt(square)
	}
	return math.Hypot(x, y)
}

// Beyond erfRange, erfc is less than any float.
const erfSteps, erfRange = 64, 11

// erfTable holds erf, erfc and their slope at each step.
var erfTable = sync.OnceValue(func() (table *[erfRange*erfSteps + 1][3]float64) {
	table = new([erfRange*erfSteps + 1][3]float64)
	for i := range table {
		x := float64(i) / erfSteps
		table[i] = [3]float64{math.Erf(x), math.Erfc(x), 2 / math.SqrtPi * Exp(-x*x)}
	}
	return table
})

// singleErf returns erf and erfc of a magnitude, by Taylor's series from the nearest step.
func singleErf(x float64) (erf, erfc float64) {
	if !(x < erfRange) {
		return min(x, 1), min(x, 0)
	}
	step := int(x*erfSteps + 0.5)
	entry, at := &erfTable()[step], float64(step)/erfSteps
	r, square := x-at, at*at
	fifth := (square*(square-3) + 0.75) * (1.0 / 7.5)
	rise := entry[2] * r * (1 + r*(r*((2*square-1)*(1.0/3)+r*(r*fifth-at*(2*square-3)*(1.0/6)))-at))
	return entry[0] + rise, entry[1] - rise
}

// SingleErf is erf.
func SingleErf(x float64) float64 {
	erf, _ := singleErf(math.Abs(x))
	return math.Copysign(erf, x)
}

// SingleErfc is erfc.
func SingleErfc(x float64) float64 {
	_, erfc := singleErf(math.Abs(x))
	return float64(math.Float64bits(x)>>63*2) + math.Copysign(erfc, x)
}
