#include "captures.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "aside.h"
#include "commands.h"
#include "held.h"
#include "helper.h"
#include "standins.h"
#include "stream.h"

enum {
    // How many unfinished chains a collection looks past, which bounds its cost.
    MAX_UNFINISHED = 16,
    // At exit, a chain may wait for an event that is never set.
    EXIT_PATIENCE_NAPS = 2000,
    NAP_US = 1000,
    SHED_NAP_US = 2000,
};

struct outcome {
    int32_t status, error, copy_status, thread;
};

struct freed_block {
    struct freed_block *next;
    cl_context context;
    void *block;
};

// A thread takes a capture off the list while it asks the driver about it.
static struct pending {
    pthread_mutex_t lock;
    struct capture *oldest, *newest;
    size_t count, ended; // count includes those that are off the list, or still being planned
    struct freed_block *freed;
    bool exiting;
} pending = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void put(struct capture *capture, bool as_oldest) {
    pthread_mutex_lock(&pending.lock);
    capture->next = as_oldest ? pending.oldest : NULL;
    *(as_oldest || !pending.oldest ? &pending.oldest : &pending.newest->next) = capture;
    if (!capture->next) pending.newest = capture;
    pthread_mutex_unlock(&pending.lock);
}

static struct capture *take_oldest(void) {
    pthread_mutex_lock(&pending.lock);
    struct capture *capture = pending.oldest;
    if (capture) pending.oldest = capture->next;
    pthread_mutex_unlock(&pending.lock);
    return capture;
}

static void count_up(void) {
    pthread_mutex_lock(&pending.lock);
    STORE(pending.count, pending.count + 1);
    pthread_mutex_unlock(&pending.lock);
}

static void count_down(void) {
    pthread_mutex_lock(&pending.lock);
    STORE(pending.ended, pending.ended + 1);
    STORE(pending.count, pending.count - 1);
    struct freed_block *freed = pending.count ? NULL : pending.freed;
    if (freed) pending.freed = NULL;
    pthread_mutex_unlock(&pending.lock);
    for (struct freed_block *next; freed; freed = next) {
        next = freed->next;
        DRIVER(clSVMFree)(freed->context, freed->block);
        DRIVER(clReleaseContext)(freed->context);
        free(freed);
    }
}

void captures_drop(struct capture *capture) {
    if (__atomic_sub_fetch(&capture->users, 1, __ATOMIC_ACQ_REL)) return;
    chain_release(capture->events, capture->length);
    munmap(capture->file, capture->file_size);
    free(capture);
    count_down();
}

void captures_free_svm(entry_point real, void *context, void *block) {
    captures_collect();
    struct freed_block *freed = LOAD(pending.count) && block ? malloc(sizeof *freed) : NULL;
    bool retained = freed && DRIVER(clRetainContext)(context) == CL_SUCCESS;
    pthread_mutex_lock(&pending.lock);
    bool put_off = retained && pending.count;
    if (put_off) {
        *freed = (struct freed_block){pending.freed, context, block};
        pending.freed = freed;
    }
    pthread_mutex_unlock(&pending.lock);
    if (put_off) return;
    ((__typeof__(&clSVMFree))real)(context, block);
    if (retained) DRIVER(clReleaseContext)(context);
    free(freed);
}

static void CL_CALLBACK free_blocks(cl_command_queue queue, cl_uint count, void *blocks[], void *context) {
    (void)queue;
    self.in_callback++;
    for (cl_uint i = 0; i < count; i++) captures_free_svm(binding_driver(FUNCTION_clSVMFree), context, blocks[i]);
    self.in_callback--;
}

int32_t captures_enqueue_free_svm(entry_point real, void *queue, uint32_t count, void *blocks, void *notify, void *data, uint32_t waits, void *wait_list, void *event) {
    if (!notify && LOAD(pending.count) && DRIVER(clGetCommandQueueInfo)(queue, CL_QUEUE_CONTEXT, sizeof data, &data, NULL) == CL_SUCCESS) notify = free_blocks;
    return ((__typeof__(&clEnqueueSVMFree))real)(queue, count, blocks, notify, data, waits, wait_list, event);
}

static bool end_if_over(struct capture *capture) {
    cl_event last = capture->events[capture->length - 1];
    cl_int state = CL_QUEUED;
    DRIVER(clGetEventInfo)(last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    if (state > CL_COMPLETE) return false;
    uint32_t *mark = (uint32_t *)(capture->file + OUTPUTS_MARK_AT);
    if (!LOAD(*mark)) STORE(*mark, MARK_FAILED);
    // The driver may still be passing a failure along the chain.
    if (state < CL_COMPLETE) capture->length = 0;
    captures_drop(capture);
    return true;
}

// The program's callback may run under the lock of an event.
void captures_collect(void) {
    if (likely(!LOAD(pending.count)) || self.in_callback) return;
    struct capture *unfinished[MAX_UNFINISHED];
    size_t count = 0;
    for (struct capture *capture; count < MAX_UNFINISHED && (capture = take_oldest());)
        if (!end_if_over(capture)) unfinished[count++] = capture;
    while (count) put(unfinished[--count], true);
}

static void flush_all(void) {
    for (size_t left = LOAD(pending.count); left; left--) {
        struct capture *capture = take_oldest();
        if (!capture) break;
        DRIVER(clFlush)(commands_queue_of(capture->events[0]));
        put(capture, false);
    }
}

// Other threads may go on dispatching, so only as many are waited for as there are now.
static void wait_at_exit(void *unused) {
    (void)unused;
    STORE(pending.exiting, true);
    // exit() from a signal handler may have interrupted a call that holds a lock.
    if (self.forwarding_to || self.in_callback) return;
    flush_all();
    size_t enough = LOAD(pending.ended) + LOAD(pending.count);
    for (int naps = 0; naps < EXIT_PATIENCE_NAPS; naps++) {
        size_t ended = LOAD(pending.ended);
        captures_collect();
        if (LOAD(pending.ended) >= enough || !LOAD(pending.count)) break;
        usleep(NAP_US);
        if (LOAD(pending.ended) != ended) naps = 0;
    }
}

int at_thread_exit(void (*run)(void *), void *data, void *library) __asm__("__cxa_thread_atexit_impl");

// Drivers compile when a kernel starts, with objects that exit handlers destroy. Only a thread's destructors come before all those.
void captures_hook_exit(void) { at_thread_exit(wait_at_exit, NULL, &pending); }

void captures_forget(void) {
    pending = (struct pending){.lock = PTHREAD_MUTEX_INITIALIZER};
    held_forget();
    standins_forget();
}

// Returns NULL with errno set, or a capture whose file is mapped.
static struct capture *receive_plan(int conversation, const struct order *order) {
    char path[PATH_MAX] = "";
    size_t copies = order->count * sizeof(struct copy);
    errno = order->words[3] >= sizeof path ? ENAMETOOLONG : ENOMEM;
    struct capture *capture = order->words[3] < sizeof path && order->words[2] <= SIZE_MAX / 2 ? malloc(sizeof *capture + copies + chain_room(order->count) * sizeof(cl_event)) : NULL;
    if (!capture) return NULL;
    *capture = (struct capture){.id = (uint32_t)order->words[0], .flags = (uint32_t)order->words[1], .file_size = (size_t)order->words[2], .count = order->count, .users = 1};
    capture->events = (cl_event *)(capture->copies + capture->count);
    bool received = tell_receive(conversation, capture->copies, copies) && tell_receive(conversation, path, (size_t)order->words[3]);
    int file = received ? open(path, O_RDWR | O_CLOEXEC) : -1;
    capture->file = file >= 0 ? map_new_space(file, 0, capture->file_size, !(capture->flags & PLAN_SHED)) : NULL;
    int error = errno;
    if (file >= 0) close(file);
    if (!capture->file) {
        free(capture);
        errno = error;
        return NULL;
    }
    return capture;
}

static cl_int enqueue_kernel(const struct launch *l, cl_uint waits, const cl_event *wait_list, cl_event *event) {
    if (l->task) return ((cl_int(*)(cl_command_queue, cl_kernel, cl_uint, const cl_event *, cl_event *))l->real)(l->queue, l->kernel, waits, wait_list, event);
    return ((__typeof__(&clEnqueueNDRangeKernel))l->real)(l->queue, l->kernel, l->dimensions, l->offset, l->global, l->local, waits, wait_list, event);
}

// A wait list that is wrong is left to the dispatch's own call to refuse.
static struct chain start_chain(const struct launch *launch, cl_event *events) {
    struct chain chain = {.events = events, .queue = launch->queue, .program_waits = launch->waits, .status = CL_INVALID_EVENT_WAIT_LIST};
    size_t size = launch->waits * sizeof(cl_event);
    chain.waits = calloc((size_t)launch->waits + 1, sizeof(cl_event));
    if (chain.waits && !launch->waits == !launch->wait_list && read_safely(chain.waits, launch->wait_list, size) == size)
        chain.status = DRIVER(clGetCommandQueueInfo)(launch->queue, CL_QUEUE_CONTEXT, sizeof chain.context, &chain.context, NULL);
    return chain;
}

// Takes over the kernel's event, if there is one. The agent's own use of an event is for the kernel's times.
static void hand_out_event(const struct launch *launch, cl_event last, cl_event kernel) {
    if (launch->program_gets_event) {
        DRIVER(clRetainEvent)(last);
        standins_add(last, kernel, launch->task ? CL_COMMAND_TASK : CL_COMMAND_NDRANGE_KERNEL);
        *launch->event = last;
    } else if (launch->event) {
        *launch->event = kernel;
    } else if (kernel) {
        DRIVER(clReleaseEvent)(kernel);
    }
}

// Returns the status of the dispatch, which takes place whatever becomes of the chain.
static cl_int run_on_device(struct capture *capture, struct chain *chain, const struct launch *launch) {
    if (chain->status != CL_SUCCESS) return enqueue_kernel(launch, launch->waits, launch->wait_list, launch->event);
    cl_event kernel = NULL;
    cl_int status = enqueue_kernel(launch, chain_count(chain), chain_list(chain), &kernel);
    if (status != CL_SUCCESS) return status;
    chain_advance(chain, DRIVER(clRetainEvent)(kernel), &kernel);
    for (uint32_t i = 0; i < capture->count; i++)
        if (capture->copies[i].after) chain_read(chain, &capture->copies[i], capture->file + capture->copies[i].after);
    chain_mark(chain, capture->file + OUTPUTS_MARK_AT);
    if (chain_last(chain) == kernel && launch->program_gets_event) {
        *launch->event = kernel;
    } else {
        hand_out_event(launch, chain_last(chain), kernel);
    }
    return status;
}

// What the device has copied stays in the file. Its pages would count as the program's, beside the buffers themselves.
static void *shed_pages(void *data) {
    struct capture *capture = data;
    for (bool ended = false; !ended;) {
        usleep(SHED_NAP_US);
        ended = LOAD(*(uint32_t *)(capture->file + OUTPUTS_MARK_AT));
        madvise(capture->file, capture->file_size, MADV_DONTNEED);
    }
    captures_drop(capture);
    return NULL;
}

static void start_shedding(struct capture *capture) {
    capture->users++;
    if (!helper_start(shed_pages, capture)) capture->users--;
}

static struct outcome run_captured(struct capture *capture, const struct launch *launch) {
    struct chain chain = start_chain(launch, capture->events);
    struct outcome outcome = {0};
    if (capture->flags & PLAN_SHED) start_shedding(capture);
    for (uint32_t i = 0; i < capture->count; i++) chain_read(&chain, &capture->copies[i], capture->file + capture->copies[i].before);
    chain_mark(&chain, capture->file + INPUTS_MARK_AT);
    if (capture->flags & PLAN_HOLD && held_start(capture, &chain, launch)) {
        hand_out_event(launch, chain_last(&chain), NULL);
    } else {
        outcome.status = run_on_device(capture, &chain, launch);
    }
    if (capture->flags & PLAN_FLUSH && !LOAD(pending.exiting)) DRIVER(clFlush)(launch->queue);
    outcome.copy_status = chain.status;
    capture->length = chain.length;
    free(chain.waits);
    if (capture->length) {
        put(capture, false);
    } else {
        STORE(*(uint32_t *)(capture->file + OUTPUTS_MARK_AT), MARK_FAILED);
        captures_drop(capture);
    }
    return outcome;
}

int captures_ask(const struct told *call, struct order *order) {
    count_up();
    int conversation = tell_for_order(call, order);
    if (conversation < 0) count_down();
    return conversation;
}

int32_t captures_dispatch(int conversation, const struct order *order, const struct launch *launch) {
    struct aside aside = aside_begin();
    captures_collect();
    bool planned = order->words[3];
    struct capture *capture = planned ? receive_plan(conversation, order) : NULL;
    struct outcome outcome = {.error = planned && !capture ? errno : 0};
    if (capture) {
        outcome = run_captured(capture, launch);
    } else {
        count_down();
        outcome.status = enqueue_kernel(launch, launch->waits, launch->wait_list, launch->event);
    }
    outcome.thread = (int32_t)syscall(SYS_gettid);
    // The owner hangs up once it has taken this in, which keeps a thread's dispatches in order there.
    if (tell_answer(conversation, &outcome, sizeof outcome)) tell_receive(conversation, &(char){0}, 1);
    close(conversation);
    aside_end(aside);
    return outcome.status;
}
