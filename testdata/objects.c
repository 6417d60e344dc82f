// Objects, arguments and commands whose recording is checked value by value.
#include <clscope_markers.h>

#include "fixture.h"

static void run(const struct rig *r, cl_kernel kernel) {
    size_t global[] = {8, 4}, local[] = {4, 2};
    MUST(clEnqueueNDRangeKernel(r->queue, kernel, 2, NULL, global, local, 0, NULL, NULL));
    MUST(clFinish(r->queue));
}

SCENARIO(arguments_of_every_kind) {
    struct rig r = set_up();
    cl_program program = build(r.context,
                               "// kernel void blend(int wrong) {}\n"
                               "kernel void blend(global int *out, float gain, long big, float4 tint,\n"
                               "                local int *scratch, unsigned char small) { out[0] = gain + big + tint.y + small; }",
                               "");
    cl_kernel kernel = clCreateKernel(program, "blend", NULL);
    cl_float gain = 0.5f;
    cl_long big = -5000000000;
    cl_float4 tint = {{1, 2, 3, 4.5f}};
    cl_uchar small = 200;
    MUST(clSetKernelArg(kernel, 0, sizeof(cl_mem), &r.buffer));
    MUST(clSetKernelArg(kernel, 1, sizeof gain, &gain));
    MUST(clSetKernelArg(kernel, 2, sizeof big, &big));
    MUST(clSetKernelArg(kernel, 3, sizeof tint, &tint));
    MUST(clSetKernelArg(kernel, 4, 128, NULL));
    MUST(clSetKernelArg(kernel, 5, sizeof small, &small));
    run(&r, kernel);
    cl_kernel clone = clCloneKernel(kernel, NULL);
    gain = 2;
    MUST(clSetKernelArg(kernel, 1, sizeof gain, &gain));
    run(&r, kernel);
    run(&r, clone);
}

// Each kernel is released before the next is made, so the driver hands out the same address again.
SCENARIO(reused_handles) {
    struct rig r = set_up();
    cl_program program = build(r.context, "kernel void even(global int *a) { a[0] = 0; } kernel void odd(global int *a) { a[0] = 1; }", "");
    for (int i = 0; i < 9; i++) {
        cl_kernel kernel = clCreateKernel(program, i % 2 ? "odd" : "even", NULL);
        MUST(clSetKernelArg(kernel, 0, sizeof(cl_mem), &r.buffer));
        run(&r, kernel);
        MUST(clReleaseKernel(kernel));
    }
}

static void CL_CALLBACK built(cl_program program, void *data) {
    (void)data;
    cl_uint devices;
    MUST(clGetProgramInfo(program, CL_PROGRAM_NUM_DEVICES, sizeof devices, &devices, NULL));
}

SCENARIO(builds) {
    struct rig r = set_up();
    const char *pieces[] = {"kernel void broken() { nonsense; }ignored", "\n// second piece\n"}, *source = BUMP_SOURCE;
    size_t lengths[] = {34, 0}, size;
    cl_program broken = clCreateProgramWithSource(r.context, 2, pieces, lengths, NULL);
    if (clBuildProgram(broken, 0, NULL, "-DBROKEN=1", built, NULL) == CL_SUCCESS) exit(90);
    MUST(clReleaseProgram(broken));

    cl_program compiled = clCreateProgramWithSource(r.context, 1, &source, NULL, NULL);
    MUST(clCompileProgram(compiled, 0, NULL, "-DCOMPILED", 0, NULL, NULL, NULL, NULL));
    cl_program linked = clLinkProgram(r.context, 0, NULL, "", 1, &compiled, NULL, NULL, NULL);
    MUST(clCreateKernelsInProgram(linked, 1, &r.kernel, NULL));
    MUST(clSetKernelArg(r.kernel, 0, sizeof(cl_mem), &r.buffer));
    set_many(r.kernel, 1);
    bump(&r, 1);

    MUST(clGetProgramInfo(r.program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    unsigned char *binary = malloc(size);
    MUST(clGetProgramInfo(r.program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    r.program = clCreateProgramWithBinary(r.context, 1, &r.device, &size, (const unsigned char **)&binary, NULL, NULL);
    free(binary);
    MUST(clBuildProgram(r.program, 0, NULL, NULL, NULL, NULL));
    r.kernel = bump_kernel(&r);
    bump(&r, 1);
    MUST(clFinish(r.queue));
}

SCENARIO(transfers) {
    struct rig r = set_up();
    static char host[4096];
    const size_t origin[] = {0, 0, 0}, rectangle[] = {16, 4, 1}, pixels[] = {8, 4, 1};
    cl_mem other = clCreateBuffer(r.context, 0, BYTES, NULL, NULL);
    cl_image_format format = {CL_RGBA, CL_FLOAT};
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 4};
    cl_mem image = clCreateImage(r.context, 0, &format, &shape, NULL, NULL);
    MUST(clEnqueueWriteBuffer(r.queue, r.buffer, CL_FALSE, 0, 100, host, 0, NULL, NULL));
    MUST(clEnqueueWriteImage(r.queue, image, CL_FALSE, origin, pixels, 0, 0, host, 0, NULL, NULL));
    MUST(clEnqueueCopyBuffer(r.queue, r.buffer, other, 0, 0, 32, 0, NULL, NULL));
    MUST(clEnqueueFillBuffer(r.queue, other, host, 4, 0, 40, 0, NULL, NULL));
    MUST(clEnqueueReadBufferRect(r.queue, r.buffer, CL_TRUE, origin, origin, rectangle, 32, 0, 32, 0, host, 0, NULL, NULL));
    void *mapped = clEnqueueMapBuffer(r.queue, other, CL_TRUE, CL_MAP_READ, 0, 24, 0, NULL, NULL, NULL);
    MUST(clEnqueueUnmapMemObject(r.queue, other, mapped, 0, NULL, NULL));
    MUST(clFinish(r.queue));
}

// Prints the driver's own durations, on an out-of-order queue if there is an argument.
SCENARIO(own_profiling) {
    struct rig r = set_up();
    r.queue = clCreateCommandQueue(r.context, r.device, CL_QUEUE_PROFILING_ENABLE | (arguments[0] ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0), NULL);
    cl_event events[20], gate = clCreateUserEvent(r.context, NULL);
    for (int i = 0; i < 20; i++) MUST(bump_after(&r, i == 0, i == 0 ? &gate : NULL, &events[i]));
    MUST(clSetUserEventStatus(gate, CL_COMPLETE));
    MUST(clWaitForEvents(20, events));
    cl_ulong total = 0, start, end;
    for (int i = 0; i < 20; i++) {
        MUST(clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
        MUST(clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
        total += end - start;
    }
    printf("%lu\n", (unsigned long)total);
}

SCENARIO(chain) {
    struct rig r = set_up();
    cl_event events[4];
    for (int i = 0; i < 4; i++) MUST(bump_after(&r, i > 0, i > 0 ? &events[i - 1] : NULL, &events[i]));
    MUST(clWaitForEvents(1, &events[3]));
}

SCENARIO(polls) {
    struct rig r = set_up();
    cl_event gate = clCreateUserEvent(r.context, NULL);
    cl_int state;
    for (int i = 0; i < 1000000; i++) {
        if (i == 600000) MUST(clSetUserEventStatus(gate, CL_COMPLETE));
        MUST(clGetEventInfo(gate, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
    }
    _exit(0);
}

SCENARIO(ranges) {
    clscope_range_begin("outer");
    struct rig r = set_up();
    for (int i = 0; i < 3; i++) {
        clscope_range_begin("inner");
        MUST(clFinish(r.queue)); // the call site
        clscope_range_end();
    }
    clscope_range_end();
    clscope_range_end();
    clscope_range_begin("never ended");
}

SCENARIO(command_buffer) {
    struct rig r = set_up();
#define EXTENSION(name) __typeof__(&(name)) name##_ = clGetExtensionFunctionAddressForPlatform(r.platform, #name)
    EXTENSION(clCreateCommandBufferKHR);
    EXTENSION(clCommandNDRangeKernelKHR);
    EXTENSION(clFinalizeCommandBufferKHR);
    EXTENSION(clEnqueueCommandBufferKHR);
    size_t items = ITEMS;
    cl_command_buffer_khr commands = clCreateCommandBufferKHR_(1, &r.queue, NULL, NULL);
    MUST(clCommandNDRangeKernelKHR_(commands, NULL, NULL, r.kernel, 1, NULL, &items, NULL, 0, NULL, NULL, NULL));
    MUST(clFinalizeCommandBufferKHR_(commands));
    MUST(clEnqueueCommandBufferKHR_(0, NULL, commands, 0, NULL, NULL));
    MUST(clFinish(r.queue));
    printf("result %d\n", result(&r));
}

MAIN(ENTRY(arguments_of_every_kind), ENTRY(reused_handles), ENTRY(builds), ENTRY(transfers), ENTRY(own_profiling), ENTRY(polls), ENTRY(ranges),
     ENTRY(chain), ENTRY(command_buffer))
