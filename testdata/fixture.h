// What the test programs share. Each runs the scenario that its first argument names.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_ENABLE_BETA_EXTENSIONS
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_0_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ITEMS = 64, BYTES = ITEMS * sizeof(int) };

#define BUMP_SOURCE "kernel void bump(global int *a, int k) { a[get_global_id(0)] += k; }\n"
#define MUST(call) must(call, #call)

static inline void must(cl_int status, const char *what) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "%s: OpenCL error %d\n", what, status);
    exit(90);
}

struct rig {
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    cl_kernel kernel;
    cl_mem buffer;
};

static inline cl_program build(cl_context context, const char *source, const char *options) {
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    MUST(status);
    MUST(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    return program;
}

static inline cl_kernel bump_kernel(const struct rig *r) {
    cl_int status, one = 1;
    cl_kernel kernel = clCreateKernel(r->program, "bump", &status);
    MUST(status);
    MUST(clSetKernelArg(kernel, 0, sizeof(cl_mem), &r->buffer));
    MUST(clSetKernelArg(kernel, 1, sizeof one, &one));
    return kernel;
}

static inline struct rig set_up_on(cl_platform_id platform) {
    struct rig r = {.platform = platform};
    cl_int status, zeros[ITEMS] = {0};
    MUST(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &r.device, NULL));
    r.context = clCreateContext(NULL, 1, &r.device, NULL, NULL, &status);
    MUST(status);
    r.queue = clCreateCommandQueue(r.context, r.device, 0, &status);
    MUST(status);
    r.program = build(r.context, BUMP_SOURCE, "-DFIXTURE");
    r.buffer = clCreateBuffer(r.context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, BYTES, zeros, &status);
    MUST(status);
    r.kernel = bump_kernel(&r);
    return r;
}

static inline struct rig set_up(void) {
    cl_platform_id platform;
    MUST(clGetPlatformIDs(1, &platform, NULL));
    return set_up_on(platform);
}

static inline cl_int bump_after(const struct rig *r, cl_uint waits, const cl_event *wait_list, cl_event *event) {
    size_t items = ITEMS;
    return clEnqueueNDRangeKernel(r->queue, r->kernel, 1, NULL, &items, NULL, waits, wait_list, event);
}

static inline void bump(const struct rig *r, int times) {
    for (int i = 0; i < times; i++) MUST(bump_after(r, 0, NULL, NULL));
}

static inline int result(const struct rig *r) {
    int values[ITEMS] = {0};
    MUST(clEnqueueReadBuffer(r->queue, r->buffer, CL_TRUE, 0, BYTES, values, 0, NULL, NULL));
    return values[0];
}

static inline void set_many(cl_kernel kernel, int times) {
    for (int k = 0; k < times; k++) MUST(clSetKernelArg(kernel, 1, sizeof k, &k));
}

// Tells the test how far the program has come.
static inline void say(const char *word) {
    puts(word);
    fflush(stdout);
}

struct scenario {
    const char *name;
    void (*run)(char **arguments);
};

#define SCENARIO(name) static void name(__attribute__((unused)) char **arguments)
#define ENTRY(name) {#name, name}
#define MAIN(...)                                                                     \
    int main(int argc, char **argv) {                                                 \
        static const struct scenario scenarios[] = {__VA_ARGS__};                     \
        for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++) { \
            if (strcmp(argv[1], scenarios[i].name) != 0) continue;                    \
            scenarios[i].run(argv + 2);                                               \
            return 0;                                                                 \
        }                                                                             \
        fputs("no such scenario\n", stderr);                                          \
        return 91;                                                                    \
    }
