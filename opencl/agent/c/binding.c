// The agent is both preloaded and named as a layer, because the loader that a program will use is not known
// beforehand. Preloading catches linked calls and, through dlsym, loaders that are opened at run time.
// The layer catches what bypasses both, such as a library that is opened with RTLD_DEEPBIND.
#include "binding.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <unistd.h>

#include "stream.h"

#if defined(__x86_64__)
#define DLSYM_VERSION "GLIBC_2.2.5"
#elif defined(__i386__)
#define DLSYM_VERSION "GLIBC_2.0"
#else
#define DLSYM_VERSION "GLIBC_2.17"
#endif

enum { LAYER_API_VERSION = 0x4240, LAYER_NAME = 0x4241, LAYER_API_VERSION_100 = 100, MAX_LOADERS = ROUTES };

typedef void *(*dlsym_function)(void *, const char *);

entry_point routes[FUNCTION_LIMIT][ROUTES];
entry_point next_symbols[FUNCTION_LIMIT];
static entry_point below_layer[DISPATCH_ENTRIES];

// The linker defines this at the start of the library, whose code lies between there and its variables.
extern const char agent_start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));

bool binding_is_agent(const void *address) {
    return (uintptr_t)address >= (uintptr_t)agent_start && (uintptr_t)address < (uintptr_t)routes;
}

static dlsym_function real_dlsym(void) {
    static dlsym_function real;
    if (!LOAD(real)) STORE(real, (dlsym_function)dlvsym(RTLD_NEXT, "dlsym", DLSYM_VERSION));
    return real;
}

// Keeps the library at that address loaded, since the agent holds pointers into it.
static void pin(const void *address) {
    Dl_info library;
    if (dladdr(address, &library) && !dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE)) dlerror();
}

struct nth_library {
    int remaining;
    char path[4096];
};

static int copy_nth_path(struct dl_phdr_info *library, size_t size, void *data) {
    (void)size;
    struct nth_library *nth = data;
    if (nth->remaining-- > 0) return 0;
    snprintf(nth->path, sizeof nth->path, "%s", library->dlpi_name);
    return 1;
}

static void *symbol_in(const char *library, const char *name) {
    void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle) return NULL;
    void *symbol = real_dlsym()(handle, name);
    dlclose(handle);
    return binding_is_agent(symbol) ? NULL : symbol;
}

// A plug-in that was opened with RTLD_LOCAL, as Python's are, has its loader outside the global scope.
// Libraries are named one at a time because dlopen inside dl_iterate_phdr can deadlock.
static void *symbol_in_any_library(const char *name) {
    for (int n = 1;; n++) {
        struct nth_library nth = {.remaining = n};
        if (!dl_iterate_phdr(copy_nth_path, &nth)) return NULL;
        void *symbol = symbol_in(nth.path, name);
        if (symbol) return symbol;
    }
}

entry_point binding_find_next(uint32_t function) {
    if (LOAD(next_symbols[function])) return next_symbols[function];
    int saved_errno = errno;
    void *symbol = real_dlsym()(RTLD_NEXT, functions[function].name);
    if (!symbol) symbol = symbol_in_any_library(functions[function].name);
    dlerror();
    if (symbol) pin(symbol);
    STORE(next_symbols[function], (entry_point)symbol);
    errno = saved_errno;
    return (entry_point)symbol;
}

entry_point binding_require_next(uint32_t function) {
    entry_point next = binding_find_next(function);
    if (next) return next;
    dprintf(STDERR_FILENO, "%s: symbol lookup error: undefined symbol: %s\n", program_invocation_name, functions[function].name);
    _exit(127);
}

static cl_int missing(void) { return CL_INVALID_OPERATION; }

entry_point binding_driver(uint32_t function) {
    entry_point driver = LOAD(below_layer[function]);
    if (!driver) driver = binding_find_next(function);
    return driver ? driver : (entry_point)missing;
}

static entry_point route_to(uint32_t function, entry_point real) {
    if (!real || !functions[function].name || binding_is_agent((void *)real)) return real;
    for (int route = 0; route < ROUTES; route++) {
        entry_point held = NULL;
        if (__atomic_compare_exchange_n(&routes[function][route], &held, real, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
            pin((void *)real);
            held = real;
        }
        if (held == real) return functions[function].thunks[route];
    }
    stream_flag(FLAG_OUT_OF_ROUTES);
    return real;
}

static uint32_t function_named(const char *name) {
    uint32_t function = 0;
    while (function < FUNCTION_LIMIT && !(functions[function].name && strcmp(functions[function].name, name) == 0)) function++;
    return function;
}

void *binding_wrap(const char *name, void *real) {
    uint32_t function = real ? function_named(name) : FUNCTION_LIMIT;
    return function < FUNCTION_LIMIT ? (void *)route_to(function, (entry_point)real) : real;
}

// A loader asks its drivers for functions that have the same names as its own.
static bool asked_by_loader(const Dl_info *caller, void *handle) {
    if (self.forwarding_to || !real_dlsym()(handle, "clGetPlatformIDs")) return true;
    Dl_info definer;
    void *own = caller->dli_fname ? symbol_in(caller->dli_fname, "clGetPlatformIDs") : NULL;
    return own && dladdr(own, &definer) && definer.dli_fbase == caller->dli_fbase;
}

// The look-up that decides comes last, so that dlerror tells of that one.
static __attribute__((noinline)) void *look_up_function(void *handle, const char *name, const void *return_address) {
    Dl_info caller = {0};
    dladdr(return_address, &caller);
    bool wrap = !asked_by_loader(&caller, handle);
    void *symbol = real_dlsym()(handle, name);
    // Our own symbols must not make a program believe that a loader is there. The default scope also has the
    // caller's own libraries.
    if (!symbol || (binding_is_agent(symbol) && function_named(name) < FUNCTION_LIMIT)) {
        void *nearby = handle == RTLD_DEFAULT && caller.dli_fname ? symbol_in(caller.dli_fname, name) : NULL;
        symbol = nearby ? nearby : real_dlsym()(symbol ? RTLD_NEXT : handle, name);
    }
    void *volatile found = symbol; // RTLD_NEXT above must not become a tail call
    return wrap ? binding_wrap(name, found) : found;
}

// The real dlsym takes its caller from the return address, so the last line must stay a tail call (-O2).
// Sanitizers come here before they can intercept anything, so that path calls no string function.
EXPORT void *dlsym(void *handle, const char *name) {
    if (handle != RTLD_NEXT && name[0] == 'c' && name[1] == 'l' && name[2] >= 'A' && name[2] <= 'Z')
        return look_up_function(handle, name, __builtin_return_address(0));
    return real_dlsym()(handle, name);
}

EXPORT cl_int clGetLayerInfo(cl_uint query, size_t room, void *value, size_t *size) {
    static const cl_uint version = LAYER_API_VERSION_100;
    static const char name[] = "clscope";
    size_t needed = query == LAYER_NAME ? sizeof name : sizeof version;
    if ((query != LAYER_API_VERSION && query != LAYER_NAME) || (value && room < needed)) return CL_INVALID_VALUE;
    if (value) memcpy(value, query == LAYER_NAME ? (const void *)name : &version, needed);
    if (size) *size = needed;
    return CL_SUCCESS;
}

// A loader fills the entries that a layer leaves out, such as those newer than our table, from the layer below.
EXPORT cl_int clInitLayer(cl_uint entries, const entry_point *below, cl_uint *own_entries, const entry_point **own) {
    static entry_point tables[MAX_LOADERS][DISPATCH_ENTRIES];
    static unsigned loaders;
    unsigned loader = __atomic_fetch_add(&loaders, 1, __ATOMIC_RELAXED);
    if (!below || !own_entries || !own || loader >= MAX_LOADERS) return CL_INVALID_VALUE;
    if (entries > DISPATCH_ENTRIES) entries = DISPATCH_ENTRIES;
    for (uint32_t function = 0; function < entries; function++) {
        tables[loader][function] = route_to(function, below[function]);
        if (!binding_is_agent((void *)below[function])) STORE(below_layer[function], below[function]);
    }
    *own_entries = entries;
    *own = tables[loader];
    return CL_SUCCESS;
}
