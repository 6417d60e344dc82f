#include "held.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "helper.h"

enum { NAP_US = 1000 };

struct held {
    struct held *next;
    struct capture *capture;
    cl_event inputs, gate;
    cl_context context;
    cl_device_id device;
    // A clone keeps the arguments, which the program may set anew at once.
    cl_kernel clone;
    cl_uint dimensions;
    size_t offset[3], global[3], local[3];
};

static struct held *oldest;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
// Held by the thread of ours that removes entries. The program's threads never wait for it.
static pthread_mutex_t releasing = PTHREAD_MUTEX_INITIALIZER;

// The program may release its objects while the kernel is held. An object that is copied lives as long as an argument does.
static void count_references(const struct capture *capture, bool retain) {
    for (uint32_t i = 0; i < capture->count; i++) {
        void *object = (void *)(uintptr_t)capture->copies[i].object;
        if (capture->copies[i].kind == KEEP_OBJECT) (retain ? DRIVER(clRetainMemObject) : DRIVER(clReleaseMemObject))(object);
        if (capture->copies[i].kind == KEEP_SAMPLER) (retain ? DRIVER(clRetainSampler) : DRIVER(clReleaseSampler))(object);
    }
}

// Only what the replay has changed is applied, since other commands may have written the rest meanwhile.
static cl_int write_results(const struct held *held, const struct copy *copy, cl_command_queue queue) {
    const uint8_t *before = held->capture->file + copy->before, *after = held->capture->file + copy->after;
    size_t size = (size_t)copy->size;
    if (!copy->after || memcmp(before, after, size) == 0) return CL_SUCCESS;
    cl_event last = NULL, events[4];
    struct chain chain = {.queue = queue, .context = held->context, .waits = &last, .events = events};
    uint8_t *now = malloc(size);
    if (now) chain_read(&chain, copy, now);
    DRIVER(clFinish)(queue);
    for (size_t i = 0; now && chain.status == CL_SUCCESS && i < size; i++) now[i] = after[i] == before[i] ? now[i] : after[i];
    chain_write(&chain, copy, now ? now : (void *)after);
    DRIVER(clFinish)(queue);
    chain_release(events, chain.length);
    free(now);
    return chain.status;
}

static cl_int carry_out(const struct held *held, bool with_results) {
    cl_int status;
    cl_command_queue queue = DRIVER(clCreateCommandQueue)(held->context, held->device, 0, &status);
    if (!queue) return status;
    for (uint32_t i = 0; with_results && i < held->capture->count && status == CL_SUCCESS; i++) status = write_results(held, &held->capture->copies[i], queue);
    if (!with_results && !held->clone) status = CL_OUT_OF_RESOURCES;
    if (!with_results && held->clone)
        status = DRIVER(clEnqueueNDRangeKernel)(queue, held->clone, held->dimensions, held->offset, held->global, held->local[0] ? held->local : NULL, 0, NULL, NULL);
    DRIVER(clFinish)(queue);
    DRIVER(clReleaseCommandQueue)(queue);
    return status;
}

static void finish(struct held *held, cl_int status) {
    pthread_mutex_lock(&lock);
    struct held **link = &oldest;
    while (*link != held) link = &(*link)->next;
    STORE(*link, held->next);
    pthread_mutex_unlock(&lock);
    if (held->clone) DRIVER(clReleaseKernel)(held->clone);
    count_references(held->capture, false);
    DRIVER(clSetUserEventStatus)(held->gate, status);
    DRIVER(clReleaseEvent)(held->gate);
    // Until here, an exit waits for this thread to leave the driver.
    captures_drop(held->capture);
    free(held);
}

void held_release(uint32_t id, bool with_results) {
    pthread_mutex_lock(&releasing);
    struct held *held = LOAD(oldest);
    while (held && held->capture->id != id) held = LOAD(held->next);
    if (held) finish(held, carry_out(held, with_results));
    pthread_mutex_unlock(&releasing);
}

void held_look_after(bool owner_gone) {
    pthread_mutex_lock(&releasing);
    for (struct held *held = LOAD(oldest), *next; held; held = next) {
        next = LOAD(held->next);
        cl_int state = CL_QUEUED;
        const uint32_t *mark = (uint32_t *)(held->capture->file + INPUTS_MARK_AT);
        if (!LOAD(*mark)) DRIVER(clGetEventInfo)(held->inputs, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
        // Intel's driver calls a command complete that it has cancelled, so only the mark tells.
        if (!LOAD(*mark) && state <= CL_COMPLETE) {
            finish(held, CL_COMPLETE);
        } else if (LOAD(*mark) && owner_gone) {
            finish(held, carry_out(held, false));
        }
    }
    pthread_mutex_unlock(&releasing);
}

void held_release_all(void) {
    for (held_look_after(true); LOAD(oldest); held_look_after(true)) usleep(NAP_US);
}

static void *release_all(void *unused) {
    held_release_all();
    return unused;
}

static void keep_launch(struct held *held, const struct launch *launch) {
    held->dimensions = launch->dimensions;
    held->global[0] = held->local[0] = launch->task;
    for (cl_uint i = 0; i < launch->dimensions && i < 3 && !launch->task; i++) {
        held->offset[i] = launch->offset ? launch->offset[i] : 0;
        held->global[i] = launch->global[i];
        held->local[i] = launch->local ? launch->local[i] : 0;
    }
    DRIVER(clGetCommandQueueInfo)(launch->queue, CL_QUEUE_DEVICE, sizeof held->device, &held->device, NULL);
    if (held->capture->flags & PLAN_CLONE) held->clone = DRIVER(clCloneKernel)(launch->kernel, NULL);
    count_references(held->capture, true);
    held->capture->users++;
}

bool held_start(struct capture *capture, struct chain *chain, const struct launch *launch) {
    if (chain->status != CL_SUCCESS) return false;
    struct held *held = calloc(1, sizeof *held);
    chain->status = CL_OUT_OF_HOST_MEMORY;
    cl_event gate = held ? DRIVER(clCreateUserEvent)(chain->context, &chain->status) : NULL, marker = NULL;
    // The chain has waited for the program's events already.
    cl_event waits[] = {chain_last(chain), gate};
    if (gate) chain_advance(chain, DRIVER(clEnqueueMarkerWithWaitList)(chain->queue, 2, waits, &marker), &marker);
    if (!gate || chain->status != CL_SUCCESS) {
        if (gate) DRIVER(clReleaseEvent)(gate);
        free(held);
        return false;
    }
    *held = (struct held){.capture = capture, .inputs = waits[0], .gate = gate, .context = chain->context};
    keep_launch(held, launch);
    pthread_mutex_lock(&lock);
    struct held **link = &oldest;
    while (*link) link = &(*link)->next;
    STORE(*link, held);
    pthread_mutex_unlock(&lock);
    // The thread that would have noticed the owner's end may have come and gone meanwhile.
    if (LOAD(tell_level) == TELL_NOTHING) helper_start(release_all, NULL);
    return true;
}

void held_forget(void) {
    pthread_mutex_init(&lock, NULL);
    pthread_mutex_init(&releasing, NULL);
    oldest = NULL;
}
