// How calls reach the agent, and how the agent reaches the real functions.
#pragma once

#include "thread.h"

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

// A function has a few thunks, each tied to one real entry point: that of a loader, or of one platform.
struct function {
    const char *name;
    entry_point thunks[ROUTES];
};

extern const struct function functions[FUNCTION_LIMIT];
extern entry_point routes[FUNCTION_LIMIT][ROUTES];
// What the preloaded symbols forward to, once known.
extern entry_point next_symbols[FUNCTION_LIMIT];

entry_point binding_find_next(uint32_t function);
// binding_require_next ends the program as the dynamic linker would if no library has the function.
entry_point binding_require_next(uint32_t function);
// binding_wrap returns a thunk in place of the function of that name, if the agent knows it.
void *binding_wrap(const char *name, void *real);
entry_point binding_driver(uint32_t function);
bool binding_is_agent(const void *address);

static inline entry_point binding_next(uint32_t function) {
    entry_point next = LOAD(next_symbols[function]);
    return likely(next) ? next : binding_require_next(function);
}

// DRIVER(clFoo)(...) makes a call of the agent's own, which is never recorded.
#define DRIVER(name) ((__typeof__(&(name)))binding_driver(FUNCTION_##name))
