// Lets a cloud of bodies fall together. It reads them back after every step, so the device idles while the
// host works: a common mistake, and easy to see on the timeline.
//
//   cc -g -O1 nbody.c -o build/nbody -lOpenCL -lm
//   build/nbody STEPS BODIES
#include <math.h>

#include "sample.h"

// The mean distance between a few of the bodies and all the others.
static double spread(const cl_float4 *bodies, int count) {
    double sum = 0;
    long pairs = 0;
    for (int i = 0; i < count; i += 16) {
        for (int j = 0; j < count; j++, pairs++) {
            double dx = bodies[i].s[0] - bodies[j].s[0], dy = bodies[i].s[1] - bodies[j].s[1], dz = bodies[i].s[2] - bodies[j].s[2];
            sum += sqrt(dx * dx + dy * dy + dz * dz);
        }
    }
    return sum / (double)pairs;
}

int main(int argc, char **argv) {
    int steps = count_argument(argc, argv, 1, 60, 1000000), count = count_argument(argc, argv, 2, 2048, 1 << 20);
    const float step = 0.01f, zero = 0;
    size_t global = count, bytes = global * sizeof(cl_float4);
    cl_float4 *cloud = calloc(global, sizeof *cloud);
    must(cloud ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, "allocating the bodies");
    for (int i = 0; i < count; i++) {
        float n = (float)i;
        cloud[i] = (cl_float4){{sinf(n * 1.1f), sinf(n * 1.7f), sinf(n * 2.3f), 1 / (float)count}};
    }

    cl_device_id device = find_device();
    cl_context context = open_context(device);
    cl_command_queue queue = make_queue(context, device);
    cl_program program = build_file(context, device, "nbody.cl", "");
    cl_kernel accelerate = make_kernel(program, "accelerate"), move = make_kernel(program, "move");
    cl_mem bodies = make_buffer(context, bytes), velocities = make_buffer(context, bytes);
    must(clEnqueueWriteBuffer(queue, bodies, CL_TRUE, 0, bytes, cloud, 0, NULL, NULL), "uploading");
    must(clEnqueueFillBuffer(queue, velocities, &zero, sizeof zero, 0, bytes, 0, NULL, NULL), "clearing");
    SET_ARGUMENT(accelerate, 0, bodies);
    SET_ARGUMENT(accelerate, 1, velocities);
    SET_ARGUMENT(accelerate, 2, count);
    SET_ARGUMENT(accelerate, 3, step);
    SET_ARGUMENT(move, 0, bodies);
    SET_ARGUMENT(move, 1, velocities);
    SET_ARGUMENT(move, 2, step);

    for (int i = 1; i <= steps; i++) {
        must(clEnqueueNDRangeKernel(queue, accelerate, 1, NULL, &global, NULL, 0, NULL, NULL), "accelerating");
        must(clEnqueueNDRangeKernel(queue, move, 1, NULL, &global, NULL, 0, NULL, NULL), "moving");
        must(clEnqueueReadBuffer(queue, bodies, CL_TRUE, 0, bytes, cloud, 0, NULL, NULL), "downloading");
        clscope_range_begin("measure");
        double distance = spread(cloud, count);
        clscope_range_end();
        if (i % 10 == 0 || i == steps) printf("step %d: mean distance %.3f\n", i, distance);
    }

    clReleaseMemObject(bodies);
    clReleaseMemObject(velocities);
    clReleaseKernel(accelerate);
    clReleaseKernel(move);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    free(cloud);
    return 0;
}
