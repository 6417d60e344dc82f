package engine_test

import (
	"fmt"
	"slices"
	"testing"

	"clscope/debugger/engine"
)

// The smaller struct is copied in scalars that are then joined, and the larger as a block from the start.
func TestStructsInMemoryAreCopiedAndCleared(t *testing.T) {
	for _, words := range []int{12, 200} {
		s := compile(t, fmt.Sprintf(`typedef struct { int words[%d]; } Big;
Big bumped(Big x, int at) { x.words[at] += at + 1; return x; }
kernel void copies(global Big *out) {
    int id = get_global_id(0);
    Big own;
    for (int round = 0; round < 2; round++) {
        Big fresh = {{0}};
        fresh.words[id %% 12] += 10;
        own = bumped(fresh, (id + round) %% 12);
    }
    if (id %% 8 == 5) out[id / 8] = own;
    if (id == 3) out[8] = own;
}
kernel void beyond(global Big *out, global Big *in) { out[1] = in[0]; out[0] = in[1]; }`, words))
		want := ints(9 * words)
		for i, id := range []int{5, 13, 21, 29, 37, 45, 53, 61, 3} {
			want[i*words+id%12], want[i*words+(id+1)%12] = 10, int32((id+1)%12+1)
		}
		expect(t, s, newLaunch("copies", shape{64}, shape{8}, ints(len(want))), want...)

		in := tabulate(words+2, func(i int) int32 { return int32(i + 1) })
		s.each(t, newLaunch("beyond", shape{1}, shape{1}, slices.Repeat([]int32{-1}, words+2), in), func(t *testing.T, o outcome) {
			if got, want := decode[int32](o.memory[0]), slices.Concat(in[words:], ints(words-2), in[:2]); !slices.Equal(got, want) || len(o.Faults) != 2 {
				t.Errorf("got  %v with the faults %+v\nwant %v", got, o.Faults, want)
			}
		})
	}
}

// Each way of writing has to note how far it went, since only so much is cleared for the next groups.
func TestLocalAndPrivateMemoryStartAsZeros(t *testing.T) {
	program := compile(t, `typedef struct { int words[16]; } Big;
kernel void k(global int *out, global Big *ones, int way) {
    local int shared[1024];
    int own[1024], id = get_local_id(0), *either = id & 1 ? (int *)own : (int *)shared;
    for (int i = 0; i < 64; i++) out[get_global_id(0)] |= own[i] | shared[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    switch (way) {
    case 0: own[id % 61] = shared[id % 61] = 1; break;
    case 1: if (id == 1) own[way + 40] = shared[way + 40] = 1; break;
    case 2: either[id % 61] = 1; break;
    case 3: atomic_inc(shared + 50); break;
    case 4: ((Big *)own)[id % 4] = *ones; break;
    }
}`)[0]
	for way := range int32(5) {
		for _, group := range []uint64{4, 128} {
			l := newLaunch("k", shape{1024}, shape{group}, ints(1024), slices.Repeat([]int32{1}, 16), way)
			if got := decode[int32](l.runOnce(t, program, engine.Options{Ordered: true}).memory[0]); slices.Max(got) != 0 {
				t.Errorf("way %d in groups of %d leaves values behind", way, group)
			}
		}
	}
}
