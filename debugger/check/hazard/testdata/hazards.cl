// Every kernel runs as 64 work-items in groups of 16, on buffers of 256 words.
// A comment "finds KIND: TEXT" marks the line of a finding whose message holds the text. There must be no others.
// In the text, lines are counted from there.
#define KERNEL(name) kernel void name(global int *a, global int *b, global int *out, int n)
#define ID ((int)get_global_id(0))
#define LID ((int)get_local_id(0))

// Races

KERNEL(missing_barrier) {
    local int tile[16];
    tile[LID] = a[ID]; // finds race: on tile[15]: this write and the read at line +1 by work-item (0, 0, 0); no barrier with CLK_LOCAL_MEM_FENCE
    out[ID] = tile[15 - LID];
}
KERNEL(missing_second_barrier) {
    local int tile[16];
    for (int i = 0; i < 3; i++) {
        tile[LID] = a[ID] + i; // finds race: and the read at line +2
        barrier(CLK_LOCAL_MEM_FENCE);
        out[ID] += tile[15 - LID];
    }
}
KERNEL(wrong_fence) {
    out[ID] = 1; // finds race: no barrier with CLK_GLOBAL_MEM_FENCE
    barrier(CLK_LOCAL_MEM_FENCE);
    b[ID] = out[ID ^ 1];
}
KERNEL(later_group_reads) {
    out[ID] = 1; // finds race: different work-groups
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (ID == 63) b[0] = out[0];
}
KERNEL(earlier_group_reads) {
    out[ID] = 1; // finds race: different work-groups
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (ID == 0) b[0] = out[63];
}
KERNEL(all_read_and_the_last_writes) {
    b[ID] = out[0];
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (ID == 63) out[0] = 1; // finds race: different work-groups
}
KERNEL(sum_without_atomics) {
    out[0] += a[ID]; // finds race: on out[0]
}
KERNEL(different_values) {
    out[ID / 2] = ID; // finds race: this write and the write at line +0
}
KERNEL(overlapping_sizes) {
    if (ID == 0) out[1] = -1;
    if (ID == 20) ((global char *)out)[6] = 1; // finds race: on out[1]
}
KERNEL(counter_cleared_without_barrier) {
    local int count;
    if (LID == 0) count = 0;
    atomic_inc(&count); // finds race: on count: this atomic update and the write at line -1
}
KERNEL(counter_read_without_barrier) {
    atomic_inc(out); // finds race: this atomic update and the read
    if (ID == 63) b[0] = out[0];
}
KERNEL(warp_synchronous) {
    volatile local int sums[32];
    sums[LID] = sums[LID + 16] = a[ID];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 8; step > 0; step /= 2)
        sums[LID] += sums[LID + step]; // finds race: on sums[
}
KERNEL(copy_read_before_wait) {
    local int tile[16];
    event_t copied = async_work_group_copy(tile, a, 16, 0); // finds race: no wait_group_events
    out[ID] = tile[LID];
    wait_group_events(1, &copied);
}
KERNEL(last_group_without_fence) {
    if (LID == 0) {
        b[get_group_id(0)] = 1; // finds race: different work-groups
        if (atomic_inc(out) == 3) out[1] = b[0] + b[1] + b[2] + b[3];
    }
}
KERNEL(one_barrier_missing_for_two_tiles) {
    local int left[16], right[16];
    left[LID] = a[ID]; // finds race: lies between them; likewise on right
    right[LID] = b[ID];
    int sum = left[(LID + 1) % 16];
    sum += left[(LID + 2) % 16];
    out[ID] = sum * right[15 - LID];
}
KERNEL(two_races) {
    local int tile[16];
    tile[LID] = a[ID]; // finds race: on tile[
    b[ID] = tile[15 - LID];
    out[0] = ID; // finds race: on out[0]
}
KERNEL(update_and_the_same_store) {
    if (ID == 0) out[0] += 5;
    if (ID == 63) out[0] = 5; // finds race: different work-groups
}
KERNEL(barrier_in_place_of_wait) {
    local int tile[16];
    event_t copied = async_work_group_copy(tile, a, 16, 0); // finds race: no wait_group_events
    barrier(CLK_LOCAL_MEM_FENCE);
    out[ID] = tile[LID];
    wait_group_events(1, &copied);
}
KERNEL(wait_for_the_other_copy) {
    local int first[16], second[16];
    event_t early = async_work_group_copy(first, a, 16, 0);
    event_t late = async_work_group_copy(second, b, 16, 0); // finds race: on second[
    wait_group_events(1, &early);
    out[ID] = first[LID] + second[LID];
    wait_group_events(1, &late);
}
KERNEL(copy_out_without_barrier) {
    local int tile[16];
    tile[LID] = ID; // finds race: and the asynchronous read at line +1
    event_t copied = async_work_group_copy(out + 16 * get_group_id(0), tile, 16, 0);
    wait_group_events(1, &copied);
}
KERNEL(local_atomics_order_no_groups) {
    local int count;
    b[ID] = count = 0; // finds race: on b[0]
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (atomic_inc(&count) == 0) out[ID] = b[0];
}
KERNEL(double_buffering) {
    local int tiles[2][16];
    event_t events[2], chained = async_work_group_copy(tiles[0], a, 8, 0);
    events[0] = async_work_group_copy(tiles[0] + 8, a + 8, 8, chained);
    for (int i = 0; i < 4; i++) {
        events[~i & 1] = async_work_group_copy(tiles[~i & 1], a + 16 * i, 16, 0);
        wait_group_events(1, &events[i & 1]);
        out[ID] += tiles[i & 1][15 - LID];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    wait_group_events(n / 32, events);
}
KERNEL(other_components_are_not_read) {
    global int4 *quads = (global int4 *)b;
    global int3 *triples = (global int3 *)a;
    quads[ID].x = quads[ID ^ 1].y;
    if (ID == 0) triples->x = 1;
    if (ID == 40) triples->y = 2;
    out[ID] = triples->z;
}
KERNEL(reduction) {
    local int sums[16];
    sums[LID] = a[ID];
    for (int step = 8; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (LID < step) sums[LID] += sums[LID + step];
    }
    if (LID == 0) atomic_add(out, sums[0]);
}
KERNEL(same_value) {
    out[0] = n;
    out[1 + LID] = LID;
    if (a[ID] & 1) out[20] = 1;
}
KERNEL(neighbouring_bytes_and_components) {
    ((global char *)out)[ID] = ID;
    if (ID == 0) ((global int4 *)b)->x = 1;
    if (ID == 40) ((global int4 *)b)->yz = (int2)(2, 3);
}
KERNEL(same_value_after_a_read) {
    global int *own = out + get_group_id(0);
    if (LID == 0) b[ID] = *own;
    barrier(CLK_GLOBAL_MEM_FENCE);
    *own = 7;
}
KERNEL(failed_exchange) {
    atomic_cmpxchg(out, 12345, ID);
    b[ID] = out[0];
}
KERNEL(sum_by_exchange) {
    int expected, seen = *out;
    do seen = atomic_cmpxchg(out, expected = seen, seen + 2);
    while (seen != expected);
}
KERNEL(last_group_with_fence) {
    local int last;
    b[ID] = 1;
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (LID == 0) last = atomic_inc(out) == 3;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (last) out[1 + LID] = b[4 * LID];
}
KERNEL(copy_and_wait) {
    local int tile[16];
    event_t copied = async_work_group_copy(tile, a + 16 * get_group_id(0), 16, 0);
    wait_group_events(1, &copied);
    tile[15 - LID]++;
    barrier(CLK_LOCAL_MEM_FENCE);
    copied = async_work_group_copy(out + 16 * get_group_id(0), tile, 16, 0);
    wait_group_events(1, &copied);
}

// Uninitialised values

typedef struct { char tag; int value; float3 v; } Padded;
int sometimes(int x, int *result) { if (x & 1) *result = x; return x; }

KERNEL(unset_sum) {
    int sum;
    for (int i = 0; i < 4; i++) sum += a[i];
    out[ID] = sum; // finds uninitialized: is written to out[0]: sum, declared at line -2, has not been set
    if (sum > 0) b[ID] = 10 / sum;
}
KERNEL(unset_on_one_path) {
    int x;
    sometimes(ID, &x);
    if (x > 5) out[ID] = 1; // finds uninitialized: decides a branch: x
}
KERNEL(unset_index) {
    int indices[4];
    for (int i = 0; i < 3; i++) indices[i] = i;
    out[ID] = a[indices[ID % 4] & 7]; // finds uninitialized: forms an address: indices[3] is read at line +0, but nothing has written it
}
KERNEL(unset_halo) {
    local int tile[17], copy[16];
    tile[LID] = 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    copy[LID] = 2 * tile[LID + 1];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[ID] = copy[15 - LID]; // finds uninitialized: tile[16] is read at line -2
}
KERNEL(unset_counter) {
    local int count;
    atomic_inc(&count);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[ID] = count; // finds uninitialized: count is read at
}
int largest(int count) {
    int best, values[4];
    for (int i = 0; i < count; i++) best = values[i] = i;
    return best + values[count & 1];
}
int some(int x) { if (x == 0) return 1; }
KERNEL(unset_in_a_later_round) {
    for (int i = 0; i < 2; i++) {
        int x;
        if (i == 0) x = 1;
        out[ID] = x; // finds uninitialized: x, declared at line -2
    }
}
KERNEL(unset_in_a_later_call) {
    for (int i = 2; i > 0; i--)
        out[ID] = largest(i); // finds uninitialized: values[1] is read at
}
KERNEL(no_result) {
    for (int i = 0; i < 2; i++)
        out[ID] = some(i); // finds uninitialized: the result of the call
}
KERNEL(set_in_every_call) {
    for (int i = 0; i < 1000; i++) out[ID] = largest(2 + i % 3);
}
typedef struct { int words[12]; } Dozen;
Dozen doubled(Dozen d, int i) { d.words[i] *= 2; return d; }
KERNEL(unset_in_a_copied_struct) {
    Dozen zeros = {{0}}, some;
    for (int i = 0; i < 11; i++) some.words[i] = i;
    b[ID] = doubled(zeros, ID % 12).words[LID % 12] + doubled(some, 1).words[ID % 11];
    out[ID] = doubled(some, ID % 11).words[ID % 12]; // finds uninitialized: is written to out[11]: some.words[11] is read at line -5
}
KERNEL(unset_in_a_struct_that_stays_in_memory) {
    Dozen some;
    for (int i = 0; i < 11; i++) some.words[i] = i;
    out[ID] = doubled(some, ID % 11).words[ID % 12]; // finds uninitialized: some is copied at
}
KERNEL(unset_component) {
    int4 v;
    v.xyz = (int3)(ID);
    vstore4(v, ID, out); // finds uninitialized: is written to out[3]: v
}
kernel void unset_member(global int *a, global int *b, global Padded *out, int n) {
    Padded p;
    p.tag = 1;
    p.v = 0;
    if (ID < 4) out[ID] = p; // finds uninitialized: is written to out[0].value: p
}
kernel void padding(global int *a, global int *b, global Padded *out, int n) {
    local Padded shared[16];
    Padded p;
    p.tag = p.value = 1;
    p.v.x = p.v.y = p.v.z = 2;
    shared[LID] = p;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (ID < 4) out[ID] = shared[15 - LID];
}
KERNEL(triples_filled_in_parts) {
    local int3 shared[16];
    shared[LID].x = shared[LID].y = shared[LID].z = ID;
    barrier(CLK_LOCAL_MEM_FENCE);
    ((global int3 *)out)[ID] = shared[15 - LID];
}
KERNEL(filled_in_parts) {
    int4 v;
    for (int i = 0; i < 4; i++) v[i] = i;
    union { uint word; uchar bytes[4]; } u;
    for (int i = 0; i < 2; i++) u.bytes[i] = ID;
    uint bits;
    bits = (bits & ~0xf0u) | 0x30;
    vstore4(v + (int)(u.word << 16) + (int)(bits >> 4 & 15), ID, out);
}
KERNEL(unset_but_unused) {
    int x, table[8], set = sometimes(ID, &x) & 1;
    table[ID % 8] = x + 1;
    int copy = table[(ID + 1) % 8];
    out[ID] = set ? table[ID % 8] : select(copy, 0, n);
}

// Barriers

KERNEL(early_return) {
    if (ID >= 60) return;
    barrier(CLK_LOCAL_MEM_FENCE); // finds barrier-divergence: only 12 of the 16 work-items of a work-group reach this barrier
    barrier(CLK_LOCAL_MEM_FENCE);
}
KERNEL(barrier_in_each_arm) {
    if (LID < 4) {
        out[ID] = 1;
        barrier(CLK_LOCAL_MEM_FENCE); // finds barrier-divergence: only 4 of the 16
    } else {
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
}
KERNEL(uneven_loop) {
    for (int i = LID; i < 20; i += 16)
        barrier(CLK_LOCAL_MEM_FENCE); // finds barrier-divergence: only 4 of the 16
}
KERNEL(copy_by_one) {
    local int tile[16];
    if (LID == 0) {
        event_t copied = async_work_group_copy(tile, a, 16, 0); // finds barrier-divergence: reach this async_work_group_copy
        wait_group_events(1, &copied);
    }
}
KERNEL(copy_with_other_arguments) {
    local int tile[16];
    event_t copied = async_work_group_copy(tile, a + LID, 16, 0); // finds barrier-divergence: other arguments than in work-item (0, 0, 0)
    wait_group_events(1, &copied);
}
KERNEL(copy_without_wait) {
    local int tile[16];
    async_work_group_copy(tile, a, 16, 0); // finds barrier-divergence: without a wait_group_events
}
KERNEL(one_copy_without_wait) {
    local int first[16], second[16];
    event_t early = async_work_group_copy(first, a, 16, 0);
    async_work_group_copy(second, b, 16, 0); // finds barrier-divergence: without a wait_group_events
    wait_group_events(1, &early);
}
KERNEL(waits_for_different_events) {
    local int first[16], second[16];
    event_t events[2] = {async_work_group_copy(first, a, 16, 0), async_work_group_copy(second, b, 16, 0)};
    wait_group_events(1, events + LID % 2); // finds barrier-divergence: other arguments
}
KERNEL(whole_groups_differ) {
    if (get_group_id(0) == 1) return;
    for (int i = 0; i < get_group_id(0); i++) {
        if (LID == i) out[ID] = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

// Accesses and divisions

KERNEL(misaligned) {
    out[ID] = ((global int4 *)(a + 1))->x; // finds misaligned: at byte 4 of a, but its type needs a multiple of
    b[ID] = vload4(0, a + 1).x;
}
KERNEL(misaligned_in_a_later_round) {
    global char *at = (global char *)a;
    for (int i = 0; i < 3; i++, at += 6)
        out[ID] += *(global int *)at; // finds misaligned: at byte 6 of a
}
KERNEL(division) {
    out[ID] = 100 / (ID - 7); // finds division-by-zero: integer division by zero
    b[ID] = (ID ? 100 % ID : 0) + (int)(1 / (n - 64.0f) > 0);
}

#ifdef __CLSCOPE__
// Oclgrind cannot run these.
KERNEL(locked) {
    while (atomic_cmpxchg(out, 0, 1)) {}
    out[1]++;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(out, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
}
KERNEL(two_locks) {
    while (atomic_cmpxchg(out + ID / 32, 0, 1)) {}
    out[2]++; // finds race: on out[2]
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(out + ID / 32, 0);
}
KERNEL(two_local_locks) {
    local int locks[2], count;
    locks[LID % 2] = count = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    while (atomic_cmpxchg(locks + LID / 8, 0, 1)) {}
    count++; // finds race: on count
    mem_fence(CLK_LOCAL_MEM_FENCE);
    atomic_xchg(locks + LID / 8, 0);
}
KERNEL(a_lock_for_each_bin) {
    for (int i = 0; i < 8; i++) {
        int bin = (ID * 7 + i) % 40;
        while (atomic_cmpxchg(out + bin, 0, 1)) {}
        b[bin]++;
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        atomic_xchg(out + bin, 0);
    }
}
KERNEL(passed_along_a_chain_of_flags) {
    global atomic_int *ready = (global atomic_int *)out;
    if (ID == 63) b[0] = 5;
    else while (!atomic_load(ready + ID + 1)) {}
    if (ID == 0) a[0] = b[0];
    atomic_store(ready + ID, 1);
}
KERNEL(waits_for_the_wrong_flag) {
    global atomic_int *ready = (global atomic_int *)out;
    if (ID == 0) { b[0] = 5; atomic_store(ready, 1); } // finds race: on b[0]
    if (ID == 20) atomic_store(ready + 1, 1);
    if (ID == 63) { while (!atomic_load(ready + 1)) {} a[0] = b[0]; }
}
KERNEL(defined_bits_decide) {
    uint unset, word, all = -(n > 0);
    for (int i = 0; i < 4; i++) word = word * 256 + LID;
    union { int whole; short halves[2]; } u;
    u.halves[1] = LID + 1;
    out[ID] = word + bitselect(unset, 1u, all) + unset * (n < 0) + (ushort)rotate(u.whole, 16) + (u.whole < 0) + (u.whole != 0) + (u.whole >= 65536);
}
KERNEL(undefined_bits_decide) {
    union { int whole; short halves[2]; } u, v, w, x;
    u.halves[1] = v.halves[1] = w.halves[1] = x.halves[1] = LID;
    if (u.whole < 65537) a[ID] = 1; // finds uninitialized: decides a branch: u
    if (v.whole == 65536) a[ID] = 2; // finds uninitialized: decides a branch: v
    b[ID] = (ushort)(w.whole * 256); // finds uninitialized: is written to b[0]: w
    out[ID] = (ushort)rotate(x.whole, 15); // finds uninitialized: is written to out[0]: x
}
KERNEL(locked_but_some_skip_the_barrier) {
    while (atomic_cmpxchg(out, 0, 1)) {}
    atomic_xchg(out, 0);
    if (LID) barrier(CLK_LOCAL_MEM_FENCE); // finds barrier-divergence: only 15 of the 16
}
KERNEL(flag) {
    volatile global int *ready = out;
    if (ID == 63) { b[0] = 5; mem_fence(CLK_GLOBAL_MEM_FENCE); *ready = 1; }
    if (ID == 0) { while (!*ready) {} a[0] = b[0]; }
}
KERNEL(released) {
    if (ID == 63) { b[0] = 5; atomic_store_explicit((global atomic_int *)out, 1, memory_order_release); }
    if (ID == 0) { while (!atomic_load((global atomic_int *)out)) {} a[0] = b[0]; }
}
KERNEL(relaxed) {
    if (ID == 63) { b[0] = 5; atomic_store_explicit((global atomic_int *)out, 1, memory_order_relaxed); } // finds race: on b[0]
    if (ID == 0) { while (!atomic_load((global atomic_int *)out)) {} a[0] = b[0]; }
}
KERNEL(sub_groups) {
    local int near[16], far[16];
    near[LID] = ID;
    far[LID] = ID; // finds race: on far[
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    int leader;
    if (LID == 0) leader = 1;
    out[ID] = near[LID ^ 1] + far[LID ^ 8] + work_group_broadcast(leader, 0);
    if (LID & 1) sub_group_reduce_add(1); // finds barrier-divergence: only 2 of the 4 work-items of a sub-group
}
// The engine reports the accesses out of bounds, and nothing follows from them.
KERNEL(beyond) {
    int own[4], index = a[ID + 200];
    for (int i = 0; i < 4; i++) own[i + 1] = i;
    if (ID >= 56) out[index] = ID / index;
    b[ID] = own[ID % 4];
}
KERNEL(beyond_a_row) {
    local int tile[5][4];
    tile[LID / 4][LID % 4] = ID;
    if (LID % 4 == 3) tile[LID / 4][LID % 4 + 1] = 0;
}
KERNEL(early_return_leaves_the_tile_unset) {
    local int tile[16];
    if (ID >= 60) return;
    tile[LID] = 1;
    barrier(CLK_LOCAL_MEM_FENCE); // finds barrier-divergence: only 12
    out[ID] = tile[15 - LID];
}
KERNEL(copy_used_and_never_awaited) {
    local int tile[16];
    async_work_group_copy(tile, a, 16, 0); // finds barrier-divergence: without a wait_group_events
    out[ID] = tile[15 - LID];
}
KERNEL(unset_index_causes_no_race) {
    int index;
    out[index] = ID; // finds uninitialized: forms an address
}
// The test makes a and out images of 16 x 4 pixels for these, and leaves the first row of a unwritten.
#define PICTURE(name) kernel void name(read_only image2d_t a, global int *b, write_only image2d_t out, int n)
PICTURE(picture_race) {
    write_imagef(out, (int2)(LID, 1), (float4)(1, 2, 3, ID / 32)); // finds race: on pixel (0, 1, 0) of out
}
PICTURE(picture_unwritten) {
    const sampler_t smooth = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
    write_imagef(out, (int2)(LID, ID / 16), read_imagef(a, smooth, (float2)(LID, 3.5f - ID / 16))); // finds uninitialized: pixel (0, 0, 0) of a is read
}
PICTURE(picture_without_alpha) {
    float4 colour;
    colour.xyz = 1;
    write_imagef(out, (int2)(LID, ID / 16), colour); // finds uninitialized: is written to an image: colour
}
PICTURE(picture_of_red_alone) {
    float4 colour;
    colour.x = 1;
    write_imagef(out, (int2)(LID, ID / 16), colour);
}
PICTURE(picture_fine) {
    read_imagef(a, (int2)(0, 0));
    write_imagef(out, (int2)(LID, 0), read_imagef(a, (int2)(LID, 1 + ID / 32)));
}
// The test leaves the first half of b unwritten for these, makes a read-only and out write-only.
KERNEL(flagged_unwritten) {
    b[ID] = 1;
    out[ID] = b[ID] + b[128 + ID];
    out[ID] = b[64 + ID]; // finds uninitialized: b[64] is read at line +0, but neither the host nor a kernel has written it
}
KERNEL(flagged_unwritten_counter) {
    atomic_inc(b); // finds uninitialized: is updated by an atomic function
}
KERNEL(flagged_forbidden) {
    a[ID] = 1; // finds read-only: write to a[0]
    out[ID] += 1; // finds write-only: read of out[0]
}
#endif
