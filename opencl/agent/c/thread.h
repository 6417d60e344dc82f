// What the agent keeps for each thread of the program.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "format.h"

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define EXPORT __attribute__((visibility("default")))
#define LOAD(variable) __atomic_load_n(&(variable), __ATOMIC_ACQUIRE)
#define STORE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_RELEASE)

typedef void (*entry_point)(void);

// The last poll that was written as a whole call.
struct poll {
    const uint8_t *end; // of its record; a run can grow only while nothing else follows
    void *event;
    int32_t answer;
};

struct thread {
    uint8_t *at, *limit; // the free part of the chunk
    struct chunk_header *chunk;
    uint64_t last_time; // of the last record; times are stored as differences
    uint64_t anchor_ticks, anchor_time, anchor_span, tick_scale;
    entry_point forwarding_to; // the real function of the innermost call in flight
    uint32_t forwarding;       // its number
    uint32_t number;           // in the stream, from 1; 0 before the first chunk
    unsigned in_callback;      // depth of the program's event callbacks
    bool polling;              // the chunk's header holds an unfinished run
    struct poll poll;
};

// The initial-exec model makes access one load, where the default would call into the dynamic linker.
extern __thread struct thread self __attribute__((tls_model("initial-exec")));
