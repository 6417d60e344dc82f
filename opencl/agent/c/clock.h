// Nanoseconds of CLOCK_MONOTONIC_RAW, at the price of reading the processor's counter.
#pragma once

#include "thread.h"

void clock_start(void);
uint64_t clock_system(void);
uint64_t clock_anchor(void);

static inline uint64_t clock_ticks(void) {
#if defined(__x86_64__) || defined(__i386__)
    return __builtin_ia32_rdtsc();
#else
    return 0;
#endif
}

static inline uint64_t clock_now(void) {
    uint64_t elapsed = clock_ticks() - self.anchor_ticks;
    if (unlikely(elapsed >= self.anchor_span)) return clock_anchor();
    return self.anchor_time + (elapsed * self.tick_scale >> 32);
}
