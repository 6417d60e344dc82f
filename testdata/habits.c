// Programs with one bad habit each, and one with none.
#include <clscope_markers.h>
#include <signal.h>

#include "fixture.h"

#define HEAVY_SOURCE                                                                    \
    "kernel void heavy(global float *a, int n, local float *spare) {\n"                \
    "    float x = a[get_global_id(0)];\n"                                              \
    "    for (int i = 0; i < n; i++) x = x * 0.999f + 1;\n"                             \
    "    a[get_global_id(0)] = x;\n"                                                    \
    "}\n"

enum { FLOATS = 1 << 20, SIZE = FLOATS * sizeof(float), GROUP = 64, SPARE = 1024 };

static struct rig r;
static float data[FLOATS];

static cl_mem buffer_of(size_t size) {
    cl_int status;
    cl_mem buffer = clCreateBuffer(r.context, CL_MEM_READ_WRITE, size, NULL, &status);
    MUST(status);
    return buffer;
}

static void begin(void) {
    cl_int status;
    MUST(clGetPlatformIDs(1, &r.platform, NULL));
    if (clGetDeviceIDs(r.platform, CL_DEVICE_TYPE_ACCELERATOR, 1, &r.device, NULL) != CL_SUCCESS)
        MUST(clGetDeviceIDs(r.platform, CL_DEVICE_TYPE_ALL, 1, &r.device, NULL));
    r.context = clCreateContext(NULL, 1, &r.device, NULL, NULL, &status);
    r.queue = clCreateCommandQueueWithProperties(r.context, r.device, NULL, &status);
    r.program = build(r.context, HEAVY_SOURCE, "");
    r.kernel = clCreateKernel(r.program, "heavy", &status);
    MUST(status);
    r.buffer = buffer_of(SIZE);
    MUST(clEnqueueWriteBuffer(r.queue, r.buffer, CL_TRUE, 0, SIZE, data, 0, NULL, NULL));
    MUST(clSetKernelArg(r.kernel, 0, sizeof(cl_mem), &r.buffer));
    MUST(clSetKernelArg(r.kernel, 2, SPARE, NULL));
}

static void heavy(size_t items, size_t group, int rounds, cl_event *event) {
    MUST(clSetKernelArg(r.kernel, 1, sizeof rounds, &rounds));
    MUST(clEnqueueNDRangeKernel(r.queue, r.kernel, 1, NULL, &items, &group, 0, NULL, event));
}

static void end(void) {
    MUST(clEnqueueReadBuffer(r.queue, r.buffer, CL_TRUE, 0, SIZE, data, 0, NULL, NULL));
    MUST(clFinish(r.queue));
    clReleaseMemObject(r.buffer);
    clReleaseKernel(r.kernel);
    clReleaseProgram(r.program);
    clReleaseCommandQueue(r.queue);
    clReleaseContext(r.context);
}

#define HABIT(name, ...) \
    SCENARIO(name) {     \
        begin();         \
        __VA_ARGS__;     \
        end();           \
    }
#define TIMES(count) for (int i = 0; i < (count); i++)

// Its argument sets how long the kernels take.
HABIT(tidy, TIMES(20) heavy(1 << 14, GROUP, arguments[0] ? (int)strtol(arguments[0], NULL, 10) : 50, NULL))

static void leak(void) {
    cl_event event;
    buffer_of(123456);
    cl_mem retained = buffer_of(5000), parent = buffer_of(8192);
    clRetainMemObject(retained);
    clReleaseMemObject(retained);
    // A buffer lives on for its sub-buffer.
    cl_mem view = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 1024}, NULL);
    clReleaseMemObject(parent);
    clSVMFree(r.context, clSVMAlloc(r.context, 0, 1 << 20, 0));
    clReleaseMemObject(view);
    clSVMAlloc(r.context, 0, 777, 0);
    TIMES(3) MUST(clEnqueueMarkerWithWaitList(r.queue, 0, NULL, &event));
}

static void spin(void) {
    cl_event event;
    cl_int state = CL_QUEUED;
    heavy(1 << 16, GROUP, 500, &event);
    clFlush(r.queue);
    while (state != CL_COMPLETE) MUST(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
    clReleaseEvent(event);
}

static void think(void) {
    heavy(1 << 12, GROUP, 50, NULL);
    MUST(clEnqueueReadBuffer(r.queue, r.buffer, CL_TRUE, 0, 8192, data, 0, NULL, NULL));
    clscope_range_begin("think");
    usleep(10000);
    clscope_range_end();
}

static void take_turns(void) {
    MUST(clEnqueueWriteBuffer(r.queue, r.buffer, CL_FALSE, 0, SIZE, data, 0, NULL, NULL));
    heavy(1 << 14, GROUP, 100, NULL);
    MUST(clEnqueueReadBuffer(r.queue, r.buffer, CL_FALSE, 0, SIZE, data, 0, NULL, NULL));
}

// The test driver has only what OpenCL 1.2 has.
SCENARIO(spare_memory) {
    r = set_up();
    r.buffer = buffer_of(SIZE);
    r.kernel = clCreateKernel(build(r.context, HEAVY_SOURCE, ""), "heavy", NULL);
    MUST(clSetKernelArg(r.kernel, 0, sizeof(cl_mem), &r.buffer));
    for (size_t spare = SPARE; spare <= (size_t)16 * SPARE; spare *= 16) {
        MUST(clSetKernelArg(r.kernel, 2, spare, NULL));
        TIMES(3) heavy(1 << 10, 256, 1, NULL);
    }
    MUST(clFinish(r.queue));
}

HABIT(leaks, leak())
HABIT(leaks_and_dies, leak(), _exit(kill(getpid(), SIGKILL)))
HABIT(fails, TIMES(2) clSetKernelArg(r.kernel, 9, 0, NULL))
HABIT(outdated, clReleaseCommandQueue(clCreateCommandQueue(r.context, r.device, 0, NULL)))
HABIT(blocks, TIMES(30) MUST(clEnqueueWriteBuffer(r.queue, r.buffer, CL_TRUE, 0, SIZE, data, 0, NULL, NULL)))
HABIT(finishes_idly, TIMES(10) clFinish(r.queue))
HABIT(finishes_each, TIMES(40) heavy(1 << 12, GROUP, 10, NULL), clFinish(r.queue))
HABIT(spins, spin())
HABIT(odd_groups, heavy(3 << 10, 3, 50, NULL))
HABIT(one_group, heavy(GROUP, GROUP, 500000, NULL))
HABIT(thinks, TIMES(12) think())
HABIT(rebuilds, TIMES(2) clReleaseProgram(build(r.context, HEAVY_SOURCE, "")); clReleaseProgram(build(r.context, HEAVY_SOURCE, "-DOTHER")))
HABIT(dribbles, TIMES(300) MUST(clEnqueueWriteBuffer(r.queue, r.buffer, CL_FALSE, 16 * (size_t)i, 16, data, 0, NULL, NULL)))
HABIT(fidgets, TIMES(1000) heavy(GROUP, GROUP, 1, NULL))
HABIT(churns, TIMES(21) clReleaseMemObject(buffer_of(4096)))
HABIT(takes_turns, TIMES(20) take_turns())

MAIN(ENTRY(tidy), ENTRY(leaks), ENTRY(leaks_and_dies), ENTRY(fails), ENTRY(outdated), ENTRY(blocks), ENTRY(finishes_idly), ENTRY(finishes_each), ENTRY(spins),
     ENTRY(odd_groups), ENTRY(one_group), ENTRY(thinks), ENTRY(rebuilds), ENTRY(dribbles), ENTRY(fidgets), ENTRY(churns), ENTRY(takes_turns), ENTRY(spare_memory))
