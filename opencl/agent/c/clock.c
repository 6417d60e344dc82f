// Each thread ties the counter to the system clock about once a millisecond and scales in between,
// so the stream holds plain nanoseconds and needs no calibration at the end of a run.
#include "clock.h"

#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    ANCHOR_TICKS = 1 << 21,
    // Reading both clocks takes under 100 ticks; far more means that the thread was interrupted.
    MAX_READ_TICKS = 400,
    ATTEMPTS = 4,
};

static uint64_t first_ticks, first_time;

uint64_t clock_system(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC_RAW, &time);
    return (uint64_t)time.tv_sec * 1000000000u + (uint64_t)time.tv_nsec;
}

// Returns the counter at the moment of *time, or 0 if no clean reading was had.
static uint64_t read_both(uint64_t *time) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        uint64_t before = clock_ticks();
        *time = clock_system();
        uint64_t taken = clock_ticks() - before;
        if (taken < MAX_READ_TICKS) return before + taken / 2;
    }
    return 0;
}

// The kernel picks the counter as its clock only if it runs evenly and agrees between cores.
static bool counter_is_trusted(void) {
    char name[8] = {0};
    int file = open("/sys/devices/system/clocksource/clocksource0/current_clocksource", O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    bool trusted = read(file, name, sizeof name - 1) > 0 && strcmp(name, "tsc\n") == 0;
    close(file);
    return trusted;
}

void clock_start(void) {
    if (counter_is_trusted()) STORE(first_ticks, read_both(&first_time));
}

uint64_t clock_anchor(void) {
    self.anchor_span = 0;
    uint64_t first = LOAD(first_ticks), time;
    if (!first) return clock_system();
    uint64_t ticks = read_both(&time);
    if (ticks > first + ANCHOR_TICKS) {
        self.anchor_ticks = ticks;
        self.anchor_time = time;
        self.tick_scale = (uint64_t)((double)(time - first_time) / (double)(ticks - first) * 0x1p32);
        self.anchor_span = ANCHOR_TICKS;
    }
    return time;
}
