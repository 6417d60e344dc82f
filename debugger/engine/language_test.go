package engine_test

import (
	"math"
	"slices"
	"testing"

	"clscope/debugger/engine"
	"clscope/opencl/capture"
)

func ints(count int) []int32 { return make([]int32, count) }

func TestSourceThatDriversAccept(t *testing.T) {
	s := compile(t, "\ufeff#ifdef cl_khr_fp64\r\ninline int twice(int x) { return 2 * x; }\r\n#endif\r\n"+
		"__attribute__((always_inline)) int next(int x) { return x + 1; }\r\n"+
		"kernel void inner(global int *out) { out[get_global_id(0)] = next(twice(get_global_id(0))); }\r\n"+
		"kernel void k(global int *out) { inner(out); }\r\n")
	expect[int32](t, s, newLaunch("k", shape{3}, shape{1}, ints(3)), 1, 3, 5)
}

func TestAggregates(t *testing.T) {
	s := compile(t, `
typedef struct { char tag; float3 v; long n; short tail[3]; } Record;
typedef struct __attribute__((packed)) { char a; int b; } Packed;
typedef union { float f; uint u; uchar bytes[4]; ushort2 halves; } Bits;
typedef struct { int values[300]; } Large;
constant Record fixed = {7, (float3)(1, 2, 3), 1L << 40, {4, 5, 6}};

Record changed(Record r, int by) { r.n += by; r.tail[by] = 0; return r; }

kernel void by_value(global int *out, Record r, Packed p, int3 three) {
    int i = get_global_id(0);
    Record mine = changed(r, i);
    r.tag++;
    out[i] = r.tag + mine.v.z + mine.n + mine.tail[0] + mine.tail[1] + mine.tail[2] + r.tail[i] + p.b + three.z;
}
kernel void constants(global int *out) {
    Record r = fixed;
    int table[4] = {10, 20, 30, 40}, zeros[200] = {0};
    int i = get_global_id(0);
    zeros[i] = 1;
    out[i] = r.tag + r.v.y + (r.n >> 40) + r.tail[i] + table[i] + zeros[1];
}
kernel void punning(global uint *out) {
    Bits b;
    b.f = get_global_id(0) + 1;
    b.bytes[0] = 0x12;
    b.halves.y += 1;
    out[get_global_id(0)] = b.u;
}
kernel void large(global int *out) {
    Large a, b;
    for (int i = 0; i < 300; i++) a.values[i] = i * get_global_id(0);
    b = a;
    __builtin_memmove(b.values + 1, b.values, 4 * 299);
    out[get_global_id(0)] = b.values[299];
}
kernel void threes(global float3 *out) {
    int i = get_global_id(0);
    float3 v = out[i].zyx;
    v.xy += (float2)(10, 20);
    v[i] = -1;
    vstore3(v, 0, (global float *)(out + i));
}
kernel void components(global int4 *out) {
    switch (get_global_id(0)) {
    case 0: out->x = 1; break;
    case 1: out->yw = (int2)(2, 4); break;
    default: out->z = 3;
    }
}`)
	type record struct {
		Tag  int8
		_    [15]byte
		V    [4]float32
		N    int64
		Tail [4]int16
	}
	packed := struct {
		A int8
		B int32
	}{1, 1000}
	expect[int32](t, s, newLaunch("by_value", shape{3}, shape{3}, ints(3), record{Tag: 1, V: [4]float32{2: 20}, N: 300, Tail: [4]int16{1, 2, 4}}, packed, [4]int32{2: 5000}),
		6329, 6330, 6331)
	expect[int32](t, s, newLaunch("constants", shape{3}, shape{3}, ints(3)), 24, 36, 46)
	expect(t, s, newLaunch("punning", shape{2}, shape{2}, ints(2)), math.Float32bits(1)+0x10012, math.Float32bits(2)+0x10012)
	expect[int32](t, s, newLaunch("large", shape{3}, shape{3}, ints(3)), 0, 298, 596)
	expect[float32](t, s, newLaunch("threes", shape{2}, shape{2}, []float32{1, 2, 3, 9, 4, 5, 6, 9}), -1, 22, 1, 9, 16, -1, 4, 9)
	expect[int32](t, s, newLaunch("components", shape{3}, shape{1}, ints(4)), 1, 2, 3, 4)
}

func TestPointers(t *testing.T) {
	s := compile(t, `
int space(int *p) { return *p + 100 * (to_global(p) != 0) + 200 * (to_local(p) != 0) + 300 * (to_private(p) != 0); }
kernel void generics(global int *out, local int *shared) {
    int i = get_global_id(0), own = 3;
    shared[i] = 2;
    out[i] = 1;
    int *choices[3] = {out + i, shared + i, &own};
    out[i] = space(choices[i]);
}
kernel void swapping(global int *a, global int *b) {
    int i = get_global_id(0);
    for (int n = 0; n < 2 * i + 1; n++) {
        a[i] = b[i] + 1;
        global int *t = a; a = b; b = t;
    }
}
kernel void walking(global int *out, global const int *in) {
    int sum = 0;
    for (global const int *p = in + get_global_id(0), *end = in + 4; p < end; p++) sum += *p;
    out[get_global_id(0)] = sum + *(global const int *)((ulong)in + 4);
}
kernel void aliases(global int *whole, global int *same, global int *part, global int *none) {
    part[0] = 5;
    whole[0] = same[2] + (whole == same) + 10 * (none == 0);
}
typedef struct Node { global struct Node *next; long value; } Node;
kernel void chase(global long *out, global Node *node) {
    for (; node->next; node = node->next) out[0] += node->value++;
    out[1] = (ulong)node;
}
int local_in_loop(int n) { int digits[2] = {n % 10, n / 10}; return digits[n & 1]; }
kernel void long_loop(global int *out) {
    for (int n = 0; n < 200000; n++) out[0] += local_in_loop(n % 100);
}`)
	expect[int32](t, s, newLaunch("generics", shape{3}, shape{3}, ints(3), localBytes(12)), 101, 202, 303)
	expect[int32](t, s, newLaunch("swapping", shape{3}, shape{3}, ints(3), ints(3)), 1, 3, 5)
	expect[int32](t, s, newLaunch("walking", shape{3}, shape{3}, ints(3), []int32{1, 20, 300, 4000}), 4341, 4340, 4320)
	expect[int32](t, s, newLaunch("long_loop", shape{1}, shape{1}, ints(1)), 2000*(10*20+5*45))
	expect[int32](t, s, newLaunch("aliases", shape{1}, shape{1}, ints(3),
		capture.Argument{Memory: &capture.View{Size: 12}}, capture.Argument{Memory: &capture.View{Offset: 8, Size: 4}}, capture.Argument{Size: 8}), 16, 0, 5)

	const first, second = 0x7f0000001000, 0x550000002000
	chase := newLaunch("chase", shape{1}, shape{1}, make([]int64, 2), []int64{0, 0, second, 5, 0, 0})
	chase.allocate(encode([]int64{first + 32, 7}))
	chase.Arguments[1].Memory.Pointer, chase.Allocations[1].Address, chase.Allocations[2].Address = 16, first, second
	expect[int64](t, s, chase, 12, first+32)
}

func TestProgramScopeVariables(t *testing.T) {
	s := compile(t, `
global int counts[2] = {5, 6};
global int *global chosen = &counts[1];
kernel void choose(global int *out) { out[0] = *chosen; chosen = counts; }
kernel void use(global int *out) { static global int calls; out[0] = *chosen + ++calls; }`)
	s.each(t, newLaunch("choose", shape{1}, shape{1}, ints(1)), func(t *testing.T, o outcome) {
		if got := decode[int32](o.memory[0])[0]; got != 6 {
			t.Errorf("the initial pointer leads to %d, want 6", got)
		}
	})
	for _, program := range s {
		use := newLaunch("use", shape{1}, shape{1}, ints(1))
		use.Variables = newLaunch("choose", shape{1}, shape{1}, ints(1)).runOnce(t, program, engine.Options{}).Variables
		use.Variables = use.runOnce(t, program, engine.Options{}).Variables
		expect[int32](t, suite{program}, use, 7)
	}
}

func TestWorkItemFunctions(t *testing.T) {
	s := compile(t, `
kernel void ids(global uint *out) {
    global uint *mine = out + 26 * get_global_linear_id();
    *mine++ = get_work_dim();
    *mine++ = get_local_linear_id();
    for (uint d = 1; d <= 3; d++) {
        *mine++ = get_global_id(d); *mine++ = get_global_size(d); *mine++ = get_global_offset(d); *mine++ = get_local_id(d);
        *mine++ = get_local_size(d); *mine++ = get_enqueued_local_size(d); *mine++ = get_group_id(d); *mine++ = get_num_groups(d);
    }
}`)
	// The first has small groups that share a wave, and the second groups that are not uniform.
	for _, global := range []shape{{12, 9, 4}, {7, 5, 3}} {
		local, offset := shape{4, 3, 2}, shape{10, 20, 30}
		var want []uint32
		for n := range global[0] * global[1] * global[2] {
			id, linear := shape{n % global[0], n / global[0] % global[1], n / global[0] / global[1]}, uint64(0)
			var dimensions []uint64
			for d := 2; d >= 0; d-- {
				size := min(local[d], global[d]-id[d]/local[d]*local[d])
				if linear = linear*size + id[d]%local[d]; d > 0 {
					dimensions = append([]uint64{id[d] + offset[d], global[d], offset[d], id[d] % local[d], size, local[d], id[d] / local[d], (global[d] + local[d] - 1) / local[d]}, dimensions...)
				}
			}
			for _, value := range slices.Concat([]uint64{3, linear}, dimensions, []uint64{0, 1, 0, 0, 1, 1, 0, 1}) {
				want = append(want, uint32(value))
			}
		}
		l := newLaunch("ids", global, local, ints(len(want)))
		l.Range.Offset = offset
		expect(t, s, l, want...)
	}
}

func TestBlocks(t *testing.T) {
	device := capture.GenericDevice()
	device.Features = append(device.Features, "__opencl_c_device_enqueue")
	var s suite
	for _, compiler := range compilers() {
		s = append(s, compileFor(t, compiler, device, `int (^const twice)(int) = ^(int x) { return 2 * x; };
		kernel void k(global int *out) {
			int i = get_global_id(0), scale = 10;
			int (^scaled)(int) = ^(int x) { return scale * twice(x) + i; };
			void (^put)(int) = ^(int x) { out[i] = x; };
			scale = 1000;
			put(scaled(i + 1));
		}`))
	}
	expect[int32](t, s, newLaunch("k", shape{3}, shape{3}, ints(3)), 20, 41, 62)
}
