package alu

import (
	"math"

	"clscope/debugger/engine/clmath"
)

// Floats are computed as doubles and then rounded, which is far within the error that they are allowed.
var (
	unaryMaths = map[string]func(float64) float64{
		"acos": clmath.Acos, "acosh": math.Acosh, "acospi": clmath.AcosPi, "asin": clmath.Asin, "asinh": math.Asinh,
		"asinpi": clmath.AsinPi, "atan": math.Atan, "atanh": math.Atanh, "atanpi": clmath.AtanPi, "cbrt": math.Cbrt,
		"ceil": math.Ceil, "cos": clmath.Cos, "cosh": clmath.Cosh, "cospi": clmath.CosPi, "erf": math.Erf, "erfc": math.Erfc,
		"exp": clmath.Exp, "exp2": math.Exp2, "exp10": clmath.Exp10, "expm1": math.Expm1, "lgamma": clmath.Lgamma,
		"log": clmath.Log, "log2": clmath.Log2, "log10": clmath.Log10, "log1p": math.Log1p, "logb": math.Logb,
		"rint": math.RoundToEven, "round": math.Round, "sin": clmath.Sin, "sinh": clmath.Sinh, "sinpi": clmath.SinPi,
		"tan": clmath.Tan, "tanh": math.Tanh, "tanpi": clmath.TanPi, "tgamma": math.Gamma, "trunc": math.Trunc,
		"sign": clmath.Sign, "frexp": clmath.Fraction,
	}
	binaryMaths = map[string]func(x, y float64) float64{
		"atan2": clmath.Atan2, "atan2pi": clmath.Atan2Pi, "fdim": clmath.Dim, "fmod": clmath.Mod, "hypot": math.Hypot,
		"maxmag": clmath.MaxMag, "minmag": clmath.MinMag, "pow": clmath.Pow, "powr": clmath.Powr, "remainder": math.Remainder,
	}
	// Some built-ins have a second result, which is a function of its own here.
	mathsToInt = map[string]func(float64) int32{
		"ilogb": clmath.Ilogb, "frexp exponent": clmath.Exponent, "lgamma sign": clmath.GammaSign,
	}
	mathsWithInt = map[string]func(float64, int32) float64{"ldexp": clmath.Ldexp, "pown": clmath.Pown, "rootn": clmath.Rootn}
)

func defineFloats[T float](t table) {
	of := typeOf[T]()
	for name, run := range map[string]Kernel{
		Add: add[T], Subtract: subtract[T], Multiply: multiply[T], "fmin": floatMinimum[T], "fmax": floatMaximum[T],
	} {
		t.cheap(name, of, of, run)
	}
	for name, run := range map[string]Kernel{Equal: equal[T], Unequal: unequal[T], Less: less[T], LessOrEqual: lessOrEqual[T]} {
		t.cheap(name, of, UChar, run)
	}
	t.define(Divide, of, of, divide[T])
	t.define("sqrt", of, of, squareRoot[T])
	t.define("floor", of, of, floor[T])
	for name, f := range unaryMaths {
		t.define(name, of, of, unary(func(x T) T { return T(f(float64(x))) }))
	}
	for name, f := range binaryMaths {
		t.define(name, of, of, binary(func(x, y T) T { return T(f(float64(x), float64(y))) }))
	}
	for name, f := range mathsToInt {
		t.define(name, of, Int, unary(func(x T) int32 { return f(float64(x)) }))
	}
	for name, f := range mathsWithInt {
		t.define(name, of, of, binary(func(x T, n int32) T { return T(f(float64(x), n)) }))
	}
	t.define("remquo quotient", of, Int, binary(func(x, y T) int32 { return clmath.Quotient(float64(x), float64(y)) }))
	defineConversions[T](t)
	defineSaturation[T, uint8, int8](t)
	defineSaturation[T, uint16, int16](t)
	defineSaturation[T, uint32, int32](t)
	defineSaturation[T, uint64, int64](t)
}

// definePrecisions defines what differs between float and double.
func definePrecisions(t table) {
	// Devices fuse mad. Rounding twice, as this does for floats, differs from that once in some 500 million times.
	t.cheap("mad", Float, Float, floatMultiplyAdd)
	t.cheap("mad", Double, Double, doubleMultiplyAdd)
	t.define("fma", Float, Float, ternary(clmath.FMA32))
	t.cheap("fma", Double, Double, doubleMultiplyAdd)
}

// orNumber replaces a result that is not a number by the argument that is one.
func orNumber[T float](result, x, y T) T {
	switch {
	case result == result: //nolint:gocritic,staticcheck // the test for NaN that needs no conversion
		return result
	case x == x: //nolint:gocritic,staticcheck // likewise
		return x
	}
	return y
}
