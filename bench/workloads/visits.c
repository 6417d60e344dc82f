// Passes one line 100,001 times, for a conditional breakpoint. Given an argument, it first makes PoCL start its threads.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

static volatile long total;

__attribute__((noinline)) void visit(long round) { total += round; }

int main(int argc, char **argv) {
    cl_platform_id platform;
    cl_device_id device;
    if (argc > 1 && argv[1] && clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS) clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    for (long round = 0; round <= 100000; round++) visit(round);
    return 0;
}
