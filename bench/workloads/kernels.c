// Launches one kernel whose arguments are (in, in2, out, int n) and prints its time and a checksum.
//
//   cc -O2 kernels.c -o kernels -lOpenCL
//   ./kernels kernels.cl matmul 2 256      FILE KERNEL DIMENSIONS N [GROUP [ITEMS]]
//
// One dimension: N work-items, or ITEMS, in groups of 256, or of GROUP. Two: N x N in groups of 16 x 16.
// Every buffer holds four floats for each of N, or of N x N. A parameter that is an image gets them as pixels.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static void must(cl_int status, const char *what) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "%s: OpenCL error %d\n", what, status);
    exit(2);
}

static double seconds(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + (double)t.tv_nsec * 1e-9;
}

static int takes_image(cl_kernel kernel, cl_uint parameter) {
    cl_kernel_arg_access_qualifier access;
    must(clGetKernelArgInfo(kernel, parameter, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof access, &access, NULL), "parameter");
    return access != CL_KERNEL_ARG_ACCESS_NONE;
}

int main(int argc, char **argv) {
    static char text[1 << 20];
    FILE *file = argc >= 5 && argc <= 7 ? fopen(argv[1], "r") : NULL;
    if (!file || !fread(text, 1, sizeof text - 1, file)) {
        fprintf(stderr, "usage: kernels FILE KERNEL DIMENSIONS N [GROUP [ITEMS]]\n");
        return 2;
    }
    fclose(file);
    int dims = (int)strtol(argv[3], NULL, 10), n = (int)strtol(argv[4], NULL, 10);
    size_t global[2] = {n, n}, local[2] = {dims == 1 ? 256 : 16, 16};
    if (argc > 5) local[0] = strtoul(argv[5], NULL, 10);
    if (argc > 6) global[0] = strtoul(argv[6], NULL, 10);
    size_t count = 4 * (dims == 1 ? (size_t)n : (size_t)n * n), bytes = count * sizeof(float);

    cl_int status;
    cl_platform_id platform;
    cl_device_id device;
    must(clGetPlatformIDs(1, &platform, NULL), "platform");
    must(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "device");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    must(status, "context");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    must(status, "queue");
    const char *source = text;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    must(clBuildProgram(program, 1, &device, "-cl-kernel-arg-info", NULL, NULL), "build");
    cl_kernel kernel = clCreateKernel(program, argv[2], &status);
    must(status, "kernel");

    float *data = malloc(bytes);
    cl_mem buffers[3];
    unsigned seed = 1;
    for (int b = 0; b < 3; b++) {
        for (size_t i = 0; i < count; i++) {
            seed = seed * 1664525u + 1013904223u;
            data[i] = b < 2 ? (float)(seed >> 8) / 16777216.0f : 0;
        }
        const cl_image_format format = {CL_RGBA, CL_FLOAT};
        const cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = n, .image_height = n};
        buffers[b] = takes_image(kernel, b) ? clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shape, data, &status)
                                            : clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, data, &status);
        must(status, "buffer");
        must(clSetKernelArg(kernel, b, sizeof(cl_mem), &buffers[b]), "argument");
    }
    must(clSetKernelArg(kernel, 3, sizeof n, &n), "argument");

    puts("launching");
    fflush(stdout);
    double start = seconds();
    must(clEnqueueNDRangeKernel(queue, kernel, dims, NULL, global, local, 0, NULL, NULL), "launch");
    must(clFinish(queue), "finish");
    double elapsed = seconds() - start;

    const size_t origin[3] = {0}, region[3] = {n, n, 1};
    must(takes_image(kernel, 2) ? clEnqueueReadImage(queue, buffers[2], CL_TRUE, origin, region, 0, 0, data, 0, NULL, NULL)
                                : clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, bytes, data, 0, NULL, NULL),
         "read");
    double checksum = 0;
    for (size_t i = 0; i < count; i++) checksum += data[i];
    printf("%s seconds %.4f checksum %.6g\n", argv[2], elapsed, checksum);

    for (int b = 0; b < 3; b++) clReleaseMemObject(buffers[b]);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    free(data);
    return 0;
}
