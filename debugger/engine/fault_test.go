package engine_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"clscope/debugger/engine"
	"clscope/opencl/capture"
)

func TestFaults(t *testing.T) {
	s := compile(t, `#define ID ((int)get_global_id(0))
constant int table[3] = {1, 2, 3};
int at(const int *p, int i) { return p[i]; }
kernel void beyond(global int *a, global int *b) { a[ID] = at(b, ID - 2) + at(b, ID - 1); }
kernel void far(global int *a, global int *b) { a[0] = (ID ? a : b)[1L << 41] + a[(long)ID << 41]; }
kernel void spaces(global int *a, global int *b) {
    local int tile[2][4];
    int own[4] = {0};
    tile[ID / 4][ID % 4] = own[ID] + table[ID];
    own[4] = 1;
}
kernel void vectors(global float4 *a, global float *b) { a[ID].y = 1; a[0] = vload4(ID, b + 2); }
kernel void uniformly(global int *a, global int *b) { a[0] = b[8]; atomic_inc(b - 1); }
kernel void null(global int *a, global int *b) { global int *p = ID ? 0 : a; p[1] = *(global int *)0x1234567890; }
kernel void readonly(global int *a, constant int *b) { *(global int *)(ulong)b = 1; }
kernel void never(global int *a, global int *b) {
    global int *unused = a + 100 * ID;
    if (ID < 8 && b[ID] == 0) a[ID] = 1 / b[ID] + INT_MIN / (b[ID] - 1);
    a[0] = ID < 8 ? b[ID] : 0;
}
typedef struct { int first[2], second[2], rest[1]; } Parts;
kernel void inner(global Parts *a, global int *b) {
    local int tile[4][4];
    Parts own = {{1, 2}, {3, 4}};
    tile[1][ID % 6 - 1] = own.first[ID & 3] + a->rest[ID & 3] + (&tile[0][0])[ID] + *(&tile[2][4] - 1);
    a->first[3] = own.second[1];
}
#line 70 "other.cl"
kernel void picture(global float4 *a, global int *b, read_write image2d_t image) {
    const sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE;
    write_imagef(image, (int2)(1, ID), read_imagef(image, (int2)(ID, 0)));
}`)
	for kernel, want := range map[string][]string{
		"beyond": {"program.cl:3 read b[-2] 4 bytes by 0, 8 times", "program.cl:4 write a[8] 4 bytes by 8, 4 times"},
		"far": {
			"program.cl:5 read a[1099511627775] 4 bytes by 1, 11 times", "program.cl:5 read b[1099511627775] 4 bytes by 0, 1 times",
			"program.cl:5 read a[2199023255552] 4 bytes by 1, 11 times",
		},
		"spaces":    {"program.cl:9 write tile[8] 4 bytes by 8, 4 times", "program.cl:9 read own[4] 4 bytes by 4, 8 times", "program.cl:9 read table[3] 4 bytes by 3, 9 times", "program.cl:10 write own[4] 4 bytes by 0, 12 times"},
		"vectors":   {"program.cl:12 write a[2] 16 bytes by 2, 10 times", "program.cl:12 read b[6] 16 bytes by 1, 11 times"},
		"uniformly": {"program.cl:13 read b[8] 4 bytes by 0, 12 times", "program.cl:13 write b[-1] 4 bytes by 0, 12 times"},
		"null":      {"program.cl:14 write through 0x4 by 1, 11 times", "program.cl:14 read through 0x1234567890 by 0, 12 times"},
		"readonly":  {"program.cl:15 write to constant b by 0, 12 times"},
		"picture":   {"other.cl:72 write image at [1 2 0] by 2, 10 times", "other.cl:72 read image at [3 0 0] by 3, 9 times"},
		"inner":     {"program.cl:25 write index -1 of 4 in tile by 0, 4 times", "program.cl:25 read index 2 of 2 in own by 2, 6 times", "program.cl:26 write index 3 of 2 in a by 0, 12 times"},
		"never":     nil,
	} {
		l := newLaunch(kernel, shape{12}, shape{1}, ints(8), ints(8))
		if kernel == "picture" {
			l.addImage("IMAGE2D", "R", "FLOAT", 4, [4]uint64{3, 2, 1, 1}, make([]byte, 24))
		}
		s.each(t, l, func(t *testing.T, o outcome) {
			var got []string
			for _, f := range o.Faults {
				what := map[engine.FaultKind]string{
					engine.OutOfBounds: fmt.Sprintf("%s[%d] %d bytes", f.Name, f.Index(), f.Size), engine.ReadOnly: "to constant " + f.Name,
					engine.OutsideArray:   fmt.Sprint("index ", f.Index(), " of ", f.RegionSize, " in ", f.Name),
					engine.InvalidPointer: fmt.Sprintf("through %#x", f.Offset), engine.OutsideImage: fmt.Sprint(f.Name, " at ", f.Coordinates),
				}[f.Kind]
				verb := map[bool]string{false: "read", true: "write"}[f.Write]
				got = append(got, fmt.Sprintf("%s:%d %s %s by %d, %d times", f.File.Name, f.Line, verb, what, f.WorkItem.Global[0], f.Count))
			}
			if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
				t.Errorf("got  %q\nwant %q", got, want)
			}
		})
	}
}

func TestThePartOfAVectorThatIsInBoundsIsAccessed(t *testing.T) {
	l := newLaunch("k", shape{1}, shape{1}, ints(3), []int32{1, 2})
	compile(t, "kernel void k(global int4 *out, global int *in) { *out = vload4(0, in - 1) + 10; }").each(t, l, func(t *testing.T, o outcome) {
		if got := decode[int32](o.memory[0]); !slices.Equal(got, []int32{10, 11, 12}) || len(o.Faults) != 2 {
			t.Errorf("got %v with %d faults", got, len(o.Faults))
		}
	})
}

func TestWhatCannotRunIsNamed(t *testing.T) {
	doubling := "void f0(global int *p) { ++*p; }"
	for i := range 40 {
		doubling += fmt.Sprintf("void f%d(global int *p) { f%d(p); f%[2]d(p); }", i+1, i)
	}
	s := compile(t, doubling+`
int undefined(int), __attribute__((overloadable)) amd_bfe(int, int, int);
int recursive(int n) { return n ? recursive(n - 1) : 0; }
kernel void assembly(global int *p) { __asm__ volatile("nop"); }
kernel void vendor(global int *p) { *p = amd_bfe(1, 2, 3); }
kernel void missing(global int *p) { *p = undefined(1); }
kernel void recursion(global int *p) { *p = recursive(*p); }
kernel void huge(global int *p) { int a[1 << 28]; *p = a[*p]; }
kernel void endless(global int *p) { f40(p); }
kernel void fine(global int *p) { *p = 1; }`)
	for kernel, want := range map[string]string{
		"assembly": "inline assembly (program.cl:4)", "vendor": "a vendor's built-in function: amd_bfe (program.cl:5)",
		"missing": "the function undefined, which neither", "recursion": "recursion, which OpenCL C forbids, in recursive (program.cl:3)",
		"huge": "a variable of more than", "endless": "operations with its calls inlined",
	} {
		refuses(t, s[len(s)-1], kernel, want)
	}
	expect[int32](t, s, newLaunch("fine", shape{1}, shape{1}, ints(1)), 1)

	device := capture.GenericDevice()
	device.Features = append(device.Features, "__opencl_c_pipes", "__opencl_c_device_enqueue")
	for _, compiler := range compilers() {
		program := compileFor(t, compiler, device, `kernel void piped(read_only pipe int p) { int x; read_pipe(p, &x); }
			kernel void parent(global int *p) { enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ *p = 1; }); }`)
		refuses(t, program, "piped", "pipes: __read_pipe_2 (program.cl:1)")
		refuses(t, program, "parent", "device-side enqueue: get_default_queue (program.cl:2)")
	}
}

func refuses(t *testing.T, program *engine.Program, kernel, want string) {
	t.Helper()
	_, err := program.Kernel(kernel)
	if _, typed := errors.AsType[*engine.Unsupported](err); !typed || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: the error is %v, want %q", kernel, err, want)
	}
}

func TestBadDispatchesAreRefused(t *testing.T) {
	kernel, err := compile(t, "kernel void k(global int *out, local int *scratch, long n) { *out = *scratch + n; }")[0].Kernel("k")
	must(t, err)
	for want, spoil := range map[string]func(*launch){
		"has 2 arguments":           func(l *launch) { l.Arguments = l.Arguments[:2] },
		"there is no allocation 3":  func(l *launch) { l.Arguments[0].Memory.Allocation = 3 },
		"do not fit an allocation":  func(l *launch) { l.Arguments[0].Memory.Offset = 1<<64 - 2 },
		"it has 4 bytes, and needs": func(l *launch) { l.Arguments[2].Value = make([]byte, 4) },
		"bytes of memory":           func(l *launch) { l.Arguments[1].Size = 1<<64 - 1 },
		"work-group size of 0":      func(l *launch) { l.Range.Local[2] = 0 },
		"more than 16384":           func(l *launch) { l.Range.Local = shape{128, 128, 2} },
		"2^62":                      func(l *launch) { l.Range.Global = shape{1 << 40, 1 << 40, 1} },
	} {
		l := newLaunch("k", shape{1}, shape{1}, ints(1), localBytes(4), int64(0))
		spoil(l)
		if _, err := kernel.Run(t.Context(), &l.Dispatch, l.memory(), engine.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}

func TestEndlessKernelsCanBeCancelled(t *testing.T) {
	program := compile(t, `
kernel void loops(global int *p) { if (get_group_id(0) >= 3) for (;;) {} }
kernel void spins(volatile global int *p) { while (get_group_id(0) >= 3 && !*p) {} }
kernel void jumps(global int *p) { if (get_group_id(0) >= 3) { if (get_local_id(0)) goto b; a: ++*p; b: --*p; goto a; } }`)[0]
	for _, kernel := range program.Kernels() {
		execution, _ := newLaunch(kernel, shape{800}, shape{100}, ints(1)).start(t, program, engine.Options{Ordered: true})
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			for finished, _ := execution.Progress(); finished < 3; finished, _ = execution.Progress() {
				time.Sleep(time.Millisecond)
			}
			time.AfterFunc(20*time.Millisecond, cancel)
		}()
		done, err := execution.Continue(ctx)
		if finished, total := execution.Progress(); done || !errors.Is(err, context.Canceled) || finished != 3 || total != 8 {
			t.Errorf("%s: done %v, error %v, %d of %d groups", kernel, done, err, finished, total)
		}
	}
}

func TestMemoryDoesNotGrowWithWorkItems(t *testing.T) {
	program := compile(t, "kernel void k(global int *p) { int own[8]; own[p[0]] = 1; if (!own[0]) p[get_global_id(0)] = 1; }")[0]
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	newLaunch("k", shape{1 << 23}, shape{64}, ints(1)).runOnce(t, program, engine.Options{Ordered: true})
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 4<<20 {
		t.Errorf("8 million work-items allocated %d bytes", allocated)
	}
}

func TestTraits(t *testing.T) {
	program := compile(t, `
void set(int *p) { *p = 1; }
kernel void plain(global int *read, global int *written, read_only image1d_t image) { set(written + read[get_global_id(0)]); }
kernel void counts(global int *read, global int *written) { atomic_add(written, native_sin(*read + 0.0f)); }
kernel void extremes(global int *p) { atomic_min(p, get_global_id(0)); atomic_max(p + 1, 1); atomic_inc(p + 2); atomic_sub(p + 2, 3); }
kernel void mixed(global int *p) { atomic_max(p, get_global_id(0)); atomic_or(p, 1024); }
kernel void anywhere(global int *a, global int *b) { (get_local_id(0) ? a : b)[atomic_inc(a)] = 1; }`)[0]
	for name, want := range map[string]string{
		"plain": "writes [written]", "counts": "writes [written] native", "anywhere": "writes [a b] anywhere groups order",
		"extremes": "writes [p]", "mixed": "writes [p] order",
	} {
		k, err := program.Kernel(name)
		must(t, err)
		var written []string
		for _, p := range k.Parameters {
			if p.MayWrite {
				written = append(written, p.Name)
			}
		}
		got := fmt.Sprint("writes ", written)
		for i, set := range []bool{k.WritesAnywhere, k.Groups, k.OrderMatters, k.NativeMaths} {
			if set {
				got += " " + []string{"anywhere", "groups", "order", "native"}[i]
			}
		}
		if got != want {
			t.Errorf("%s: %s, want %s", name, got, want)
		}
	}
}
