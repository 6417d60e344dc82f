// A driver that stages what real ones cannot. It has two devices, and a command is over when its enqueue returns.
//
// LETTER, defined when it is built, tells its copies apart. TEST_DRIVER_STAGE picks a fault: of every second
// command's times (zero, backwards, too-long, unavailable, aborted), of the clock (drift, jump), or of the
// driver itself (lagging, crash-at-load, hang-at-load, crash-in-build). With "radeon" its devices are AMD GPUs.
#include <signal.h>
#include <stdint.h>
#include <time.h>

#include "fixture.h"

#include <CL/cl_icd.h>

#ifndef LETTER
#define LETTER "A"
#endif

enum { COMMAND_NS = 200000 };

struct object {
    const cl_icd_dispatch *dispatch;
    struct object *device, *context, *queue, *program;
    cl_command_queue_properties properties;
    cl_ulong stamps[4];
    cl_int state, profiling;
    unsigned polls;
    char name[32];
};

static cl_icd_dispatch dispatch;
static struct object *newest_event;
static struct object platform = {.dispatch = &dispatch}, devices[2] = {{.dispatch = &dispatch, .name = "Test " LETTER "0"}, {.dispatch = &dispatch, .name = "Test " LETTER "1"}};

static int staged(const char *fault) {
    const char *stage = getenv("TEST_DRIVER_STAGE");
    return stage && strcmp(stage, fault) == 0;
}

static cl_int answer(const void *value, size_t size, size_t room, void *to, size_t *told) {
    if (to && room < size) return CL_INVALID_VALUE;
    if (to) memcpy(to, value, size);
    if (told) *told = size;
    return CL_SUCCESS;
}

#define QUERY(name) static cl_int name(struct object *object, cl_uint query, size_t room, void *to, size_t *told)
#define ANSWER(name, type, value) \
    if (query == (name)) return answer(&(type){value}, sizeof(type), room, to, told)
#define ANSWER_TEXT(name, text) \
    if (query == (name)) return answer(text, strlen(text) + 1, room, to, told)

QUERY(platform_info) {
    (void)object;
    ANSWER_TEXT(CL_PLATFORM_NAME, "Test " LETTER);
    ANSWER_TEXT(CL_PLATFORM_EXTENSIONS, "cl_khr_icd");
    ANSWER_TEXT(CL_PLATFORM_ICD_SUFFIX_KHR, "TEST");
    ANSWER_TEXT(CL_PLATFORM_VERSION, "OpenCL 1.2 test");
    return CL_INVALID_VALUE;
}

QUERY(object_info) {
    if (staged("radeon")) {
        ANSWER_TEXT(CL_DEVICE_NAME, "gfx906:sramecc+:xnack-");
        ANSWER(CL_DEVICE_TYPE, cl_device_type, CL_DEVICE_TYPE_GPU);
        ANSWER(CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint, 60);
    }
    ANSWER_TEXT(CL_DEVICE_NAME, object->name);
    ANSWER_TEXT(CL_KERNEL_FUNCTION_NAME, object->name);
    ANSWER(CL_DEVICE_PLATFORM, void *, &platform);
    ANSWER(CL_QUEUE_DEVICE, void *, object->device);
    ANSWER(CL_QUEUE_CONTEXT, void *, object->context);
    ANSWER(CL_QUEUE_PROPERTIES, cl_ulong, object->properties);
    ANSWER(CL_KERNEL_PROGRAM, void *, object->program);
    ANSWER(CL_KERNEL_CONTEXT, void *, object->program->context);
    ANSWER(CL_KERNEL_NUM_ARGS, cl_uint, 2);
    ANSWER(CL_EVENT_COMMAND_QUEUE, void *, object->queue);
    // A lagging driver tells of the newest command's end before it does of the others'.
    ANSWER(CL_EVENT_COMMAND_EXECUTION_STATUS, cl_int, staged("lagging") && object != newest_event && object->polls++ < 2 ? CL_SUBMITTED : object->state);
    if (query < CL_PROFILING_COMMAND_QUEUED || query > CL_PROFILING_COMMAND_END) return CL_INVALID_VALUE;
    return object->profiling ? object->profiling : answer(&object->stamps[query - CL_PROFILING_COMMAND_QUEUED], sizeof(cl_ulong), room, to, told);
}

static struct object *create(struct object fields, cl_int *status) {
    struct object *object = malloc(sizeof *object);
    *object = fields;
    object->dispatch = &dispatch;
    if (status) *status = CL_SUCCESS;
    return object;
}

static cl_int get_platforms(cl_uint room, struct object **to, cl_uint *count) {
    if (staged("crash-at-load")) raise(SIGSEGV);
    if (staged("hang-at-load")) pause();
    if (to && room) *to = &platform;
    if (count) *count = 1;
    return CL_SUCCESS;
}

static cl_int get_devices(void *owner, cl_device_type type, cl_uint room, struct object **to, cl_uint *count) {
    (void)owner, (void)type;
    for (cl_uint i = 0; to && i < room && i < 2; i++) to[i] = &devices[i];
    if (count) *count = 2;
    return CL_SUCCESS;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"

static void *create_context(void *list, cl_uint count, void *members, void *notify, void *data, cl_int *status) { return create((struct object){0}, status); }
static void *create_buffer(void *context, cl_mem_flags flags, size_t size, void *host, cl_int *status) { return create((struct object){0}, status); }
static void *create_program(void *context, cl_uint count, void *strings, void *lengths, cl_int *status) { return create((struct object){0}, status); }
static void *create_from_spirv(void *context, void *module, size_t size, cl_int *status) { return create((struct object){.context = context}, status); }

static void *create_queue(struct object *context, struct object *device, cl_command_queue_properties properties, cl_int *status) {
    return create((struct object){.context = context, .device = device, .properties = properties}, status);
}

static void *create_kernel(struct object *program, const char *name, cl_int *status) {
    struct object *kernel = create((struct object){.program = program}, status);
    snprintf(kernel->name, sizeof kernel->name, "%s", name);
    return kernel;
}

static cl_int succeed(void) { return CL_SUCCESS; }
static cl_int refuse(void) { return CL_INVALID_OPERATION; }
static cl_int build_program(void) { return staged("crash-in-build") ? raise(SIGSEGV) : CL_SUCCESS; }

// Each device's clock has its own zero, far from the host's.
static cl_ulong device_clock(const struct object *device, unsigned commands) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC_RAW, &time);
    cl_ulong now = (cl_ulong)time.tv_sec * 1000000000u + (cl_ulong)time.tv_nsec;
    if (staged("drift")) now += now / 1000;
    return now + (device == devices ? UINT64_C(1) << 62 : UINT64_C(1) << 50) - (staged("jump") && commands >= 5 ? UINT64_C(1) << 32 : 0);
}

static cl_int run_command(struct object *queue, struct object **event) {
    static unsigned commands;
    cl_ulong queued = device_clock(queue->device, commands);
    while (device_clock(queue->device, commands) < queued + COMMAND_NS + 2000) continue;
    if (!event) return CL_SUCCESS;
    struct object *e = newest_event = *event = create((struct object){.queue = queue, .stamps = {queued, queued + 500, queued + 1000, queued + 1000 + COMMAND_NS}}, NULL);
    if (!(queue->properties & CL_QUEUE_PROFILING_ENABLE)) e->profiling = CL_PROFILING_INFO_NOT_AVAILABLE;
    if (commands++ % 2 == 0) return CL_SUCCESS;
    if (staged("zero")) memset(e->stamps, 0, sizeof e->stamps);
    if (staged("backwards")) e->stamps[3] = queued;
    if (staged("too-long")) e->stamps[3] += UINT64_C(1) << 40;
    if (staged("unavailable")) e->profiling = CL_PROFILING_INFO_NOT_AVAILABLE;
    if (staged("aborted")) e->state = CL_OUT_OF_RESOURCES;
    return CL_SUCCESS;
}

static cl_int run_kernel(struct object *queue, void *kernel, cl_uint dimensions, void *offset, void *global, void *local, cl_uint waits, void *list,
                         struct object **event) {
    return run_command(queue, event);
}

static cl_int read_buffer(struct object *queue, void *buffer, cl_bool blocking, size_t offset, size_t size, void *to, cl_uint waits, void *list,
                          struct object **event) {
    return run_command(queue, event);
}

// The extension functions answer with the letter, which shows whose they are.
static cl_int copy_memory(struct object *queue, cl_bool blocking, char *to, void *from, size_t size, cl_uint waits, void *list, struct object **event) {
    *to = LETTER[0];
    return run_command(queue, event);
}

static cl_int unknown_extension(void) { return LETTER[0]; }

static void *find_extension(void *owner, const char *name) {
    if (strcmp(name, "clIcdGetPlatformIDsKHR") == 0) return get_platforms;
    if (strcmp(name, "clGetPlatformInfo") == 0) return platform_info;
    if (strcmp(name, "clEnqueueMemcpyINTEL") == 0) return copy_memory;
    return strcmp(name, "clUnknownTEST") == 0 ? unknown_extension : NULL;
}

void *clGetExtensionFunctionAddress(const char *name) { return find_extension(NULL, name); }

__attribute__((constructor)) static void fill_dispatch(void) {
    for (size_t i = 0; i < sizeof dispatch / sizeof(void *); i++) ((void **)&dispatch)[i] = refuse;
#define USE(entry, function) dispatch.entry = (void *)(function)
    USE(clGetPlatformInfo, platform_info), USE(clGetDeviceIDs, get_devices), USE(clGetExtensionFunctionAddressForPlatform, find_extension);
    USE(clGetDeviceInfo, object_info), USE(clGetCommandQueueInfo, object_info), USE(clGetKernelInfo, object_info);
    USE(clGetEventInfo, object_info), USE(clGetEventProfilingInfo, object_info);
    USE(clCreateContext, create_context), USE(clCreateCommandQueue, create_queue), USE(clCreateBuffer, create_buffer);
    USE(clCreateProgramWithSource, create_program), USE(clBuildProgram, build_program), USE(clCreateKernel, create_kernel);
    USE(clEnqueueNDRangeKernel, run_kernel), USE(clEnqueueReadBuffer, read_buffer);
    USE(clSetKernelArg, succeed), USE(clFlush, succeed), USE(clFinish, succeed), USE(clRetainEvent, succeed), USE(clReleaseEvent, succeed);
    USE(clCreateProgramWithIL, create_from_spirv);
}
