package clmath

import (
	"math"
	"math/big"
	"sync"
)

// π/2 in three parts.
const (
	halfPi1 = 0x1.921fb54442d18p0
	halfPi2 = 0x1.1a62633145c07p-54
	halfPi3 = -0x1.f1976b7ed8fbcp-110
)

// reductionBits is enough for the largest double, and for the cancellation in its remainder.
const reductionBits = 1280

// twoOverPi is found by the iteration of Gauss and Legendre, each round of which doubles the digits.
var twoOverPi = sync.OnceValue(func() *big.Float {
	number := func(x float64) *big.Float { return new(big.Float).SetPrec(reductionBits).SetFloat64(x) }
	a, b, t := number(1), number(0).Sqrt(number(0.5)), number(0.25)
	for round := range 10 {
		mean := number(0).Add(a, b)
		mean.Mul(mean, number(0.5))
		b.Sqrt(b.Mul(a, b))
		a.Sub(a, mean)
		t.Sub(t, a.SetMantExp(a.Mul(a, a), round))
		a = mean
	}
	return t.Quo(t.Add(t, t), a.Mul(a, a))
})

// reduce returns x less its nearest multiple of π/2, and that multiple's low bits. Package math loses the low digits of
// a remainder that is small.
func reduce(x float64) (rest float64, quadrant int) {
	switch magnitude := math.Abs(x); {
	case magnitude <= math.Pi/4:
		return x, 0
	case magnitude < 0x1p40:
		n := math.RoundToEven(x * (2 / math.Pi))
		return math.FMA(-n, halfPi3, math.FMA(-n, halfPi2, math.FMA(-n, halfPi1, x))), int(int64(n) & 3)
	case !isOrdinary(x):
		return math.NaN(), 0
	}
	turns := new(big.Float).Mul(big.NewFloat(x), twoOverPi())
	whole, _ := new(big.Float).Add(turns, big.NewFloat(math.Copysign(0.5, x))).Int(nil)
	rest, _ = turns.Sub(turns, new(big.Float).SetInt(whole)).Float64()
	return rest * (math.Pi / 2), int(whole.Bit(1)<<1 | whole.Bit(0))
}

func sine(rest float64, quadrant int) float64 {
	sign := float64(1 - quadrant&2)
	if quadrant&1 == 0 {
		return sign * math.Sin(rest)
	}
	return sign * math.Cos(rest)
}

func cosine(rest float64, quadrant int) float64 { return sine(rest, quadrant+1) }

func tangent(rest float64, quadrant int) float64 {
	if quadrant&1 == 0 {
		return math.Tan(rest)
	}
	return -1 / math.Tan(rest)
}

// Sin is sin.
func Sin(x float64) float64 { return sine(reduce(x)) }

// Cos is cos.
func Cos(x float64) float64 { return cosine(reduce(x)) }

// Tan is tan.
func Tan(x float64) float64 { return tangent(reduce(x)) }

// reduceHalfTurns is reduce for |x| times π.
func reduceHalfTurns(x float64) (rest float64, quadrant int) {
	x = math.Abs(x)
	x -= 2 * math.Floor(x/2)
	n := math.RoundToEven(2 * x)
	return (x - n/2) * math.Pi, int(n) & 3
}

// SinPi is sinpi. Its zeros have the sign of x.
func SinPi(x float64) float64 { return math.Copysign(1, x) * positiveZero(sine(reduceHalfTurns(x))) }

// CosPi is cospi.
func CosPi(x float64) float64 { return positiveZero(cosine(reduceHalfTurns(x))) }

// TanPi is tanpi.
func TanPi(x float64) float64 {
	rest, quadrant := reduceHalfTurns(x)
	if rest == 0 {
		return math.Copysign(1, x) * [...]float64{0, math.Inf(1), math.Copysign(0, -1), math.Inf(-1)}[quadrant]
	}
	return math.Copysign(1, x) * tangent(rest, quadrant)
}

func positiveZero(x float64) float64 {
	if x == 0 {
		return 0
	}
	return x
}

// Asin is asin.
func Asin(x float64) float64 { return math.Atan2(x, math.Sqrt((1-x)*(1+x))) }

// Acos is acos.
func Acos(x float64) float64 { return 2 * math.Atan2(math.Sqrt(1-x), math.Sqrt(1+x)) }

// Atan2 is atan2. That of package math loses the sign of y where y/x underflows.
func Atan2(y, x float64) float64 { return math.Copysign(math.Atan2(math.Abs(y), x), y) }

// AsinPi is asinpi.
func AsinPi(x float64) float64 { return Asin(x) / math.Pi }

// AcosPi is acospi.
func AcosPi(x float64) float64 { return Acos(x) / math.Pi }

// AtanPi is atanpi.
func AtanPi(x float64) float64 { return math.Atan(x) / math.Pi }

// Atan2Pi is atan2pi.
func Atan2Pi(y, x float64) float64 { return Atan2(y, x) / math.Pi }
