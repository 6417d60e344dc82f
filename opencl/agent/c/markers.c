// The other half of include/clscope_markers.h.
#include "call.h"

enum { MAX_DEPTH = 64 };

// Bit n tells whether the range at depth n was recorded, so that a pause cannot unbalance the ends.
static __thread uint64_t recorded;
static __thread unsigned depth;

EXPORT void clscope_agent_range_begin(const char *name) {
    if (depth++ >= MAX_DEPTH) return;
    recorded <<= 1;
    if (call_kind(FUNCTION_LIMIT, false) != RECORD_ENTER) return;
    recorded |= 1;
    uint64_t time;
    uint8_t *at = record_start_now(RECORD_RANGE_BEGIN, &time);
    record_commit(put_string(at, name ? name : ""), time);
}

EXPORT void clscope_agent_range_end(void) {
    if (!depth) return;
    if (--depth >= MAX_DEPTH) return;
    if (recorded & 1 && !control_has(NOT_STARTED | STOPPED)) {
        uint64_t time;
        uint8_t *at = record_start_now(RECORD_RANGE_END, &time);
        record_commit(at, time);
    }
    recorded >>= 1;
}
