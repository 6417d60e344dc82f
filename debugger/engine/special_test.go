package engine_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/x448/float16"

	"clscope/debugger/engine"
	"clscope/debugger/engine/alu"
)

// The results are those of the specification's section on edge cases, of which PoCL misses some, or are plain to see.
func TestSpecifiedResults(t *testing.T) {
	cases := strings.Split(`sinpi(-one) -> -zero; sinpi(one) -> zero; cospi(2.5f * one) -> zero; tanpi(one) -> -zero; tanpi(-2 * one) -> -zero;
		tanpi(one / 2) -> INFINITY; tanpi(1.5f * one) -> -INFINITY; atanpi(-zero) -> -zero; atan2pi(-zero, -one) -> -1; acospi(one) -> zero;
		fract(-zero, &t) -> -zero; fract(-one / zero, &t) -> -zero; exp10(-one / zero) -> zero; pow(-zero, -one / 2) -> INFINITY;
		rootn(-zero, -3) -> -INFINITY; rootn(-8 * one, 3) -> -2; powr(zero, zero) -> NAN; pown(zero / zero, 0) -> 1; nextafter(-zero, zero) -> zero;
		(lgamma_r(-one, &n), n) -> 0; (remquo(one / zero, one, &n), n) -> 0; (remquo(-131 * one, one, &n), n) -> -3; nan(BITS) -> NAN;
		normalize((T2)(-INFINITY, one)).x -> -1; normalize((T2)(zero)).y -> zero; normalize((T2)(zero, -LARGEST)).y -> -1;
		length((T3)(zero, -LARGEST, one)) -> LARGEST; distance((T4)(4, 6, 1, 1), (T4)(one, 2, 1, 1)) -> 5; fast_length((float2)(3 * one, 4)) -> 5;
		dot((T4)(one, 2, 3, 4), (T4)(5, 6, 7, 8)) -> 70; cross((T3)(one, 2, 3), (T3)(4, 5, 7)).y -> 5; cross((T4)(one), (T4)(2, 3, 5, 7)).w -> zero;
		mix((T2)(one, 2), (T2)(5, 10), one / 4).y -> 4; smoothstep(one, 3 * one, (T2)(2, 9)).x -> 0.5f; step(one, (T2)(0, 1)).y -> 1;
		native_divide((float)one, 4) + half_recip(2.0f) + native_sqrt(4.0f) + half_exp2(3.0f) -> 10.75f;
		isless(one, 2 * one) -> 1; isless((T2)(one), (T2)(2)).x -> -1; isnotequal(zero / zero, one) -> 1; islessgreater(zero / zero, one) -> 0;
		isunordered(one, zero / zero) + isordered(one, one) + isgreaterequal(one, one) + islessequal(one, zero) + isequal(zero, -zero) -> 4;
		isnormal(nextafter(zero, one)) -> 0; isnormal((T4)(one)).z -> -1; isfinite(LARGEST) + isinf(-one / zero) + isnan(zero / zero) -> 3;
		signbit(-zero) -> 1; any((int2)(1, -one)) + 2 * all((int2)(1, -one)) + 4 * any((char)one) -> 1; select(1, 2, (int)one) -> 2;
		select((int2)(1), (int2)(2), (uint2)(one)).x -> 1; shuffle((T4)(one, 2, 3, 4), (U2)(6 * one, 0)).x -> 3; ctz((ushort)zero) -> 16;
		shuffle2((T2)(one, 2), (T2)(3, 4), (U4)(one, 2, 7 * one, 0)).z -> 4; (T)as_uchar8((ulong)one << 40).s5 -> 1`, ";")
	for of, names := range map[alu.Type][]string{alu.Half: {"ushort", "HALF_MAX"}, alu.Float: {"uint", "FLT_MAX"}, alu.Double: {"ulong", "DBL_MAX"}} {
		source := fmt.Sprintf("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#define LARGEST (%s * one)\n#define BITS (%s)one\n", names[1], names[0])
		for _, width := range []string{"", "2", "3", "4"} {
			source += fmt.Sprintf("typedef %s%s T%[2]s; typedef %s%[2]s U%[2]s;\n", of, width, names[0])
		}
		source += "kernel void k(global double *out, int given) {\nT one = given, zero = given - 1, t; int n;\n"
		for _, c := range cases {
			source += "*out++ = " + strings.Replace(c, "->", "; *out++ =", 1) + ";\n"
		}
		l := newLaunch("k", shape{1}, shape{1}, make([]float64, 2*len(cases)), int32(1))
		compile(t, source+"}").each(t, l, func(t *testing.T, o outcome) {
			for i, c := range cases {
				if got, want := element(o.memory[0], alu.Double, 2*i), element(o.memory[0], alu.Double, 2*i+1); ulpsApart(alu.Double, got, want) > 0 {
					t.Errorf("%s: %s, but it is %v", of, strings.TrimSpace(c), math.Float64frombits(got))
				}
			}
		})
	}
}

func TestStoringHalvesAgreesWithPoCL(t *testing.T) {
	const source = `
kernel void k(global half *out, global float *back, global const float *in) {
    int i = get_global_id(0), n = get_global_size(0);
    float4 v = vload4(i, in);
    vstore_half4(v, i, out);
    vstore_half4_rtz(v, n + i, out);
    vstore_half4_rtp(v, 2 * n + i, out);
    vstorea_half3_rtn(v.xyz, 3 * n + i, out);
    vstore4((float4)(vloada_half3(i, out), vload_half(4 * i + 3, out)), i, back);
}`
	r := rand.New(rand.NewPCG(*firstSeed, 0))
	in := tabulate(4*samples, func(int) float32 { return float32(math.Ldexp(float64(r.IntN(1<<14)-1<<13), r.IntN(50)-40)) })
	l := newLaunch("k", shape{samples}, shape{1}, make([]uint16, 16*samples), ints(4*samples), in)
	want := openDevice(t).run(t, source, l)
	compile(t, source).each(t, l, func(t *testing.T, o outcome) {
		sameElements(t, alu.Half, 0, o.memory[0], want[0])
		sameElements(t, alu.Float, 0, o.memory[1], want[1])
	})
}

func sameElements(t *testing.T, of alu.Type, tolerance float64, got, want []byte) {
	t.Helper()
	for i := range len(want) / int(of.Size()) {
		x, y := element(got, of, i), element(want, of, i)
		if ulpsApart(of, x, y) > 0 && (tolerance == 0 || !(math.Abs(valueOf(of, x)-valueOf(of, y)) <= tolerance)) {
			t.Errorf("element %d is %v, want %v", i, valueOf(of, x), valueOf(of, y))
			return
		}
	}
}

// PoCL has no halves. A float holds the exact sum or product of two, and rounds the rest well enough to round again.
func TestHalfArithmetic(t *testing.T) {
	oracles := map[string]func(a, b float64) float64{
		"a + b": func(a, b float64) float64 { return a + b }, "a * b": func(a, b float64) float64 { return a * b },
		"a / b": func(a, b float64) float64 { return a / b }, "atan2(a, b)": math.Atan2, "fmod(a, b)": math.Mod,
		"sqrt(a)": func(a, _ float64) float64 { return math.Sqrt(a) }, "floor(a)": func(a, _ float64) float64 { return math.Floor(a) },
		"convert_half#(convert_long#_sat_rtp(clamp(a, -9, 9)))": func(a, _ float64) float64 {
			if math.IsNaN(a) {
				return -9
			}
			return float64(int(math.Ceil(max(-9, min(a, 9)))))
		},
	}
	var formulas []formula
	for text := range oracles {
		formulas = append(formulas, formula{text: strings.ReplaceAll(text, "-9, 9", "(half)-9, (half)9"), result: alu.Half})
	}
	l, want := sampleLaunch(alu.Half, len(formulas)), make([]uint16, 4*samples*len(formulas))
	in := decode[float16.Float16](l.Allocations[1].Before)
	for n, f := range formulas {
		oracle := oracles[strings.ReplaceAll(f.text, "(half)", "")]
		for i := range samples {
			want[4*samples*n+i] = float16.Fromfloat32(float32(oracle(float64(in[i].Float32()), float64(in[samples+i].Float32())))).Bits()
		}
	}
	l.Kernel, l.Range.Global[0] = "width8", samples/8
	for _, program := range compile(t, "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"+formulaKernel(alu.Half, 8, formulas)) {
		checkFormulas(t, l, alu.Half, formulas, l.runOnce(t, program, engine.Options{}).memory[0], encode(want))
	}
}

func TestFusingCanBeChosen(t *testing.T) {
	program := compile(t, "kernel void k(global float *x) { x[0] = x[0] * x[0] + x[1]; x[1] = fma(x[2], x[2], x[1]); }")[0]
	l := newLaunch("k", shape{1}, shape{1}, []float32{1 + 0x1p-12, -1, 1 + 0x1p-12})
	for unfused, want := range map[bool]float32{false: 0x1p-11 + 0x1p-24, true: 0x1p-11} {
		if got := decode[float32](l.runOnce(t, program, engine.Options{Unfused: unfused}).memory[0]); got[0] != want || got[1] != 0x1p-11+0x1p-24 {
			t.Errorf("unfused %v: got %x", unfused, got)
		}
	}
}

func TestPrintf(t *testing.T) {
	s := compile(t, `
kernel void formats(global int *out) {
    printf("%d %5i|%-5u|%+.3d %#x %#o %08X %hhd %ld %.0d%%\n", -7, 42, -1, 5, 255, 8, 0xbeef, (char)-3, LONG_MIN, 0);
    printf("%f %.2e %g %g %#.3G %a %.1A % 08.2f %5f %F\n", 1.5f, 12345.678, 1e-5, 100000.0, 2.0, 3.0f, 0.5, -2.5, INFINITY, NAN);
    printf("%v4hlf|%2.1v2lf|%#v4hhx|%v3hd|%c%5.2s|%-3s|\n", (float4)(1, 2, 3, 4), (double2)(0.25, 8), (uchar4)(0xfa, 0xfb, 0, 1), (short3)(-1, 0, 1), 'x', "abc", "d");
    out[0] = printf("done\n");
}
kernel void order(global int *out) {
    printf("<%d", (int)get_global_id(0));
    printf(get_local_id(0) ? ">" : "]");
    barrier(CLK_LOCAL_MEM_FENCE);
    printf(".");
}`)
	var order string
	for group := range 20 {
		order += fmt.Sprintf("<%d]<%d>..", 2*group, 2*group+1)
	}
	for l, want := range map[*launch]string{
		newLaunch("formats", shape{1}, shape{1}, []int32{9}): "-7    42|4294967295|+005 0xff 010 0000BEEF -3 -9223372036854775808 %\n" +
			"1.500000 1.23e+04 1e-05 100000 2.00 0x1.8p+1 0X1.0P-1 -0002.50   inf NAN\n" +
			"1.000000,2.000000,3.000000,4.000000|0.2,8.0|0xfa,0xfb,0,0x1|-1,0,1|x   ab|d  |\ndone\n",
		newLaunch("order", shape{40}, shape{2}, ints(1)): order,
	} {
		s.each(t, l, func(t *testing.T, o outcome) {
			if status := decode[int32](o.memory[0])[0]; string(o.Output) != want || status != 0 {
				t.Errorf("printf returned %d and wrote\n%s\nwant\n%s", status, o.Output, want)
			}
		})
	}
}

func TestFlushingCanBeChosen(t *testing.T) {
	program := compile(t, "kernel void k(global float *x) { x[1] = x[0] * 0x1p30f; x[2] *= 0x1p-30f; x[3] = x[0] > 0; x[4] = x[0]; x[5] += 1; }")[0]
	l := newLaunch("k", shape{1}, shape{1}, []float32{0x1p-140, 0, -0x1p-100, 0, 0, 2})
	for flushed, want := range map[bool][]float32{
		false: {0x1p-140, 0x1p-110, -0x1p-130, 1, 0x1p-140, 3}, true: {0x1p-140, 0, float32(math.Copysign(0, -1)), 0, 0x1p-140, 3},
	} {
		if got := l.runOnce(t, program, engine.Options{Flushed: flushed}).memory[0]; !bytes.Equal(got, encode(want)) {
			t.Errorf("flushed %v: got %v, want %v", flushed, decode[float32](got), want)
		}
	}
}

func TestBitFields(t *testing.T) {
	s := compile(t, `#define BUILT_IN __attribute__((overloadable))
uint BUILT_IN bitfield_insert(uint, uint, uint, uint), BUILT_IN bitfield_extract_unsigned(uint, uint, uint), BUILT_IN bit_reverse(uint);
int BUILT_IN bitfield_extract_signed(uint, uint, uint);
kernel void k(global uint *out, uint x) {
    out[0] = bitfield_insert(x, 0xfabu, 4u, 8u);
    out[1] = bitfield_extract_unsigned(x, 4u, 8u) + bitfield_extract_unsigned(x, 4u, 0u);
    out[2] = bitfield_extract_signed(x, 0u, 4u);
    out[3] = bit_reverse(x);
}`)
	expect[uint32](t, s, newLaunch("k", shape{1}, shape{1}, ints(4), uint32(0x12345678)), 0x12345ab8, 0x67, 0xfffffff8, 0x1e6a2c48)
}
