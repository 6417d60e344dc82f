// Shades a landscape with lakes in it. The kernel has bugs: relief.cl says how to find them.
//
//   cc -g relief.c -o build/relief -lOpenCL -lm
//   build/relief SIDE
#include <math.h>

#include "sample.h"

int main(int argc, char **argv) {
    int side = count_argument(argc, argv, 1, 256, 8192);
    size_t global[2] = {side, side}, pixels = global[0] * global[1], bytes = pixels * sizeof(float);
    size_t local[2] = {side % 16 ? 1 : 16, side % 8 ? 1 : 8};
    float *picture = malloc(bytes);
    must(picture ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, "allocating the picture");
    for (int y = 0; y < side; y++) {
        for (int x = 0; x < side; x++) {
            float east = (float)x / 23, south = (float)y / 17, lake = -1.05f;
            picture[(size_t)y * side + x] = fmaxf(lake, sinf(east) * cosf(south) + 0.4f * sinf(0.6f * east + 1.7f * south));
        }
    }

    cl_device_id device = find_device();
    cl_context context = open_context(device);
    cl_command_queue queue = make_queue(context, device);
    cl_program program = build_file(context, device, "relief.cl", "");
    cl_kernel shade = make_kernel(program, "shade");
    // The room to spare keeps the kernel's second bug from crashing the program.
    cl_mem roomy = make_buffer(context, 2 * bytes), shaded = make_buffer(context, bytes);
    cl_int status;
    cl_mem ground = clCreateSubBuffer(roomy, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, bytes}, &status);
    must(status, "creating a sub-buffer");
    const float zero = 0;
    must(clEnqueueFillBuffer(queue, roomy, &zero, sizeof zero, 0, 2 * bytes, 0, NULL, NULL), "clearing");
    must(clEnqueueFillBuffer(queue, shaded, &zero, sizeof zero, 0, bytes, 0, NULL, NULL), "clearing");
    must(clEnqueueWriteBuffer(queue, ground, CL_TRUE, 0, bytes, picture, 0, NULL, NULL), "uploading");
    SET_ARGUMENT(shade, 0, ground);
    SET_ARGUMENT(shade, 1, shaded);
    SET_ARGUMENT(shade, 2, side);
    must(clEnqueueNDRangeKernel(queue, shade, 2, NULL, global, local, 0, NULL, NULL), "shading");
    must(clEnqueueReadBuffer(queue, shaded, CL_TRUE, 0, bytes, picture, 0, NULL, NULL), "downloading");

    double sum = 0;
    for (size_t i = 0; i < pixels; i++) sum += picture[i];
    printf("mean brightness %.3f\n", fabs(sum / (double)pixels));

    clReleaseMemObject(ground);
    clReleaseMemObject(roomy);
    clReleaseMemObject(shaded);
    clReleaseKernel(shade);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    free(picture);
    return 0;
}
