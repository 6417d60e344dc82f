// What the samples share: finding a device, building a file, and stopping at an error.
#pragma once

#define CL_TARGET_OPENCL_VERSION 200
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The ranges on the timeline come from clscope's marker header, where the compiler finds it.
#if __has_include(<clscope_markers.h>)
#include <clscope_markers.h>
#else
#define clscope_range_begin(name) ((void)(name))
#define clscope_range_end() ((void)0)
#endif

static inline void must(cl_int status, const char *what) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "%s failed with OpenCL error %d\n", what, status);
    exit(1);
}

// Takes a GPU if any platform has one, and otherwise any device.
static inline cl_device_id find_device(void) {
    enum { MAX_PLATFORMS = 16 };
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    must(clGetPlatformIDs(MAX_PLATFORMS, platforms, &count), "finding a platform");
    cl_device_id chosen = NULL;
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++) {
        cl_device_id device;
        cl_device_type type = 0;
        if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS) continue;
        clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
        if (type & CL_DEVICE_TYPE_GPU) return device;
        if (!chosen) chosen = device;
    }
    must(chosen ? CL_SUCCESS : CL_DEVICE_NOT_FOUND, "finding a device");
    return chosen;
}

static inline cl_context open_context(cl_device_id device) {
    char name[256] = "";
    clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    printf("device: %s\n", name);
    cl_int status;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    must(status, "creating the context");
    return context;
}

static inline cl_program build_file(cl_context context, cl_device_id device, const char *path, const char *options) {
    static char text[1 << 16];
    FILE *file = fopen(path, "r");
    if (!file) {
        perror(path);
        exit(1);
    }
    size_t length = fread(text, 1, sizeof text, file);
    fclose(file);
    const char *source = text;
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &source, &length, &status);
    must(status, "creating the program");
    status = clBuildProgram(program, 1, &device, options, NULL, NULL);
    if (status != CL_SUCCESS && clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof text, text, NULL) == CL_SUCCESS)
        fputs(text, stderr);
    must(status, "building the program");
    return program;
}

static inline cl_command_queue make_queue(cl_context context, cl_device_id device) {
    cl_int status;
    char version[256] = "";
    clGetDeviceInfo(device, CL_DEVICE_VERSION, sizeof version - 1, version, NULL);
    cl_command_queue queue = strncmp(version, "OpenCL 1.", 9) == 0 ? clCreateCommandQueue(context, device, 0, &status)
                                                                   : clCreateCommandQueueWithProperties(context, device, NULL, &status);
    must(status, "creating a queue");
    return queue;
}

static inline cl_kernel make_kernel(cl_program program, const char *name) {
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    must(status, name);
    return kernel;
}

static inline cl_mem make_buffer(cl_context context, size_t bytes) {
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, &status);
    must(status, "creating a buffer");
    return buffer;
}

// Reads the program's argument number `index` as a count from 1 to `most`.
static inline int count_argument(int argc, char **argv, int index, int fallback, int most) {
    long count = index < argc ? strtol(argv[index], NULL, 10) : fallback;
    if (count >= 1 && count <= most) return (int)count;
    fprintf(stderr, "argument %d must be a number from 1 to %d\n", index, most);
    exit(2);
}

#define SET_ARGUMENT(kernel, index, value) must(clSetKernelArg(kernel, index, sizeof(value), &(value)), "setting " #value)
