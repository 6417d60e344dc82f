package clmath

import "math"

// FMA32 is fma for floats. The sum is rounded to an odd double, so that rounding it again is as good as rounding once.
func FMA32(x, y, z float32) float32 {
	exact := sum(float64(float64(x)*float64(y)), float64(z))
	bits := math.Float64bits(exact.high)
	// Only a double that ends in zeros can lie halfway between floats.
	if bits<<36 == 0 && isOrdinary(exact.low) {
		bits += 1 - 2*((bits^math.Float64bits(exact.low))>>63)
	}
	return float32(math.Float64frombits(bits))
}

// Sign is sign.
func Sign(x float64) float64 {
	switch {
	case math.IsNaN(x):
		return 0
	case x == 0:
		return x
	}
	return math.Copysign(1, x)
}

// Dim is fdim.
func Dim(x, y float64) float64 {
	if x <= y {
		return 0
	}
	return x - y
}

// MaxMag is maxmag.
func MaxMag(x, y float64) float64 {
	if math.Abs(x) > math.Abs(y) || math.Abs(x) == math.Abs(y) && x > y || math.IsNaN(y) {
		return x
	}
	return y
}

// MinMag is minmag.
func MinMag(x, y float64) float64 {
	if math.Abs(x) < math.Abs(y) || math.Abs(x) == math.Abs(y) && x < y || math.IsNaN(y) {
		return x
	}
	return y
}

// Mod is fmod. Package math takes a step for each bit of the quotient.
func Mod(x, y float64) float64 {
	dividend, divisor := math.Abs(x), math.Abs(y)
	quotient := math.Floor(dividend / divisor)
	if !(quotient < 0x1p52) || math.IsInf(y, 0) {
		return math.Mod(x, y)
	}
	rest := math.FMA(-quotient, divisor, dividend)
	if rest < 0 {
		rest = math.FMA(1-quotient, divisor, dividend)
	}
	return math.Copysign(rest, x)
}

// Quotient is remquo's second result: the sign and the low seven bits of the nearest integer to x/y.
func Quotient(x, y float64) int32 {
	if !isOrdinary(x) || !isOrdinary(y) {
		return 0
	}
	divisor := math.Abs(y)
	dividend := Mod(math.Abs(x), 128*divisor)
	quotient := int32(math.Round(dividend/divisor-math.Remainder(dividend, divisor)/divisor)) & 127
	if x < 0 != (y < 0) {
		return -quotient
	}
	return quotient
}

// Fraction is frexp's first result.
func Fraction(x float64) float64 {
	fraction, _ := math.Frexp(x)
	return fraction
}

// Exponent is frexp's second result.
func Exponent(x float64) int32 {
	_, exponent := math.Frexp(x)
	return int32(exponent)
}

// Ilogb is ilogb, with clang's FP_ILOGB0 and FP_ILOGBNAN.
func Ilogb(x float64) int32 { return int32(math.Ilogb(x)) }

// Ldexp is ldexp.
func Ldexp(x float64, n int32) float64 { return math.Ldexp(x, int(n)) }
