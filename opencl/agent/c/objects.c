#include "objects.h"

#include <pthread.h>
#include <stdlib.h>

#include "commands.h"
#include "control.h"
#include "memory.h"
#include "texts.h"

enum { MAX_NAME = 1024, MAX_OPTIONS = 1 << 20, MAX_DEVICES = 64 };

struct build {
    struct build *next;
    cl_program program;
};

static struct build *builds;
static pthread_mutex_t builds_lock = PTHREAD_MUTEX_INITIALIZER;

void objects_record_image(void *image) {
    size_t pixel = 0;
    if (DRIVER(clGetImageInfo)(image, CL_IMAGE_ELEMENT_SIZE, sizeof pixel, &pixel, NULL) != CL_SUCCESS) return;
    uint64_t time;
    uint8_t *at = record_start_now(RECORD_IMAGE, &time);
    record_commit(put_number(put_pointer(at, image), pixel), time);
}

// Local memory is asked for before any argument is set, so it is what the kernel itself declares.
static uint8_t *put_kernel_limits(uint8_t *at, cl_kernel kernel, cl_program program) {
    cl_device_id devices[MAX_DEVICES];
    size_t size = 0;
    if (!program || DRIVER(clGetProgramInfo)(program, CL_PROGRAM_DEVICES, sizeof devices, devices, &size) != CL_SUCCESS) return at;
    for (size_t i = 0; i < size / sizeof(cl_device_id) && i < MAX_DEVICES; i++) {
        size_t group = 0, multiple = 0;
        cl_ulong local = 0, private = 0;
        if (DRIVER(clGetKernelWorkGroupInfo)(kernel, devices[i], CL_KERNEL_WORK_GROUP_SIZE, sizeof group, &group, NULL) != CL_SUCCESS) continue;
        DRIVER(clGetKernelWorkGroupInfo)(kernel, devices[i], CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, sizeof multiple, &multiple, NULL);
        DRIVER(clGetKernelWorkGroupInfo)(kernel, devices[i], CL_KERNEL_LOCAL_MEM_SIZE, sizeof local, &local, NULL);
        DRIVER(clGetKernelWorkGroupInfo)(kernel, devices[i], CL_KERNEL_PRIVATE_MEM_SIZE, sizeof private, &private, NULL);
        at = put_number(put_number(put_number(put_number(put_pointer(at, devices[i]), group), multiple), local), private);
    }
    return at;
}

void objects_record_kernels(void *const *kernels, size_t count, const void *cloned_from) {
    for (size_t i = 0; i < count; i++) {
        char name[MAX_DATA] = "";
        cl_program program = NULL;
        cl_uint arguments = 0;
        DRIVER(clGetKernelInfo)(kernels[i], CL_KERNEL_FUNCTION_NAME, sizeof name - 1, name, NULL);
        DRIVER(clGetKernelInfo)(kernels[i], CL_KERNEL_PROGRAM, sizeof program, &program, NULL);
        DRIVER(clGetKernelInfo)(kernels[i], CL_KERNEL_NUM_ARGS, sizeof arguments, &arguments, NULL);
        uint64_t time;
        uint8_t *at = record_start_now(RECORD_KERNEL, &time);
        at = put_pointer(at, kernels[i]);
        at = put_pointer(at, program);
        at = put_pointer(at, cloned_from);
        at = put_number(at, arguments);
        at = put_string(at, name);
        record_commit(cloned_from ? at : put_kernel_limits(at, kernels[i], program), time);
        if (program) objects_record_builds(program);
    }
}

void objects_record_texts(const void *program, uint64_t source, uint64_t options) {
    uint64_t time;
    uint8_t *at = record_start_now(RECORD_SOURCE, &time);
    record_commit(put_number(put_number(put_pointer(at, program), source), options), time);
}

void objects_record_source(void *program, uint32_t count, const char *const *strings, const size_t *lengths) {
    objects_record_texts(program, texts_save(count, strings, lengths), 0);
}

static uint64_t save_text(const char *text, size_t length) { return length ? texts_save(1, &text, &length) : 0; }

void objects_record_options(const char *options) {
    char *copy = options ? malloc(MAX_OPTIONS) : NULL;
    size_t length = copy ? read_text(copy, MAX_OPTIONS, options) : UNREADABLE;
    uint64_t text = length == UNREADABLE ? 0 : save_text(copy, length), time;
    free(copy);
    uint8_t *at = record_start_now(RECORD_OPTIONS, &time);
    record_commit(put_number(at, text), time);
}

static void record_log(cl_program program, cl_device_id device, cl_build_status status) {
    size_t size = 0;
    char name[MAX_NAME] = "", *log = NULL;
    if (DRIVER(clGetProgramBuildInfo)(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size) == CL_SUCCESS) log = calloc(1, size + 1);
    if (log && size) DRIVER(clGetProgramBuildInfo)(program, device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    DRIVER(clGetDeviceInfo)(device, CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    uint64_t text = log ? save_text(log, strlen(log)) : 0, time;
    free(log);
    uint8_t *at = record_start_now(RECORD_BUILD_LOG, &time);
    at = put_number(put_status(put_pointer(at, program), status), text);
    record_commit(put_string(at, name), time);
}

// Returns false while a device is still building.
static bool record_logs(cl_program program) {
    size_t size = 0;
    DRIVER(clGetProgramInfo)(program, CL_PROGRAM_DEVICES, 0, NULL, &size);
    size_t count = size / sizeof(cl_device_id);
    cl_device_id *devices = count ? calloc(count, sizeof(cl_device_id)) : NULL;
    if (!devices || DRIVER(clGetProgramInfo)(program, CL_PROGRAM_DEVICES, size, devices, NULL) != CL_SUCCESS) count = 0;
    bool ended = true;
    for (size_t i = 0; i < count; i++) {
        cl_build_status status = CL_BUILD_NONE;
        DRIVER(clGetProgramBuildInfo)(program, devices[i], CL_PROGRAM_BUILD_STATUS, sizeof status, &status, NULL);
        if (status == CL_BUILD_IN_PROGRESS) ended = false;
        if (status == CL_BUILD_SUCCESS || status == CL_BUILD_ERROR) record_log(program, devices[i], status);
    }
    free(devices);
    return ended;
}

static void add_build(struct build *build) {
    pthread_mutex_lock(&builds_lock);
    build->next = builds;
    STORE(builds, build);
    pthread_mutex_unlock(&builds_lock);
}

static struct build *take_build(void *program) {
    if (!LOAD(builds)) return NULL;
    pthread_mutex_lock(&builds_lock);
    struct build **link = &builds;
    while (*link && program && (*link)->program != program) link = &(*link)->next;
    struct build *build = *link;
    if (build) STORE(*link, build->next);
    pthread_mutex_unlock(&builds_lock);
    return build;
}

void objects_expect_build(void *program) {
    struct build *build = program ? malloc(sizeof *build) : NULL;
    if (!build) return;
    build->program = program;
    add_build(build);
    commands_hook_exit();
}

void objects_drop_build(void *program) {
    for (struct build *build; program && (build = take_build(program));) free(build);
}

void objects_record_builds(void *program) {
    for (struct build *build; (build = take_build(program));) {
        if (!control_has(STOPPED) && !record_logs(build->program) && program) {
            add_build(build);
            return;
        }
        free(build);
    }
}

void objects_forget(void) {
    pthread_mutex_init(&builds_lock, NULL);
    builds = NULL;
}
