// Runs of identical clGetEventInfo polls. After the first, they only count up in the chunk's header.
#pragma once

#include "call.h"
#include "commands.h"
#include "standins.h"

static inline bool polls_is_poll(uint32_t query, size_t room, const void *value) {
    return query == CL_EVENT_COMMAND_EXECUTION_STATUS && room >= sizeof(cl_int) && value;
}

// polls_repeat makes the call if it repeats the thread's last one, and returns whether it did.
// If the answer differs, call->kind stays set and the wrapper records the call, which began at call->time.
static inline bool polls_repeat(struct call *call, entry_point real, void *event, size_t room, void *value, size_t *size, int32_t *status) {
    const uint8_t *end = self.at;
    if (call->kind != RECORD_ENTER || self.poll.end != end || self.poll.event != event || self.limit - end < RECORD_ROOM || unlikely(LOAD(standins_count)))
        return false;
    struct chunk_header *chunk = self.chunk;
    if (!self.polling) {
        self.polling = true;
        chunk->polls = chunk->polls_total = chunk->poll_entered = 0;
        STORE(chunk->polls_at, chunk->committed);
    }
    chunk->poll_entered = call->time = clock_now();
    *status = ((__typeof__(&clGetEventInfo))real)(event, CL_EVENT_COMMAND_EXECUTION_STATUS, room, value, size);
    if (!self.polling || self.at != end) return true; // a callback has written records meanwhile
    if (*status == CL_SUCCESS && *(cl_int *)value == self.poll.answer) {
        uint64_t now = clock_now();
        chunk->polls_end = now;
        chunk->polls_total += now > call->time ? now - call->time : 0;
        chunk->polls++;
        call->kind = 0;
    }
    STORE(chunk->poll_entered, 0);
    return true;
}

// polls_note follows each poll that was not merely counted.
static inline void polls_note(const struct call *call, void *event, const void *value) {
    cl_int answer = *(const cl_int *)value;
    if (call->kind == RECORD_ENTER) self.poll = (struct poll){self.at, event, answer};
    if (answer <= CL_COMPLETE) commands_collect();
}
