#include "copies.h"

// The last parameters of every clEnqueue function.
#define CHAINED(name, ...) chain_advance(chain, DRIVER(name)(chain->queue, __VA_ARGS__, chain_count(chain), chain_list(chain), &event), &event)

static const size_t origin[3];

void chain_advance(struct chain *chain, cl_int status, const cl_event *event) {
    chain->status = status;
    if (status != CL_SUCCESS) return;
    chain->waits[chain->program_waits] = chain->events[chain->length++] = *event;
}

void chain_release(const cl_event *events, uint32_t length) {
    for (uint32_t i = 0; i < length; i++) DRIVER(clReleaseEvent)(events[i]);
}

static void move_directly(struct chain *chain, uint32_t kind, void *object, const struct copy *copy, void *host, bool to_host) {
    const size_t size = (size_t)copy->size, region[3] = {(size_t)copy->region[0], (size_t)copy->region[1], (size_t)copy->region[2]};
    cl_event event = NULL;
    if (chain->status != CL_SUCCESS) return;
    if (kind == COPY_SVM) CHAINED(clEnqueueSVMMemcpy, CL_FALSE, to_host ? host : object, to_host ? object : host, size);
    if (kind == COPY_BUFFER && to_host) CHAINED(clEnqueueReadBuffer, object, CL_FALSE, 0, size, host);
    if (kind == COPY_BUFFER && !to_host) CHAINED(clEnqueueWriteBuffer, object, CL_FALSE, 0, size, host);
    if (kind == COPY_IMAGE && to_host) CHAINED(clEnqueueReadImage, object, CL_FALSE, origin, region, 0, 0, host);
    if (kind == COPY_IMAGE && !to_host) CHAINED(clEnqueueWriteImage, object, CL_FALSE, origin, region, 0, 0, host);
}

static void move_staging(struct chain *chain, cl_mem staging, const struct copy *copy, bool to_staging) {
    const size_t region[3] = {(size_t)copy->region[0], (size_t)copy->region[1], (size_t)copy->region[2]};
    cl_mem object = (cl_mem)(uintptr_t)copy->object;
    cl_event event = NULL;
    if (chain->status != CL_SUCCESS) return;
    if (copy->kind == COPY_BUFFER) CHAINED(clEnqueueCopyBuffer, to_staging ? object : staging, to_staging ? staging : object, 0, 0, (size_t)copy->size);
    if (copy->kind == COPY_IMAGE && to_staging) CHAINED(clEnqueueCopyImageToBuffer, object, staging, origin, region, 0);
    if (copy->kind == COPY_IMAGE && !to_staging) CHAINED(clEnqueueCopyBufferToImage, staging, object, 0, origin, region);
}

// A buffer that is released lives on until its commands have ended.
static void move(struct chain *chain, const struct copy *copy, void *host, bool to_host) {
    if (!copy->staged || chain->status != CL_SUCCESS) {
        move_directly(chain, copy->kind, (void *)(uintptr_t)copy->object, copy, host, to_host);
        return;
    }
    cl_mem staging = DRIVER(clCreateBuffer)(chain->context, CL_MEM_READ_WRITE, (size_t)copy->size, NULL, &chain->status);
    if (!staging) return;
    if (to_host) move_staging(chain, staging, copy, true);
    move_directly(chain, COPY_BUFFER, staging, copy, host, to_host);
    if (!to_host) move_staging(chain, staging, copy, false);
    DRIVER(clReleaseMemObject)(staging);
}

void chain_read(struct chain *chain, const struct copy *copy, void *to) { move(chain, copy, to, true); }

void chain_write(struct chain *chain, const struct copy *copy, void *from) { move(chain, copy, from, false); }

bool copy_now(cl_context context, const struct copy *copy, void *to) {
    enum { MAX_DEVICES = 256 };
    cl_device_id devices[MAX_DEVICES];
    cl_event last = NULL, events[2];
    struct chain chain = {.context = context, .waits = &last, .events = events};
    if (DRIVER(clGetContextInfo)(context, CL_CONTEXT_DEVICES, sizeof devices, devices, NULL) != CL_SUCCESS) return false;
    chain.queue = DRIVER(clCreateCommandQueue)(context, devices[0], 0, &chain.status);
    if (!chain.queue) return false;
    chain_read(&chain, copy, to);
    bool finished = DRIVER(clFinish)(chain.queue) == CL_SUCCESS;
    chain_release(events, chain.length);
    DRIVER(clReleaseCommandQueue)(chain.queue);
    return finished && chain.status == CL_SUCCESS;
}

void chain_mark(struct chain *chain, void *at) {
    uint32_t done = MARK_DONE;
    if (chain->status != CL_SUCCESS) return;
    cl_mem mark = DRIVER(clCreateBuffer)(chain->context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof done, &done, &chain->status);
    if (!mark) return;
    move_directly(chain, COPY_BUFFER, mark, &(struct copy){.size = sizeof done}, at, true);
    DRIVER(clReleaseMemObject)(mark);
}
