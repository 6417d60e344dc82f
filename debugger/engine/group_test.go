package engine_test

import (
	"testing"
)

func TestBarriersAndLocalMemory(t *testing.T) {
	s := compile(t, `
kernel void prefix(global int *out, local int *a, local int *b) {
    int i = get_local_id(0), n = get_local_size(0);
    a[i] = get_global_id(0);
    for (int step = 1; step < n; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        b[i] = a[i] + (i >= step ? a[i - step] : 0);
        local int *t = a; a = b; b = t;
    }
    out[get_global_id(0)] = a[i];
}
// Groups that share a wave go round different numbers of times.
kernel void rounds(global int *out) {
    local int shared[4], count;
    int i = get_local_id(0);
    shared[i] = i;
    if (i == 0) count = get_group_id(0) % 5;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int round = 0; round < count; round++) {
        int next = shared[(i + 1) % 4];
        barrier(CLK_LOCAL_MEM_FENCE);
        shared[i] = next;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = shared[i];
}
kernel void tangled(global int *out) {
    local int shared[4];
    int i = get_local_id(0), n = i;
    if (i & 1) goto odd;
even:
    if (n >= 9) goto done;
    n++;
odd:
    n += 2;
    goto even;
done:
    shared[i] = n;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = shared[3 - i];
}
kernel void copies(global int *out, global const int *in) {
    local int2 tile[5];
    local int column[3];
    event_t events[2] = {async_work_group_copy(tile, (global const int2 *)in, 5, 0), async_work_group_strided_copy(column, in + 1, 3, 4, 0)};
    wait_group_events(2, events);
    if (get_local_id(0) < 3) column[get_local_id(0)] += 100 * tile[4 - get_local_id(0)].x;
    barrier(CLK_LOCAL_MEM_FENCE);
    events[0] = async_work_group_strided_copy(out, column, 3, 2, 0);
    wait_group_events(1, events);
}`)
	for _, size := range []int{1, 7, 300} {
		want := tabulate(40*size, func(i int) int32 { return int32((i%size + 1) * (i + i/size*size) / 2) })
		expect(t, s, newLaunch("prefix", shape{uint64(len(want))}, shape{uint64(size)}, ints(len(want)), localBytes(4*size), localBytes(4*size)), want...)
	}
	expect(t, s, newLaunch("rounds", shape{400}, shape{4}, ints(400)), tabulate(400, func(i int) int32 { return int32((i + i/4%5) % 4) })...)
	expect[int32](t, s, newLaunch("tangled", shape{4}, shape{4}, ints(4)), 11, 11, 9, 9)
	expect[int32](t, s, newLaunch("copies", shape{4}, shape{4}, ints(5), []int32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}), 801, 0, 605, 0, 409)
}

func TestCollectives(t *testing.T) {
	s := compile(t, `
#define ID ((int)get_local_id(0))
#define KERNEL(name, expression) kernel void name(global int *out) { out[get_global_id(0)] = expression; }
KERNEL(sums, work_group_reduce_add(ID) + 100 * work_group_scan_inclusive_add(ID + 0.0f) + 10000 * work_group_scan_exclusive_add(1L))
KERNEL(extremes, work_group_scan_exclusive_min(2 - ID) - work_group_reduce_max((uint)-ID))
KERNEL(votes, !!work_group_all(ID < 6) + 2 * !!work_group_all(ID) + 4 * !!work_group_any(ID == 5) + 8 * work_group_broadcast((int)get_global_id(0), 2))
KERNEL(places, get_sub_group_id() + 10 * get_sub_group_local_id() + 100 * get_sub_group_size() + 1000 * get_num_sub_groups())
KERNEL(within, sub_group_reduce_add(ID) + 100 * sub_group_broadcast(ID, 1) + 1000 * sub_group_scan_inclusive_max(-ID))
KERNEL(shuffles, sub_group_shuffle_xor(ID, 1) + 10 * sub_group_shuffle(ID, 0) + 100 * sub_group_clustered_reduce_add(ID, 2))
KERNEL(some, ID % 4 ? sub_group_non_uniform_reduce_mul(ID + 1) + 100 * sub_group_elect() + 1000 * sub_group_broadcast_first(ID) : 0)
KERNEL(ballots, sub_group_ballot(ID & 1).x + 100 * sub_group_ballot_exclusive_scan(sub_group_ballot(1)) +
    1000 * sub_group_ballot_find_msb(sub_group_ballot(1)) + 10000 * get_sub_group_gt_mask().x)`)
	for name, group := range map[string][]int32{
		"sums": {15, 10115, 20315, 30615, 41015, 51515}, "extremes": {-1 << 31, 3, 2, 1, 0, -1},
		"places": {2400, 2410, 2420, 2430, 2201, 2211}, "within": {106, 106, 106, 106, -3491, -3491},
		"shuffles": {101, 100, 503, 502, 945, 944}, "some": {0, 1124, 1024, 1024, 0, 5106},
		"ballots": {143010, 123110, 83210, 3310, 21002, 1102}, "votes": {21, 21, 21, 21, 21, 21},
	} {
		l := newLaunch(name, shape{60}, shape{6}, ints(60))
		l.SubGroupSize = 4
		expect(t, s, l, tabulate(60, func(i int) int32 {
			if name == "votes" {
				return group[i%6] + int32(i/6*48)
			}
			return group[i%6]
		})...)
	}
}

func TestAtomics(t *testing.T) {
	s := compile(t, `
kernel void first(global int *out) {
    local int total;
    int i = get_global_id(0);
    if (get_local_id(0) == 0) total = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&total, 2);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_max(out, total); atomic_inc(out + 1); atom_dec(out + 2); atomic_sub(out + 3, i); atomic_min(out + 4, 5 - i);
    atomic_max((global uint *)out + 5, 5 - i); atomic_or(out + 6, i); atomic_xor(out + 7, i + 1); atomic_and(out + 8, ~i);
    atomic_xchg((global float *)out + 9, 1.0f); atom_add((global long *)out + 5, 1L << 24);
    if (atomic_cmpxchg(out + 12, 0, 7) == 0) atomic_inc(out + 13);
}
kernel void second(global atomic_int *out, global atomic_flag *flag) {
    int i = get_global_id(0), expected = -1;
    atomic_fetch_add(out, i);
    atomic_fetch_min_explicit(out + 1, -i, memory_order_relaxed, memory_scope_device);
    while (!atomic_compare_exchange_weak(out + 2, &expected, expected + 3)) {}
    if (!atomic_flag_test_and_set(flag)) atomic_store(out + 3, atomic_exchange(out + 4, 8) + atomic_load(out + 4));
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device);
}
kernel void float_sum(volatile global uint *out) {
    uint old;
    do old = *out; while (atomic_cmpxchg(out, old, as_uint(as_float(old) + 1)) != old);
}`)
	expect[int32](t, s, newLaunch("first", shape{4096}, shape{64}, []int32{8: -1, 13: 0}),
		128, 4096, -4096, -4096*4095/2, -4090, -1, 4095, 4096, -4096, 0x3f800000, 0, 16, 7, 1)
	expect[int32](t, s, newLaunch("second", shape{4096}, shape{256}, []int32{4: 1}, ints(1)), 4096*4095/2, -4095, 3*4096, 9, 8)
	expect[float32](t, s, newLaunch("float_sum", shape{8192}, shape{256}, ints(1)), 8192)
}

func TestWaitingForOtherWorkItems(t *testing.T) {
	s := compile(t, `
void lock(volatile global int *held) { while (atomic_cmpxchg(held, 0, 1)) {} }
kernel void locked(volatile global int *out) {
    for (int round = 0; round < 3; round++) {
        lock(out);
        out[1] += round;
        atomic_xchg(out, 0);
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    atomic_add(out + 2, work_group_reduce_add(1));
}
kernel void backwards(volatile global int *out) {
    int turn = get_global_size(0) - 1 - get_global_id(0);
    while (out[0] != turn) {}
    out[1 + turn] = get_global_id(0);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    out[0] = turn + 1;
}
kernel void all_groups_meet(global int *out, volatile global int *arrived) {
    out[get_global_id(0)] = get_group_id(0);
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (get_local_id(0) == 0)
        for (atomic_inc(arrived); atomic_add(arrived, 0) < get_num_groups(0);) atomic_inc(arrived + 1);
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (get_global_id(0) == 1) out[1] = out[get_global_size(0) - 1];
}
kernel void sub_groups_in_turn(global int *out, volatile global int *turn) {
    int id = get_sub_group_id(), seen = 0;
    if (get_sub_group_local_id() == 0) while ((seen = atomic_add(turn, 0)) != get_num_sub_groups() - 1 - id) {}
    out[get_global_id(0)] = sub_group_broadcast(seen, 0);
    if (get_sub_group_local_id() == 1) atomic_inc(turn);
}`)
	expect[int32](t, s, newLaunch("locked", shape{96}, shape{32}, ints(3)), 0, 96*3, 96*32)
	expect(t, s, newLaunch("backwards", shape{24}, shape{4}, ints(25)), tabulate(25, func(i int) int32 { return int32(24 - i) })...)
	expect[int32](t, s, newLaunch("all_groups_meet", shape{8}, shape{2}, ints(8), ints(2)), 0, 3, 1, 1, 2, 2, 3, 3)
	inTurn := newLaunch("sub_groups_in_turn", shape{6}, shape{6}, ints(6), ints(1))
	inTurn.SubGroupSize = 2
	expect[int32](t, s, inTurn, 2, 2, 1, 1, 0, 0)
}
