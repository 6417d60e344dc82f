// The event of a captured kernel ends before the copies that follow it, and the program's next command would race
// with those. So the program gets the event of the last copy, which answers for the kernel's.
#pragma once

#include "binding.h"

extern size_t standins_count;

// standins_add takes over the kernel's event, which is NULL where the device does not run it.
void standins_add(cl_event standin, cl_event kernel, cl_command_type type);
// standins_kernel_event returns any other event as it is, and `absent` for a stand-in with no kernel.
void *standins_kernel_event(void *event, void *absent);
void standins_correct_info(cl_event event, cl_event_info query, void *value);
void standins_count_reference(cl_event event, int change);
void standins_forget(void);

static inline void standins_retain(cl_event event) {
    if (unlikely(LOAD(standins_count))) standins_count_reference(event, 1);
}

static inline void standins_release(cl_event event) {
    if (unlikely(LOAD(standins_count))) standins_count_reference(event, -1);
}
