package clmath

import "math"

// Gamma is tgamma. Far from zero it sums Stirling's series as a logarithm, with twice the precision.
func Gamma(x float64) float64 {
	z := math.Abs(x)
	if !(z > 12 && z < 200) || x < 0 && x == math.Floor(x) {
		return math.Gamma(x)
	}
	tail := 0.0
	for _, coefficient := range [...]float64{1.0 / 156, -691.0 / 360360, 1.0 / 1188, -1.0 / 1680, 1.0 / 1260, -1.0 / 360, 1.0 / 12} {
		tail = tail/(z*z) + coefficient
	}
	log := preciseLog(z).scaled(z - 0.5).plus(sum(-z, tail/z)).plus(preciseLog(2 * math.Pi).scaled(0.5))
	if x > 0 {
		return log.exp()
	}
	reflection := z * SinPi(x) / math.Pi
	return math.Copysign(log.plus(preciseLog(math.Abs(reflection))).scaled(-1).exp(), reflection)
}

// Lgamma is lgamma.
func Lgamma(x float64) float64 {
	if math.IsInf(x, 0) {
		return math.Inf(1)
	}
	result, _ := math.Lgamma(x)
	return result
}

// GammaSign is lgamma_r's second result, which is 0 at the poles.
func GammaSign(x float64) int32 {
	switch floor := math.Floor(x); {
	case !(x <= 0):
		return 1
	case x == floor:
		return 0
	default:
		return 1 - 2*int32(int64(floor)&1)
	}
}
