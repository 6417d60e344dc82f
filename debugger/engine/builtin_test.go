package engine_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"clscope/debugger/engine"
	"clscope/debugger/engine/alu"
)

// samples is a multiple of every width of vector.
const samples = 48 * 30

var (
	integerTypes = []alu.Type{alu.Char, alu.UChar, alu.Short, alu.UShort, alu.Int, alu.UInt, alu.Long, alu.ULong}
	numberTypes  = append([]alu.Type{alu.Float, alu.Double}, integerTypes...)
)

// formula is an expression in a, b and c, and in the int n. A # in it stands for the width of the vectors.
type formula struct {
	text   string
	result alu.Type
	ulps   float64
	// skip leaves out arguments for which the result is not defined.
	skip func(a, b, c float64) bool
}

func formulaKernel(t alu.Type, width int, formulas []formula) string {
	var text strings.Builder
	load, store := "vload#(i, %s)", "vstore#(%s, i, (global %s *)(out + %d));\n"
	if width == 1 {
		load, store = "(%s)[i]", "((global %[2]s *)(out + %[3]d))[i] = %[1]s;\n"
	}
	fmt.Fprintf(&text, "kernel void width%d(global long *out, global const %s *in, global const int *counts) {\nint i = get_global_id(0);\n", width, t)
	for i, name := range []string{"a", "b", "c"} {
		fmt.Fprintf(&text, "%s# %s = "+load+";\n", t, name, fmt.Sprint("in + ", i*samples))
	}
	fmt.Fprintf(&text, "int# n = "+load+", e; %s# second;\n", "counts", t)
	for i, f := range formulas {
		fmt.Fprintf(&text, store, f.text, f.result, i*samples)
	}
	suffix := map[bool]string{true: fmt.Sprint(width)}[width > 1]
	return strings.ReplaceAll(text.String()+"}\n", "#", suffix)
}

// sample mixes special values, small ones and arbitrary bits.
func sample(r *rand.Rand, t alu.Type) uint64 {
	lowest, highest := t.Limits()
	switch choice := r.IntN(10); {
	case choice == 0:
		return ([]uint64{0, lowest, highest, t.SignBit()}[r.IntN(4)] + uint64(r.IntN(3)-1)) & t.Ones()
	case choice < 3:
		return r.Uint64() & t.Ones()
	case !t.IsFloat():
		return uint64(int64(r.Uint64())>>r.IntN(64)) & t.Ones()
	case choice < 5:
		return t.Encode(float64(r.IntN(13)-6) / 2)
	case choice == 5:
		return t.Encode([]float64{1, -1, math.Pi / 2 * float64(r.IntN(1000)), 709.7, -744}[r.IntN(5)] + math.Ldexp(r.NormFloat64(), -r.IntN(60)))
	}
	return t.Encode(math.Ldexp(r.NormFloat64(), r.IntN(14)-5))
}

// ulpsApart counts the numbers from one to another, with both zeros among them.
func ulpsApart(t alu.Type, x, y uint64) float64 {
	switch xNaN, yNaN := math.IsNaN(t.Decode(x)), math.IsNaN(t.Decode(y)); {
	case x == y || t.IsFloat() && xNaN && yNaN:
		return 0
	case !t.IsFloat() || xNaN || yNaN:
		return math.Inf(1)
	case (x^y)&t.SignBit() != 0:
		return float64(x&^t.SignBit()) + float64(y&^t.SignBit()) + 1
	}
	return float64(max(x, y) - min(x, y))
}

func element(data []byte, t alu.Type, i int) uint64 {
	return alu.Decode(data[i*int(t.Size()):][:t.Size()])
}

func valueOf(t alu.Type, bits uint64) float64 {
	switch {
	case t.IsFloat():
		return t.Decode(bits)
	case t.IsSigned():
		return float64(t.Extend(bits))
	}
	return float64(bits)
}

func sampleLaunch(t alu.Type, formulas int) *launch {
	r := rand.New(rand.NewPCG(*firstSeed, uint64(t)))
	in := make([]byte, 3*samples*int(t.Size()))
	for element := range slices.Chunk(in, int(t.Size())) {
		bits := sample(r, t)
		if t.IsFloat() && math.IsNaN(t.Decode(bits)) {
			// What a signalling NaN gives is not specified.
			bits = t.Encode(math.NaN())
		}
		alu.Encode(element, bits)
	}
	counts := tabulate(samples, func(int) int32 { return int32(r.Uint32()) >> (20 + r.IntN(11)) })
	return newLaunch("width1", shape{samples}, shape{1}, make([]int64, formulas*samples), in, counts)
}

// compareFormulas runs them on scalars in PoCL, and in the engine also on vectors of some widths.
func compareFormulas(t *testing.T, pocl *device, of alu.Type, widths []int, formulas []formula) {
	l, source := sampleLaunch(of, len(formulas)), formulaKernel(of, 1, formulas)
	want := pocl.run(t, source, l)[0]
	for _, width := range widths {
		source += formulaKernel(of, width, formulas)
	}
	for _, program := range compile(t, source) {
		for _, width := range append([]int{1}, widths...) {
			l.Kernel, l.Range.Global[0], l.Range.Local[0] = fmt.Sprint("width", width), uint64(samples/width), 100
			checkFormulas(t, l, of, formulas, l.runOnce(t, program, engine.Options{}).memory[0], want)
		}
	}
}

func checkFormulas(t *testing.T, l *launch, of alu.Type, formulas []formula, got, want []byte) {
	for n, f := range formulas {
		for i := range samples {
			x, y := element(got[8*n*samples:], f.result, i), element(want[8*n*samples:], f.result, i)
			argument := func(n int) float64 { return valueOf(of, element(l.Allocations[1].Before, of, n*samples+i)) }
			if a, b, c := argument(0), argument(1), argument(2); ulpsApart(f.result, x, y) > f.ulps && (f.skip == nil || !f.skip(a, b, c)) {
				t.Errorf("%s: %s of %s a=%v b=%v c=%v n=%d is %v, want %v", l.Kernel, f.text, of, a, b, c,
					decode[int32](l.Allocations[2].Before)[i], valueOf(f.result, x), valueOf(f.result, y))
				break
			}
		}
	}
}

// exactly lists formulas, with semicolons between them, that have one right result.
func exactly(result alu.Type, texts string) (formulas []formula) { return within(0, result, texts) }

func within(ulps float64, result alu.Type, texts string) (formulas []formula) {
	for text := range strings.SplitSeq(texts, ";") {
		formulas = append(formulas, formula{text: text, result: result, ulps: ulps})
	}
	return formulas
}

func unless(skip func(a, b, c float64) bool, formulas []formula) []formula {
	for i := range formulas {
		formulas[i].skip = skip
	}
	return formulas
}

func TestIntegerFunctionsAgreeWithPoCL(t *testing.T) {
	pocl := openDevice(t)
	for i, of := range integerTypes {
		formulas := slices.Concat(
			exactly(of.Unsigned(), "abs(a); abs_diff(a, b)"),
			exactly(of, `add_sat(a, b); sub_sat(a, b); hadd(a, b); rhadd(a, b); clamp(a, min(b, c), max(b, c)); clz(a); popcount(a);
				mul_hi(a, b); mad_hi(a, b, c); mad_sat(a, b, c); rotate(a, b); bitselect(a, b, c); a ^ ~b | c & a`),
			unless(func(_, b, _ float64) bool { return b == 0 || b == -1 }, exactly(of, "a / b; a % b")),
			exactly(of, strings.ReplaceAll("a / (T)8; a % (T)16; a / (T)7; a % (T)10; a / (T)-3; a >> (b & (T)7)", "T", of.String())),
		)
		if of.Size() < 8 {
			formulas = append(formulas, exactly(of+1, fmt.Sprintf("upsample(a, as_%s#(b))", of.Unsigned()))...)
		}
		if of.Size() == 4 {
			formulas = append(formulas, exactly(of, "mul24(a >> 9, b >> 9); mad24(a >> 9, b >> 9, c); a << b; a >> b")...)
		}
		compareFormulas(t, pocl, of, []int{[]int{2, 3, 4, 8, 16}[i%5]}, formulas)
	}
}

func TestConversionsAgreeWithPoCL(t *testing.T) {
	pocl := openDevice(t)
	for i, from := range numberTypes {
		var formulas []formula
		for _, to := range numberTypes {
			for _, rounding := range []string{"", "_rte", "_rtz", "_rtp", "_rtn"} {
				if !from.IsFloat() && !to.IsFloat() && rounding != "" {
					continue
				}
				lowest, highest := to.Limits()
				outside := func(a, _, _ float64) bool {
					return from.IsFloat() && !to.IsFloat() && (math.IsNaN(a) || a < valueOf(to, lowest) || a+1 >= valueOf(to, highest))
				}
				formulas = append(formulas, unless(outside, exactly(to, fmt.Sprintf("convert_%s#%s(a)", to, rounding)))...)
				if !to.IsFloat() {
					formulas = append(formulas, exactly(to, fmt.Sprintf("convert_%s#_sat%s(a)", to, rounding))...)
				}
			}
		}
		compareFormulas(t, pocl, from, []int{2 + i%3}, formulas)
	}
}

// mathsFormulas allow for the errors of both sides, and are well within twice what OpenCL allows.
func mathsFormulas(of alu.Type) []formula {
	anyNaN := func(a, b, c float64) bool { return math.IsNaN(a) || math.IsNaN(b) || math.IsNaN(c) }
	zeros := func(a, b, _ float64) bool { return a == 0 && b == 0 }
	return slices.Concat(
		exactly(of, `a + b; a - b; a * b; a / b; -a; ceil(a); floor(a); rint(a); round(a); trunc(a); fabs(a); copysign(a, b); fdim(a, b);
			fma(a, b, c); fmod(a, b); remainder(a, b); remquo(a, b, &e); ldexp(a, n); logb(a); nextafter(a, b); sqrt(a); sign(a); step(a, b);
			frexp(a, &e); (fract(a, &second), second); modf(a, &second); (modf(a, &second), second); a < b ? c : a`),
		unless(zeros, exactly(of, "fmin(a, b); fmax(a, b); maxmag(a, b); minmag(a, b)")),
		unless(func(a, b, c float64) bool { return anyNaN(a, b, c) || a*b*c == 0 }, exactly(of, "min(a, b); max(a, b); clamp(a, fmin(b, c), fmax(b, c))")),
		exactly(alu.Int, "ilogb(a); (frexp(a, &e), e); (remquo(a, b, &e), e % 128)"),
		unless(func(a, _, _ float64) bool { return a <= 0 && a == math.Floor(a) }, exactly(alu.Int, "(lgamma_r(a, &e), e)")),
		// PoCL has the wrong sign on some zeros.
		within(1, of, "fract(a, &second)"),
		within(2, of, "cbrt(a); rsqrt(a); degrees(a); radians(a); log1p(a)"),
		within(3, of, "exp(a); exp2(a); exp10(a); expm1(a); log(a); log2(a); log10(a)"),
		within(4, of, `acos(a); acosh(a); asin(a); asinh(a); cos(a); cosh(a); cospi(a); sin(a); sinh(a); sinpi(a); hypot(a, b);
			sincos(a, &second); (sincos(a, &second), second)`),
		within(5, of, "acospi(a); asinpi(a); atan(a); atanh(a); atanpi(a); atan2(a, b); atan2pi(a, b); tan(a); tanh(a); tanpi(a)"),
		within(16, of, "erf(a); erfc(a); pow(a, b); pown(a, n); powr(a, b); rootn(a, n); tgamma(a); lgamma(fabs(a) + 3)"),
	)
}

func TestMathsAgreesWithPoCL(t *testing.T) {
	pocl := openDevice(t)
	compareFormulas(t, pocl, alu.Float, []int{2, 3, 4, 8, 16}, mathsFormulas(alu.Float))
	compareFormulas(t, pocl, alu.Double, []int{3}, mathsFormulas(alu.Double))
}
