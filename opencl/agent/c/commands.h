// Device times. The agent holds an event for each command until it has written that command's times.
#pragma once

#include <stdlib.h>

#include "binding.h"
#include "memory.h"

uint64_t commands_next_number(void);
// commands_track takes over `event`, or retains it if the program has it too.
void commands_track(void *queue, void *event, bool shared, uint64_t number, uint64_t call_start, uint64_t call_end);
// commands_collect writes the times of all commands that have ended. It runs wherever the program learns of an
// end, so that nothing it has waited for is lost however it dies, and before it can see that we hold a reference.
void commands_collect(void);
bool commands_any_pending(void);
void commands_hook_exit(void);
void *commands_queue_of(void *event);
void commands_forget(void);

int32_t commands_get_event_info(entry_point real, void *event, uint32_t query, size_t room, void *value, size_t *size);

// A wait list is recorded after the call, which overwrites part of it if the program's event lies in it.
// commands_save_wait_list then returns a copy, to be freed, and otherwise NULL.
static inline void *commands_save_wait_list(const void *event, const void *wait_list, uint32_t waits) {
    size_t size = smaller(waits * sizeof(void *), MAX_DATA);
    void *copy = unlikely(wait_list && (uintptr_t)event - (uintptr_t)wait_list < size) ? calloc(1, size) : NULL;
    if (copy) read_safely(copy, wait_list, size);
    return copy;
}

static inline void commands_collect_before_query(uint32_t query) {
    if (query == CL_QUEUE_REFERENCE_COUNT || query == CL_CONTEXT_REFERENCE_COUNT || query == CL_MEM_REFERENCE_COUNT ||
        query == CL_KERNEL_REFERENCE_COUNT || query == CL_PROGRAM_REFERENCE_COUNT || query == CL_SAMPLER_REFERENCE_COUNT ||
        query == CL_EVENT_REFERENCE_COUNT || query == CL_DEVICE_REFERENCE_COUNT)
        commands_collect();
}
