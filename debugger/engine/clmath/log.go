package clmath

import "math"

const (
	// The bits of the numbers from about 0.7 to 1.4 are cut into logSteps, so that 1 is in the middle of one.
	logSteps    = 128
	logStepBits = 1 << 52 / logSteps
	logStart    = 0x3fe6<<48 + logStepBits/2
)

// logEntry has an inverse of its step's middle, with so few bits that a product with it, less 1, is exact.
// So is the sum of its logarithm's high part and a multiple of ln2High.
type logEntry struct {
	inverse float64
	log     pair
	log2    float64
}

var logTable = func() (table [logSteps]logEntry) {
	for i := range table {
		middle, grid := math.Float64frombits(logStart+uint64(i)*logStepBits+logStepBits/2), float64(logSteps)
		if middle > 1 {
			grid *= 2
		}
		inverse := math.Round(grid/middle) / grid
		s := pair{1 - inverse, 0}.over(pair{1 + inverse, 0})
		log := series(s, s.times(s), func(n float64) pair { return pair{2*n + 1, 0}.over(pair{2*n - 1, 0}) }).scaled(2)
		high := math.Round(log.high*0x1p32) / 0x1p32
		table[i] = logEntry{inverse, pair{high, log.high - high + log.low}, log.over(ln2).high}
	}
	return table
}()

// preciseLog gives some 60 bits. For an x that is not finite and positive, only the high part counts.
func preciseLog(x float64) pair {
	bits := math.Float64bits(x)
	if bits-1<<52 >= 0x7fe<<52 {
		if x > 0 && x < 1 {
			return preciseLog(x * 0x1p64).plus(ln2.scaled(-64))
		}
		return pair{specialLog(x), 0}
	}
	exponent, entry := int64(bits-logStart)>>52, &logTable[(bits-logStart)/logStepBits%logSteps]
	n, r := float64(exponent), math.FMA(math.Float64frombits(bits-uint64(exponent)<<52), entry.inverse, -1)
	r2 := r * r
	tail := r2 * (-0.5 + r*(1.0/3) + r2*(-0.25+r*0.2+r2*(-1.0/6+r*(1.0/7)+r2*(-0.125+r*(1.0/9)))))
	coarse := n*ln2High + entry.log.high
	high := coarse + r
	low := coarse - high + r + (n*ln2Low + entry.log.low) + tail
	total := high + low
	return pair{total, high - total + low}
}

// Log is log.
func Log(x float64) float64 { return preciseLog(x).high }

var log2E, log10E = pair{1, 0}.over(ln2), pair{1, 0}.over(ln10)

func logarithm(x float64, factor pair) float64 {
	log := preciseLog(x)
	if !isOrdinary(log.high) {
		return log.high
	}
	return math.FMA(log.high, factor.high, log.high*factor.low+log.low*factor.high)
}

// Log2 is log2.
func Log2(x float64) float64 { return logarithm(x, log2E) }

// Log10 is log10.
func Log10(x float64) float64 { return logarithm(x, log10E) }

// Log1p is log1p.
func Log1p(x float64) float64 {
	whole := sum(1, x)
	log := preciseLog(whole.high)
	if !isOrdinary(whole.high) {
		return log.high
	}
	return math.Copysign(log.high+(log.low+whole.low/whole.high), x)
}

// Pow is pow.
func Pow(x, y float64) float64 {
	switch {
	case x > 0 && isOrdinary(x) && isOrdinary(y):
		return preciseLog(x).scaled(y).exp()
	case x == 0 && y == -0.5:
		return math.Inf(1)
	case !isOrdinary(x) || !isOrdinary(y):
		return math.Pow(x, y)
	case y != math.Trunc(y):
		return math.NaN()
	case y/2 != math.Trunc(y/2):
		return -Pow(-x, y)
	}
	return Pow(-x, y)
}

// Pown is pown.
func Pown(x float64, n int32) float64 { return Pow(x, float64(n)) }

// Powr is powr, which is exp(y * log(x)) in all its special cases.
func Powr(x, y float64) float64 { return preciseLog(x).scaled(y).exp() }

// Rootn is rootn.
func Rootn(x float64, n int32) float64 {
	var magnitude float64
	switch {
	case n == 0 || x < 0 && n%2 == 0:
		return math.NaN()
	case isOrdinary(x):
		magnitude = preciseLog(math.Abs(x)).over(pair{float64(n), 0}).exp()
	default:
		magnitude = math.Pow(math.Abs(x), float64(n))
	}
	if n%2 != 0 {
		return math.Copysign(magnitude, x)
	}
	return magnitude
}
