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

// reduceHuge returns x less its nearest multiple of π/2, and that multiple's low bits.
func reduceHuge(x float64) (rest float64, quadrant uint64) {
	if !isOrdinary(x) {
		return math.NaN(), 0
	}
	turns := new(big.Float).Mul(big.NewFloat(x), twoOverPi())
	whole, _ := new(big.Float).Add(turns, big.NewFloat(math.Copysign(0.5, x))).Int(nil)
	rest, _ = turns.Sub(turns, new(big.Float).SetInt(whole)).Float64()
	return rest * (math.Pi / 2), uint64(whole.Bit(1)<<1 | whole.Bit(0))
}

// quadrantSteps is how many sines are looked up in a quarter of a turn.
const quadrantSteps, turnSteps = 32, 4 * 32

var sineTable = func() (table [turnSteps]float64) {
	for i := 1; i <= quadrantSteps; i++ {
		x := pair{halfPi1, halfPi2}.scaled(float64(i) / quadrantSteps)
		sine := series(x, x.times(x), func(n float64) pair { return pair{-2 * n * (2*n + 1), 0} }).high
		table[i], table[2*quadrantSteps-i], table[2*quadrantSteps+i], table[turnSteps-i] = sine, sine, -sine, -sine
	}
	return table
}()

// sine returns that of x and so many quarter turns. The small angle that is left keeps its low digits.
func sine(x float64, quadrant uint64) float64 {
	if !(math.Abs(x) < 0x1p40) {
		rest, more := reduceHuge(x)
		if math.IsNaN(rest) {
			return rest
		}
		return sine(rest, quadrant+more)
	}
	shifted := x*(quadrantSteps*2/math.Pi) + rounder
	step, n := math.Float64bits(shifted)+quadrant*quadrantSteps, rounder-shifted
	r := math.FMA(n, halfPi2/quadrantSteps, math.FMA(n, halfPi1/quadrantSteps, x)) + n*(halfPi3/quadrantSteps)
	s, c, r2 := sineTable[step%turnSteps], sineTable[(step+quadrantSteps)%turnSteps], r*r
	return s + (c*r + r2*(s*(-0.5+r2*(1.0/24-r2*(1.0/720)))+c*r*(-1.0/6+r2*(1.0/120-r2*(1.0/5040)))))
}

func tangent(x float64, quadrant uint64) float64 { return sine(x, quadrant) / sine(x, quadrant+1) }

// odd turns an odd function of |x| into that of x, which also gives a zero its sign.
func odd(ofMagnitude, x float64) float64 {
	return math.Float64frombits(math.Float64bits(ofMagnitude) ^ math.Float64bits(x)&(1<<63))
}

// Sin is sin.
func Sin(x float64) float64 { return odd(sine(math.Abs(x), 0), x) }

// Cos is cos.
func Cos(x float64) float64 { return sine(x, 1) }

// Tan is tan.
func Tan(x float64) float64 { return odd(tangent(math.Abs(x), 0), x) }

// reduceHalfTurns is reduceHuge for |x| times π.
func reduceHalfTurns(x float64) (rest float64, quadrant uint64) {
	x = math.Abs(x)
	x -= 2 * math.Floor(x/2)
	shifted := 2*x + rounder
	return (x - (shifted-rounder)/2) * math.Pi, math.Float64bits(shifted) & 3
}

// SinPi is sinpi.
func SinPi(x float64) float64 { return odd(sine(reduceHalfTurns(x)), x) }

// CosPi is cospi.
func CosPi(x float64) float64 {
	rest, quadrant := reduceHalfTurns(x)
	return sine(rest, quadrant+1)
}

// TanPi is tanpi.
func TanPi(x float64) float64 { return odd(tangent(reduceHalfTurns(x)), x) }

// tangentSteps is how many angles are looked up between the tangents 0 and 1.
const tangentSteps = 32

// angleTable is found by Euler's series.
var angleTable = func() (table [2 * tangentSteps]float64) {
	for i := range tangentSteps + 1 {
		x := float64(i) / tangentSteps
		first := pair{x, 0}.over(pair{1 + x*x, 0})
		table[i] = series(first, first.scaled(x), func(n float64) pair { return pair{2*n + 1, 0}.over(pair{2 * n, 0}) }).high
	}
	return table
}()

// octants gives, by whether x is negative and whether y is the larger, an axis and the direction from it.
var octants = [4]struct{ axis, direction float64 }{{0, 1}, {math.Pi / 2, -1}, {math.Pi, -1}, {math.Pi / 2, 1}}

// Atan2 is atan2.
func Atan2(y, x float64) float64 {
	across, up := math.Float64bits(math.Abs(x)), math.Float64bits(math.Abs(y))
	larger := math.Float64frombits(max(across, up))
	if !isOrdinary(larger) {
		return math.Copysign(math.Atan2(math.Abs(y), x), y)
	}
	ratio := math.Float64frombits(min(across, up)) / larger
	shifted := ratio*tangentSteps + rounder
	near := (shifted - rounder) / tangentSteps
	r := (ratio - near) / (1 + ratio*near)
	r2 := r * r
	angle := angleTable[math.Float64bits(shifted)%uint64(len(angleTable))] + (r + r*r2*(-1.0/3+r2*0.2+r2*r2*(-1.0/7+r2*(1.0/9))))
	octant := &octants[math.Float64bits(x)>>63<<1|(across-up)>>63]
	return math.Copysign(octant.axis+octant.direction*angle, y)
}

// Atan is atan.
func Atan(x float64) float64 { return Atan2(x, 1) }

// Asin is asin.
func Asin(x float64) float64 { return Atan2(x, math.Sqrt((1-x)*(1+x))) }

// Acos is acos.
func Acos(x float64) float64 { return Atan2(math.Sqrt((1-x)*(1+x)), x) }

// AsinPi is asinpi.
func AsinPi(x float64) float64 { return Asin(x) / math.Pi }

// AcosPi is acospi.
func AcosPi(x float64) float64 { return Acos(x) / math.Pi }

// AtanPi is atanpi.
func AtanPi(x float64) float64 { return Atan(x) / math.Pi }

// Atan2Pi is atan2pi.
func Atan2Pi(y, x float64) float64 { return Atan2(y, x) / math.Pi }
