// OpenCL calls to stop at, and objects to look at.
#include "../fixture.h"

SCENARIO(objects) {
    struct rig r = set_up();
    cl_mem gone = clCreateBuffer(r.context, CL_MEM_READ_ONLY, 16, NULL, NULL);
    cl_mem big = clCreateBuffer(r.context, CL_MEM_WRITE_ONLY, 1 << 20, NULL, NULL); // @big
    cl_image_format format = {CL_RGBA, CL_FLOAT};
    cl_mem image = clCreateImage2D(r.context, CL_MEM_READ_ONLY, &format, 8, 4, 0, NULL, NULL);
    cl_sampler sampler = clCreateSampler(r.context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, NULL);
    cl_kernel fresh = clCreateKernel(r.program, "bump", NULL);
    cl_event done = NULL;
    MUST(clRetainMemObject(big));
    MUST(clRetainMemObject(big));
    MUST(clReleaseMemObject(big));
    MUST(clReleaseMemObject(gone));
    for (int round = 0; round < 3; round++) {
        int amount = 10 + round;
        MUST(clSetKernelArg(r.kernel, 1, sizeof amount, &amount)); // @set
        MUST(bump_after(&r, 0, NULL, round == 2 ? &done : NULL));
    }
    MUST(clFinish(r.queue));                                        // @finish
    printf("result %d %d\n", result(&r), image && sampler && fresh); // @result
}

SCENARIO(errors) {
    struct rig r = set_up();
    const char *source = "kernel void broken(global int *a) {\n    a[0] = 1;\n    a[1] = undeclared;\n}\n";
    clSetKernelArg(r.kernel, 7, sizeof r.buffer, &r.buffer); // @index
    cl_program program = clCreateProgramWithSource(r.context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, "-DBROKEN", NULL, NULL); // @build
}

MAIN(ENTRY(objects), ENTRY(errors))
