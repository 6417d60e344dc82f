// Prints all that a tracer might change. The output must be the same with and without clscope.
#include <dlfcn.h>
#include <errno.h>

#include "fixture.h"

#define SHOW(expression) printf("%s = %ld\n", #expression, (long)(expression))
#define WILD ((void *)16)

static void show_queue(cl_command_queue queue) {
    cl_command_queue_properties properties = 99;
    cl_queue_properties list[8] = {0};
    size_t size = 99;
    SHOW(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL));
    SHOW(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size));
    printf("properties %lu, list of %zu bytes: %lu %lu\n", (unsigned long)properties, size, (unsigned long)list[0], (unsigned long)list[1]);
}

SCENARIO(queues) {
    struct rig r = set_up();
    const cl_queue_properties empty[] = {0}, none[] = {CL_QUEUE_PROPERTIES, 0, 0}, profiled[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    const cl_queue_properties *lists[] = {NULL, empty, none, profiled};
    show_queue(r.queue);
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        cl_event event;
        cl_ulong time;
        r.queue = clCreateCommandQueueWithProperties(r.context, r.device, lists[i], NULL);
        show_queue(r.queue);
        MUST(bump_after(&r, 0, NULL, &event));
        MUST(clFinish(r.queue));
        SHOW(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
        SHOW(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 1, &time, NULL));
        MUST(clReleaseEvent(event));
        MUST(clReleaseCommandQueue(r.queue));
    }
    cl_int status;
    const cl_queue_properties unknown[] = {0x7777, 1, 0};
    SHOW(clCreateCommandQueueWithProperties(r.context, r.device, unknown, &status) != NULL);
    SHOW(status);
}

static void show_counts(const struct rig *r, cl_event event) {
    cl_uint counts[4] = {0};
    // A driver's threads let go of a command a moment after it ends.
    usleep(50000);
    MUST(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof *counts, &counts[0], NULL));
    MUST(clGetCommandQueueInfo(r->queue, CL_QUEUE_REFERENCE_COUNT, sizeof *counts, &counts[1], NULL));
    MUST(clGetContextInfo(r->context, CL_CONTEXT_REFERENCE_COUNT, sizeof *counts, &counts[2], NULL));
    MUST(clGetMemObjectInfo(r->buffer, CL_MEM_REFERENCE_COUNT, sizeof *counts, &counts[3], NULL));
    printf("references: event %u, queue %u, context %u, buffer %u\n", counts[0], counts[1], counts[2], counts[3]);
}

SCENARIO(references) {
    struct rig r = set_up();
    cl_event gate = clCreateUserEvent(r.context, NULL), event;
    MUST(bump_after(&r, 1, &gate, &event));
    bump(&r, 3);
    show_counts(&r, event);
    MUST(clSetUserEventStatus(gate, CL_COMPLETE));
    MUST(clFinish(r.queue));
    show_counts(&r, event);
    SHOW(result(&r));
}

SCENARIO(mistakes) {
    struct rig r = set_up();
    cl_event untouched = WILD;
    cl_int status;
    size_t items = ITEMS, odd = 7;
    SHOW(clGetPlatformIDs(0, NULL, NULL));
    SHOW(clGetDeviceIDs(r.platform, CL_DEVICE_TYPE_ALL, 1, NULL, NULL));
    SHOW(clSetKernelArg(NULL, 0, 4, WILD));
    SHOW(clSetKernelArg(r.kernel, 9, 4, WILD));
    SHOW(clEnqueueNDRangeKernel(NULL, r.kernel, 3, WILD, WILD, WILD, 5, WILD, &untouched));
    SHOW(clEnqueueNDRangeKernel(r.queue, r.kernel, 1, NULL, &items, &odd, 0, NULL, &untouched));
    SHOW(clEnqueueReadBuffer(r.queue, r.buffer, CL_TRUE, BYTES, BYTES, &items, 0, NULL, &untouched));
    SHOW(untouched == WILD);
    SHOW(clEnqueueMarker(NULL, NULL));
    SHOW(clBuildProgram(NULL, 0, NULL, WILD, NULL, NULL));
    SHOW(clCreateKernel(NULL, WILD, &status) != NULL);
    SHOW(clCreateKernel(r.program, "absent", &status) != NULL);
    SHOW(status);
    SHOW(clCreateCommandQueueWithProperties(NULL, r.device, WILD, &status) != NULL);
    SHOW(clCreateProgramWithSource(NULL, 3, WILD, WILD, &status) != NULL);
    SHOW(clGetEventProfilingInfo(NULL, CL_PROFILING_COMMAND_END, 8, WILD, NULL));
    SHOW(clGetEventInfo(NULL, CL_EVENT_COMMAND_EXECUTION_STATUS, 4, WILD, NULL));
    SHOW(clReleaseProgram(NULL));
    SHOW(clWaitForEvents(0, WILD));
}

SCENARIO(event_in_wait_list) {
    struct rig r = set_up();
    cl_event event;
    MUST(bump_after(&r, 0, NULL, &event));
    MUST(clFinish(r.queue));
    SHOW(bump_after(&r, 1, &event, &event));
    // Not every driver could finish that command.
    fflush(stdout);
    _exit(0);
}

SCENARIO(surroundings) {
    struct rig r = set_up();
    // Descriptors are closed and reused, as a daemon does.
    for (int fd = 200; fd < 256; fd++) dup2(STDOUT_FILENO, fd);
    errno = EDOM;
    set_many(r.kernel, 200000);
    SHOW(errno == EDOM);
    SHOW(dlsym(RTLD_NEXT, "puts") == dlsym(RTLD_DEFAULT, "puts"));
    SHOW(dlsym(RTLD_DEFAULT, "clNoSuchFunction") != NULL);
    SHOW(dlerror() != NULL);
    SHOW(dlsym(RTLD_DEFAULT, "clFinish") != NULL);
    SHOW(dlerror() != NULL);
}

// PoCL survives a kernel's division by zero by handling SIGFPE.
SCENARIO(handled_signal) {
    struct rig r = set_up();
    r.program = build(r.context, "kernel void bump(global int *a, int k) { a[get_global_id(0)] = k / a[get_global_id(0)]; }", "");
    r.kernel = bump_kernel(&r);
    bump(&r, 1);
    SHOW(clFinish(r.queue));
}

// The driver tells what it was given.
SCENARIO(source_and_options) {
    struct rig r = set_up();
    char text[4096];
    MUST(clGetProgramInfo(r.program, CL_PROGRAM_SOURCE, sizeof text, text, NULL));
    printf("source <%s>\n", text);
    MUST(clGetProgramBuildInfo(r.program, r.device, CL_PROGRAM_BUILD_OPTIONS, sizeof text, text, NULL));
    printf("options <%s>\n", text);
    bump(&r, 3);
    printf("result %d\n", result(&r));
}

MAIN(ENTRY(source_and_options), ENTRY(queues), ENTRY(references), ENTRY(mistakes), ENTRY(event_in_wait_list), ENTRY(surroundings), ENTRY(handled_signal))
