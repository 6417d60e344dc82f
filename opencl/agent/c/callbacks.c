// Some drivers hold the event's lock while they call back, and would hang if asked about it on that thread.
// So another thread asks, and the callback waits for it only a moment.
#include "callbacks.h"

#include <stdlib.h>
#include <time.h>

#include "commands.h"
#include "helper.h"
#include "standins.h"

enum {
    PATIENCE_MS = 50,
    // After so many timeouts in a row, the driver is taken to be such a one.
    MAX_TIMEOUTS = 3,
    // An idle collector ends, since a process lives as long as any of its threads.
    IDLE_MS = 500,
};

static struct collector {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t requested, collected;
    unsigned timeouts;
    bool running, stopped;
} collector = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static struct timespec deadline_in(long milliseconds) {
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    long nanoseconds = time.tv_nsec + milliseconds * 1000000;
    return (struct timespec){time.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
}

static bool wait_for_change(const struct timespec *deadline) { return pthread_cond_timedwait(&collector.changed, &collector.lock, deadline) == 0; }

static void *collect_on_request(void *unused) {
    pthread_mutex_lock(&collector.lock);
    for (;;) {
        struct timespec deadline = deadline_in(IDLE_MS);
        while (collector.collected == collector.requested && wait_for_change(&deadline)) continue;
        uint64_t request = collector.requested;
        if (request == collector.collected) break;
        pthread_mutex_unlock(&collector.lock);
        commands_collect();
        pthread_mutex_lock(&collector.lock);
        collector.collected = request;
        pthread_cond_broadcast(&collector.changed);
    }
    collector.running = false;
    pthread_mutex_unlock(&collector.lock);
    return unused;
}

// With the lock held, waits until all that was requested so far has been collected.
static bool caught_up_within(long milliseconds) {
    uint64_t request = collector.requested;
    struct timespec deadline = deadline_in(milliseconds);
    while (collector.collected < request && wait_for_change(&deadline)) continue;
    return collector.collected >= request;
}

static void request_collection(void) {
    pthread_mutex_lock(&collector.lock);
    if (!collector.stopped && (collector.running || (collector.running = helper_start(collect_on_request, NULL)))) {
        collector.requested++;
        pthread_cond_broadcast(&collector.changed);
        if (collector.timeouts < MAX_TIMEOUTS) collector.timeouts = caught_up_within(PATIENCE_MS) ? 0 : collector.timeouts + 1;
    }
    pthread_mutex_unlock(&collector.lock);
}

void callbacks_stop(void) {
    pthread_mutex_lock(&collector.lock);
    collector.stopped = true;
    caught_up_within(IDLE_MS);
    pthread_mutex_unlock(&collector.lock);
}

void callbacks_forget(void) { collector = (struct collector){.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER}; }

struct callback {
    void(CL_CALLBACK *notify)(cl_event, cl_int, void *);
    void *data;
};

static void CL_CALLBACK collect_then_notify(cl_event event, cl_int state, void *data) {
    struct callback callback = *(struct callback *)data;
    free(data);
    if (commands_any_pending()) request_collection();
    self.in_callback++;
    callback.notify(event, state, callback.data);
    self.in_callback--;
    standins_release(event);
}

int32_t callbacks_set(entry_point real, void *event, int32_t state, void *notify, void *data) {
    __typeof__(&clSetEventCallback) set = (void *)real;
    struct callback *callback = notify && state == CL_COMPLETE ? malloc(sizeof *callback) : NULL;
    if (!callback) return set(event, state, notify, data);
    *callback = (struct callback){notify, data};
    // The callback may ask about an event that the program has released.
    standins_retain(event);
    cl_int status = set(event, state, collect_then_notify, callback);
    if (status == CL_SUCCESS) return status;
    standins_release(event);
    free(callback);
    return status;
}
