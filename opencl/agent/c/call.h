// The steps that every generated wrapper takes around the real function.
#pragma once

#include "control.h"
#include "memory.h"
#include "sites.h"

// A function on which a debugger stops: it keeps its name and the platform's way of passing arguments.
#define STOP_POINT __attribute__((noinline, used))

struct call {
    entry_point outer_to; // what the thread was forwarding before, if this call comes from a callback
    uint32_t outer;
    uint8_t kind; // of the entry record; 0 if the call is not recorded
    uint64_t time;
};

uint8_t call_kind(uint32_t function, bool shapes_objects);
void call_failed(uint32_t function, int32_t status);

// One call can meet the agent twice, as a preloaded symbol and again as the loader's layer. Only the first
// meeting counts. The second is known by being the same function on another route.
static inline bool call_is_forwarded(uint32_t function, entry_point real) {
    return self.forwarding == function && self.forwarding_to && self.forwarding_to != real;
}

static inline void call_open(struct call *call, uint32_t function, entry_point real, bool shapes_objects) {
    call->outer = self.forwarding;
    call->outer_to = self.forwarding_to;
    self.forwarding = function;
    self.forwarding_to = real;
    call->kind = likely(!LOAD(control_state)) ? RECORD_ENTER : call_kind(function, shapes_objects);
}

static inline void call_close(const struct call *call) {
    self.forwarding = call->outer;
    self.forwarding_to = call->outer_to;
}

static inline uint8_t *call_enter(struct call *call, uint32_t function) {
    if (unlikely(control_has(CALL_SITES)) && call->kind == RECORD_ENTER) sites_record();
    uint8_t *at = record_start_now(call->kind, &call->time);
    *at = (uint8_t)function;
    return at + 1;
}

// call_enter_late records the entry of a call that began at call->time.
static inline uint8_t *call_enter_late(struct call *call, uint32_t function) {
    record_prepare();
    uint8_t *at = record_start(call->kind, &call->time);
    *at = (uint8_t)function;
    return at + 1;
}

static inline uint8_t *call_leave(struct call *call, int32_t status) {
    call->time = clock_now();
    record_prepare();
    return put_status(record_start(RECORD_LEAVE, &call->time), status);
}
