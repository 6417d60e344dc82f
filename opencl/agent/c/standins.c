#include "standins.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 1021 };

struct standin {
    struct standin *next;
    cl_event event, kernel;
    cl_command_type type;
    int references; // the program's
};

size_t standins_count;
static struct standin *buckets[BUCKETS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

// With the lock held, returns the link to the event's entry, or to the end of its bucket.
static struct standin **link_to(cl_event event) {
    struct standin **link = &buckets[(uintptr_t)event % BUCKETS];
    while (*link && (*link)->event != event) link = &(*link)->next;
    return link;
}

void standins_add(cl_event standin, cl_event kernel, cl_command_type type) {
    struct standin *entry = malloc(sizeof *entry);
    if (!entry) return;
    *entry = (struct standin){NULL, standin, kernel, type, 1};
    pthread_mutex_lock(&lock);
    *link_to(standin) = entry;
    STORE(standins_count, standins_count + 1);
    pthread_mutex_unlock(&lock);
}

static bool look_up(cl_event event, struct standin *copy) {
    pthread_mutex_lock(&lock);
    const struct standin *entry = *link_to(event);
    if (entry) *copy = *entry;
    pthread_mutex_unlock(&lock);
    return entry;
}

void *standins_kernel_event(void *event, void *absent) {
    struct standin entry;
    if (!look_up(event, &entry)) return event;
    return entry.kernel ? entry.kernel : absent;
}

// The kernel counts as running until the copies have ended, and its failure is the one to report.
static cl_int corrected_state(cl_event kernel, cl_int own) {
    cl_int state = own;
    DRIVER(clGetEventInfo)(kernel, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    if (own > CL_COMPLETE) return state > CL_COMPLETE ? state : CL_RUNNING;
    return state < CL_COMPLETE ? state : own;
}

void standins_correct_info(cl_event event, cl_event_info query, void *value) {
    struct standin entry;
    if (!look_up(event, &entry)) return;
    if (query == CL_EVENT_COMMAND_TYPE) *(cl_command_type *)value = entry.type;
    if (query == CL_EVENT_REFERENCE_COUNT) *(cl_uint *)value = (cl_uint)entry.references;
    if (query == CL_EVENT_COMMAND_EXECUTION_STATUS && entry.kernel) *(cl_int *)value = corrected_state(entry.kernel, *(cl_int *)value);
}

void standins_count_reference(cl_event event, int change) {
    pthread_mutex_lock(&lock);
    struct standin **link = link_to(event), *entry = *link;
    bool ended = entry && (entry->references += change) == 0;
    if (ended) {
        *link = entry->next;
        STORE(standins_count, standins_count - 1);
    }
    pthread_mutex_unlock(&lock);
    if (!ended) return;
    if (entry->kernel) DRIVER(clReleaseEvent)(entry->kernel);
    free(entry);
}

void standins_forget(void) {
    pthread_mutex_init(&lock, NULL);
    if (standins_count) memset(buckets, 0, sizeof buckets);
    standins_count = 0;
}
