// Times are collected by the program's own threads. A callback per command hangs some drivers and costs
// milliseconds on others, and a thread that polled would be too late for a program that waits and then dies.
#include "commands.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "callbacks.h"
#include "captures.h"
#include "control.h"
#include "objects.h"
#include "queues.h"
#include "standins.h"
#include "stream.h"

enum {
    MAX_BATCH = 64,
    // A program that never waits has its commands collected after this many enqueues.
    COLLECT_EVERY = 256,
    // How many unfinished commands a collection looks past, which bounds its cost.
    MAX_UNFINISHED_IN_ORDER = 32,
    MAX_UNFINISHED_OUT_OF_ORDER = 1024,
    NAP_US = 100,
    MAX_NAPS = 500,
};

// A command stays listed until its times are written, so a thread that has waited for it never relies on
// another thread to finish that work. Two threads may therefore both write them; readers take the first.
struct command {
    struct command *older, *newer;
    cl_event event;
    uint64_t number;
    uint64_t call_start, call_end;
    unsigned users; // threads that are asking the driver about it
    bool written;
};

static uint64_t last_number;
static bool exit_hooked;

uint64_t commands_next_number(void) { return __atomic_add_fetch(&last_number, 1, __ATOMIC_RELAXED); }

// Returns false if the command has not ended.
static bool write_times(struct queue *queue, struct command *command) {
    if (LOAD(command->written)) return true;
    cl_int state = CL_QUEUED;
    cl_int status = DRIVER(clGetEventInfo)(command->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    if (status == CL_SUCCESS && state > CL_COMPLETE) return false;
    if (status != CL_SUCCESS) state = CL_COMPLETE;
    if (state == CL_COMPLETE && !queue->out_of_order && command->call_start > LOAD(queue->ended_before)) STORE(queue->ended_before, command->call_start);

    cl_ulong stamps[4] = {0};
    __typeof__(&clGetEventProfilingInfo) get = DRIVER(clGetEventProfilingInfo);
    for (cl_uint i = 0; i < 4 && status == CL_SUCCESS && state == CL_COMPLETE; i++)
        status = get(command->event, CL_PROFILING_COMMAND_QUEUED + i, sizeof *stamps, &stamps[i], NULL);

    record_prepare();
    // Readers order records by time, and must meet the enqueue first.
    uint64_t time = clock_now();
    if (time <= command->call_end) time = command->call_end + 1;
    uint8_t *at = put_number(record_start(RECORD_TIMES, &time), command->number);
    at = put_status(put_status(at, state), status);
    for (int i = 0; i < 4; i++) at = put_number(at, stamps[i] - (i ? stamps[i - 1] : 0));
    record_commit(at, time);
    STORE(command->written, true);
    return true;
}

// Drops this thread's use, with the queue locked. Returns the event to release, if any.
static cl_event let_go(struct queue *queue, struct command *command) {
    if (--command->users || !LOAD(command->written)) return NULL;
    *(command->older ? &command->older->newer : &queue->oldest) = command->newer;
    *(command->newer ? &command->newer->older : &queue->newest) = command->older;
    command->newer = queue->spare;
    queue->spare = command;
    STORE(queue->pending, queue->pending - 1);
    return command->event;
}

// Returns when the oldest unfinished command was enqueued, or 0 if there is none.
static uint64_t collect_from_oldest(struct queue *queue) {
    size_t patience = queue->out_of_order ? MAX_UNFINISHED_OUT_OF_ORDER : MAX_UNFINISHED_IN_ORDER, count = 0;
    uint64_t unfinished = 0;
    struct command *batch[MAX_BATCH];
    do {
        cl_event finished[MAX_BATCH];
        size_t previous = count;
        pthread_mutex_lock(&queue->lock);
        struct command *next = previous ? batch[previous - 1]->newer : queue->oldest;
        for (size_t i = 0; i < previous; i++) finished[i] = let_go(queue, batch[i]);
        for (count = 0; patience && next && count < MAX_BATCH; next = next->newer) {
            next->users++;
            batch[count++] = next;
        }
        pthread_mutex_unlock(&queue->lock);

        for (size_t i = 0; i < count && patience; i++) {
            if (write_times(queue, batch[i])) continue;
            if (!unfinished) unfinished = batch[i]->call_end;
            patience--;
        }
        for (size_t i = 0; i < previous; i++)
            if (finished[i]) DRIVER(clReleaseEvent)(finished[i]);
    } while (count);
    return unfinished;
}

static void collect_newest(struct queue *queue) {
    pthread_mutex_lock(&queue->lock);
    struct command *newest = queue->newest;
    if (newest) newest->users++;
    pthread_mutex_unlock(&queue->lock);
    if (!newest) return;
    write_times(queue, newest);
    pthread_mutex_lock(&queue->lock);
    cl_event finished = let_go(queue, newest);
    pthread_mutex_unlock(&queue->lock);
    if (finished) DRIVER(clReleaseEvent)(finished);
}

// Rusticl can report a command as ended a moment before the earlier ones of its in-order queue.
// The program has then waited for those too, so they are given that moment.
static void collect_queue(struct queue *queue) {
    uint64_t unfinished = collect_from_oldest(queue);
    if (unfinished && !queue->out_of_order) collect_newest(queue);
    for (int naps = 0; unfinished && unfinished < LOAD(queue->ended_before) && !queue->out_of_order; naps++) {
        // A driver that really reorders such a queue holds the program up only once.
        if (naps == MAX_NAPS) queue->out_of_order = true;
        usleep(NAP_US);
        unfinished = collect_from_oldest(queue);
    }
}

bool commands_any_pending(void) {
    struct queue *queue = queues_first();
    while (queue && !LOAD(queue->pending)) queue = queue->next_of_all;
    return queue;
}

void commands_collect(void) {
    // The program's callback may run under the lock of an event, and has had its collection.
    if (self.in_callback) return;
    int saved_errno = errno;
    for (struct queue *queue = queues_first(); queue; queue = queue->next_of_all)
        if (LOAD(queue->pending)) collect_queue(queue);
    captures_collect();
    errno = saved_errno;
}

// exit() from a signal handler may have interrupted a call that holds a lock.
static void on_process_exit(void) {
    if (self.forwarding_to || control_has(NOT_STARTED)) return;
    callbacks_stop();
    commands_collect();
    objects_record_builds(NULL);
}

// Hooked after the driver has loaded, so that it runs before the driver's own clean-up.
void commands_hook_exit(void) {
    if (!LOAD(exit_hooked) && !__atomic_exchange_n(&exit_hooked, true, __ATOMIC_RELAXED)) atexit(on_process_exit);
}

void commands_track(void *handle, void *event, bool shared, uint64_t number, uint64_t call_start, uint64_t call_end) {
    if (!event || (shared && DRIVER(clRetainEvent)(event) != CL_SUCCESS)) return;
    commands_hook_exit();
    struct queue *queue = queues_get(handle);
    struct command *command = NULL;
    size_t pending = 0;
    if (queue) {
        pthread_mutex_lock(&queue->lock);
        if ((command = queue->spare)) queue->spare = command->newer;
        if (command || (command = malloc(sizeof *command))) {
            *command = (struct command){.older = queue->newest, .event = event, .number = number, .call_start = call_start, .call_end = call_end};
            *(queue->newest ? &queue->newest->newer : &queue->oldest) = command;
            queue->newest = command;
            STORE(queue->pending, pending = queue->pending + 1);
        }
        pthread_mutex_unlock(&queue->lock);
    }
    if (!command) {
        DRIVER(clReleaseEvent)(event);
    } else if (pending % COLLECT_EVERY == 0 && !self.in_callback) {
        collect_from_oldest(queue);
    }
}

void *commands_queue_of(void *event) {
    cl_command_queue handle = NULL;
    if (event) DRIVER(clGetEventInfo)(event, CL_EVENT_COMMAND_QUEUE, sizeof handle, &handle, NULL);
    return handle;
}

// The parent writes the times of what it enqueued.
void commands_forget(void) {
    for (struct queue *queue = queues_first(); queue; queue = queue->next_of_all) {
        pthread_mutex_init(&queue->lock, NULL);
        queue->oldest = queue->newest = queue->spare = NULL;
        queue->pending = 0;
    }
}

static bool holds(cl_event event) {
    bool held = false;
    for (struct queue *queue = queues_first(); queue && !held; queue = queue->next_of_all) {
        pthread_mutex_lock(&queue->lock);
        for (struct command *command = queue->newest; command && !held; command = command->older) held = command->event == event;
        pthread_mutex_unlock(&queue->lock);
    }
    return held;
}

int32_t commands_get_event_info(entry_point real, void *event, uint32_t query, size_t room, void *value, size_t *size) {
    cl_int status = ((__typeof__(&clGetEventInfo))real)(event, query, room, value, size);
    if (status == CL_SUCCESS && value && query == CL_EVENT_REFERENCE_COUNT && holds(event)) --*(cl_uint *)value;
    if (unlikely(LOAD(standins_count)) && status == CL_SUCCESS && value) standins_correct_info(event, query, value);
    return status;
}
