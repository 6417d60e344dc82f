package alu

import (
	"math"

	"clscope/debugger/engine/clmath"
)

// Only doubles have these.
var (
	unaryMaths = map[string]func(float64) float64{
		"acos": clmath.Acos, "acosh": math.Acosh, "acospi": clmath.AcosPi, "asin": clmath.Asin, "asinh": math.Asinh,
		"asinpi": clmath.AsinPi, "atan": clmath.Atan, "atanh": math.Atanh, "atanpi": clmath.AtanPi, "cbrt": math.Cbrt,
		"cos": clmath.Cos, "cosh": clmath.Cosh, "cospi": clmath.CosPi, "erf": math.Erf, "erfc": math.Erfc,
		"exp": clmath.Exp, "exp2": clmath.Exp2, "exp10": clmath.Exp10, "expm1": clmath.Expm1, "lgamma": clmath.Lgamma,
		"log": clmath.Log, "log2": clmath.Log2, "log10": clmath.Log10, "log1p": clmath.Log1p, "logb": math.Logb,
		"sin": clmath.Sin, "sinh": clmath.Sinh, "sinpi": clmath.SinPi,
		"tan": clmath.Tan, "tanh": clmath.Tanh, "tanpi": clmath.TanPi, "tgamma": clmath.Gamma,
		"sign": clmath.Sign, "frexp": clmath.Fraction,
	}
	binaryMaths = map[string]func(x, y float64) float64{
		"atan2": clmath.Atan2, "atan2pi": clmath.Atan2Pi, "fdim": clmath.Dim, "fmod": clmath.Mod, "hypot": math.Hypot,
		"maxmag": clmath.MaxMag, "minmag": clmath.MinMag, "pow": clmath.Pow, "powr": clmath.Powr, "remainder": math.Remainder,
	}
	// These take and give doubles, but are only good for floats.
	unarySingles = map[string]func(float64) float64{
		"exp2": clmath.SingleExp2, "log2": clmath.SingleLog2, "tanh": clmath.SingleTanh,
		"sin": clmath.SingleSin, "cos": clmath.SingleCos, "tan": clmath.SingleTan, "erf": clmath.SingleErf, "erfc": clmath.SingleErfc,
	}
	binarySingles = map[string]func(x, y float64) float64{"pow": clmath.SinglePow, "hypot": clmath.SingleHypot}
	// Some built-ins have a second result, which is a function of its own here.
	mathsToInt = map[string]func(float64) int32{
		"ilogb": clmath.Ilogb, "frexp exponent": clmath.Exponent, "lgamma sign": clmath.GammaSign,
	}
	mathsWithInt = map[string]func(float64, int32) float64{"ldexp": clmath.Ldexp, "pown": clmath.Pown, "rootn": clmath.Rootn}
)

func defineFloats[T float](t table) {
	of := typeOf[T]()
	for name, run := range map[string]kernels{
		Add: add[T](), Subtract: subtract[T](), Multiply: multiply[T](), "fmin": floatMinimum[T](), "fmax": floatMaximum[T](),
	} {
		t.cheap(name, of, of, run)
	}
	for name, run := range map[string]kernels{Equal: equal[T](), Unequal: unequal[T](), Less: less[T](), LessOrEqual: lessOrEqual[T]()} {
		t.cheap(name, of, UChar, run)
	}
	t.define(Divide, of, of, divide[T]())
	t.define("sqrt", of, of, squareRoot[T]())
	for name, run := range map[string]kernels{"floor": floor[T](), "ceil": ceiling[T](), "trunc": truncate[T](), "rint": roundToEven[T]()} {
		t.cheap(name, of, of, run)
	}
	defineConversions[T](t)
	defineSaturation[T, uint8, int8](t)
	defineSaturation[T, uint16, int16](t)
	defineSaturation[T, uint32, int32](t)
	defineSaturation[T, uint64, int64](t)
}

func defineMaths(t table) {
	for name, f := range unaryMaths {
		t.define(name, Double, Double, unary(f))
	}
	for name, f := range binaryMaths {
		t.define(name, Double, Double, binary(f))
	}
	for name, f := range unarySingles {
		t.define(Single+name, Double, Double, unary(f))
	}
	for name, f := range binarySingles {
		t.define(Single+name, Double, Double, binary(f))
	}
	for name, f := range mathsToInt {
		t.define(name, Double, Int, unary(f))
	}
	for name, f := range mathsWithInt {
		t.define(name, Double, Double, binary(f)).TakesInt = true
	}
	t.define("remquo quotient", Double, Int, binary(clmath.Quotient))
}

// definePrecisions defines what differs between float and double.
func definePrecisions(t table) {
	// Devices fuse mad. Rounding twice, as this does for floats, differs from that once in some 500 million times.
	t.cheap("mad", Float, Float, floatMultiplyAdd())
	t.cheap("mad", Double, Double, doubleMultiplyAdd())
	t.define("fma", Float, Float, same(fusedFloats))
	t.cheap("fma", Double, Double, doubleMultiplyAdd())
}

// fusedFloats takes the long way only where the double is inexact and may lie halfway between two floats.
func fusedFloats(f *Frame, o *Operands) {
	r, a, b, c := Column[float32](f, o.Result), Column[float32](f, o.A), Column[float32](f, o.B), Column[float32](f, o.C)
	aMask, bMask, cMask := o.A.Mask, o.B.Mask, o.C.Mask
	for lanes := f.Lanes; len(lanes) > 0; lanes = lanes[1:] {
		for ; len(lanes) > 0; lanes = lanes[1:] {
			i := lanes[0]
			product, addend := float64(a[i&aMask])*float64(b[i&bMask]), float64(c[i&cMask])
			sum := product + addend
			if inexact := Truth(sum-product != addend) | Truth(sum-addend != product); inexact&Truth(math.Float64bits(sum)<<36 == 0) != 0 {
				break
			}
			r[i] = float32(sum)
		}
		if len(lanes) == 0 {
			return
		}
		i := lanes[0]
		r[i] = clmath.FMA32(a[i&aMask], b[i&bMask], c[i&cMask])
	}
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
