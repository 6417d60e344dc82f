package hazard_test

import (
	"encoding/binary"
	"math/rand/v2"
	"runtime"
	"testing"

	"clscope/debugger/check/hazard"
	"clscope/debugger/engine"
)

// The first buffer is a script: in each step, every work-item makes one access of some kind and size, and a barrier may follow.
const scripted = `
#define RUN(name, space, memory) kernel void name(global uint *script, global uint *sink, global uint *out, int n) { \
    local uint shared[2]; \
    for (int step = 0; step < 4; step++) { \
        uint order = script[step * n + get_global_id(0)], byte = order >> 8 & 7, unique = 1 + step * n + get_global_id(0); \
        switch (order & 255) { \
        case 1: sink[get_global_id(0)] = memory[byte / 4]; break; \
        case 2: sink[get_global_id(0)] = ((space uchar *)memory)[byte]; break; \
        case 3: memory[byte / 4] = unique * 0x01010101; break; \
        case 4: ((space uchar *)memory)[byte] = unique; break; \
        case 5: atomic_xchg(memory + byte / 4, 0); break; \
        } \
        barrier(order >> 16); \
    } \
}
RUN(in_global, global, out)
RUN(in_local, local, shared)`

type access struct {
	item, phase, first, end int
	writes, atomic          bool
}

// The oracle compares every pair of accesses.
func TestRacesAreFoundExactly(t *testing.T) {
	const items, group, steps = 24, 2, 4
	program, r := load(t, usualClang(), []byte(scripted)), rand.New(rand.NewPCG(1, 0))
	verdicts := map[bool]int{}
	for round := range 3000 {
		local := round%2 == 0
		d, memory := dispatch(map[bool]string{true: "in_local", false: "in_global"}[local], items, group)
		var accesses []access
		active := 2 + r.IntN(2)*r.IntN(items-1)
		for step, phase := 0, 0; step < steps; step++ {
			flags := r.IntN(4)
			for item := range items {
				kind, at := []int{1, 1, 1, 2, 2, 3, 4, 4, 5, 5}[r.IntN(10)], r.IntN(8)
				a := access{item, phase, at, at + 1, kind >= 3, kind == 5}
				if kind%2 == 1 {
					a.first, a.end = at&4, at&4+4
				}
				if item < active && r.IntN(2*active) < 2 {
					accesses = append(accesses, a)
				} else {
					kind = 0
				}
				binary.LittleEndian.PutUint32(memory[0][4*(step*items+item):], uint32(kind|at<<8|flags<<16))
			}
			if local && flags&1 != 0 || !local && flags&2 != 0 {
				phase++
			}
		}
		want := anyRace(accesses, group, local)
		if got := findingsWith(t, program, d, memory, hazard.Checks{Races: true}, engine.Options{Ordered: round%3 == 0}); len(got) > 0 != want {
			t.Fatalf("round %d: found %+v in %+v", round, got, accesses)
		}
		verdicts[want]++
	}
	if min(verdicts[true], verdicts[false]) < 500 {
		t.Errorf("the scripts are too one-sided: %v", verdicts)
	}
}

func anyRace(accesses []access, group int, local bool) bool {
	for i, a := range accesses {
		for _, b := range accesses[:i] {
			together := a.item/group == b.item/group
			concurrent := a.item != b.item && (together && a.phase == b.phase || !together && !local)
			if concurrent && a.first < b.end && b.first < a.end && (a.writes || b.writes) && (!a.atomic || !b.atomic) {
				return true
			}
		}
	}
	return false
}

func TestUpdatingEveryByteTakesFourTimesItsSize(t *testing.T) {
	program := load(t, usualClang(), []byte("kernel void k(global int *a, global int *b, global uchar16 *out, int n) { out[get_global_id(0)] += (uchar)1; }"))
	d, memory := dispatch("k", 1<<18, 256)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got := findings(t, program, d, memory, everything)
	runtime.ReadMemStats(&after)
	if times := float64(after.TotalAlloc-before.TotalAlloc) / float64(len(memory[2])); times > 5 || len(got) > 0 {
		t.Errorf("the checks took %.1f times the buffer's size, and found %+v", times, got)
	}
}

// Here a whole history would take 24 times the buffer's size.
func TestHistoriesStayWithinTheirAllowance(t *testing.T) {
	const items = 1 << 18
	program := load(t, usualClang(), []byte(`kernel void k(global int *a, global int *b, global uchar *out, int racing) {
		int i = get_global_id(0), sum = 0;
		for (int j = 0; j < 16; j++) out[16 * i + j] = 1;
		barrier(CLK_GLOBAL_MEM_FENCE);
		for (int j = 0; j < 32; j++) sum += out[32 * (i / 2) + j];
		if (i == racing) out[16 * i] = sum;
	}`))
	for _, racing := range []uint32{items, 5, items / 2, items - 1} {
		d, memory := dispatch("k", items, 256)
		for i := range 2 {
			d.Allocations[i].Size, d.Arguments[i].Memory.Size = 4, 4
		}
		binary.LittleEndian.PutUint32(d.Arguments[3].Value, racing)
		if got := findings(t, program, d, memory, everything); len(got) != 1 == (racing < items) || len(got) > 1 {
			t.Errorf("with a race in work-item %d: %+v", racing, got)
		}
		before := liveHeap()
		watch, execution, _ := hazard.Start(must(program.Kernel("k")), d, memory, engine.Options{}, everything)
		must(execution.Continue(t.Context()))
		if held := liveHeap() - before; held > 5*len(memory[2])+20<<20 || !watch.Unfinished() {
			t.Errorf("the checks hold %d bytes", held)
		}
	}
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}
