// Whether to record, and the socket on which the run's owner says so.
#pragma once

#include "thread.h"

// Reasons to leave the fast path. With none of them set, every call is recorded.
enum {
    NOT_STARTED = 1 << 0,
    STOPPED = 1 << 1,
    PAUSED = 1 << 2,
    SELECTIVE = 1 << 3, // only some functions, or only for some time
    CALL_SITES = 1 << 4,
};

extern uint32_t control_state;

static inline bool control_has(uint32_t reasons) { return LOAD(control_state) & reasons; }
static inline void control_set(uint32_t reasons) { __atomic_fetch_or(&control_state, reasons, __ATOMIC_RELEASE); }
static inline void control_clear(uint32_t reasons) { __atomic_fetch_and(&control_state, ~reasons, __ATOMIC_RELEASE); }

// control_start opens the stream and connects to the owner, once in each process.
void control_start(void);
// control_lists tells whether a call made now is one that the user asked for. FUNCTION_LIMIT stands for a marker.
bool control_lists(uint32_t function);
void control_report_stop(int error);
const char *control_session(void);
