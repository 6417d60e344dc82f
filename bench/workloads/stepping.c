// Runs one work-group through a loop that writes to a buffer: stepping MEGABYTES TURNS.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdlib.h>

static const char *source =
    "kernel void walk(global uint *cells, uint count, uint turns) {\n"
    "    uint state = get_global_id(0);\n"
    "    for (uint turn = 0; turn < turns; turn++) {\n"
    "        state = state * 1664525 + 1013904223;\n"
    "        cells[(turn * 64 + get_global_id(0)) % count] += state;\n"
    "    }\n"
    "}\n";

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    cl_uint count = (cl_uint)strtoul(argv[1], NULL, 10) << 18, turns = (cl_uint)strtoul(argv[2], NULL, 10), zero = 0;
    size_t items = 64, bytes = count * sizeof count;
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) return 1;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (clBuildProgram(program, 1, &device, "", NULL, NULL)) return 1;
    cl_kernel kernel = clCreateKernel(program, "walk", NULL);
    cl_mem cells = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
    return clEnqueueFillBuffer(queue, cells, &zero, sizeof zero, 0, bytes, 0, NULL, NULL) || clSetKernelArg(kernel, 0, sizeof(cl_mem), &cells) ||
           clSetKernelArg(kernel, 1, sizeof count, &count) || clSetKernelArg(kernel, 2, sizeof turns, &turns) ||
           clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &items, 0, NULL, NULL) || clFinish(queue);
}
