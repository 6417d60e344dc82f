/* Named ranges on clscope's timeline. Copy this header into your project; there is nothing to link
 * (before glibc 2.34, add -ldl). Outside clscope the calls do nothing.
 *
 *     clscope_range_begin("frame");
 *     ...
 *     clscope_range_end();
 *
 * Ranges nest, and end on the thread that began them. In C++, clscope::Range ends one with its scope. */
#ifndef CLSCOPE_MARKERS_H
#define CLSCOPE_MARKERS_H

#include <dlfcn.h>
#include <string.h>

/* Looks up one of the agent's functions the first time; *cache then holds it, or its own address. */
static __inline__ void *clscope_agent_function(void **cache, const char *name) {
    void *function = __atomic_load_n(cache, __ATOMIC_RELAXED);
    if (!function) {
        function = dlsym(NULL, name);
        if (!function) {
            dlerror();
            function = (void *)cache;
        }
        __atomic_store_n(cache, function, __ATOMIC_RELAXED);
    }
    return function == (void *)cache ? NULL : function;
}

static __inline__ void clscope_range_begin(const char *name) {
    static void *cache;
    void *found = clscope_agent_function(&cache, "clscope_agent_range_begin");
    void (*begin)(const char *);
    memcpy((void *)&begin, (const void *)&found, sizeof begin);
    if (begin) begin(name);
}

static __inline__ void clscope_range_end(void) {
    static void *cache;
    void *found = clscope_agent_function(&cache, "clscope_agent_range_end");
    void (*end)(void);
    memcpy((void *)&end, (const void *)&found, sizeof end);
    if (end) end();
}

#ifdef __cplusplus
namespace clscope {
class Range {
public:
    explicit Range(const char *name) { clscope_range_begin(name); }
    ~Range() { clscope_range_end(); }
    Range(const Range &) = delete;
    Range &operator=(const Range &) = delete;
};
} // namespace clscope
#endif

#endif
