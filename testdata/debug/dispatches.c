// Runs the kernels of kernels.cl: SCENARIO FILE KERNEL N [TIMES].
#include <libgen.h>

#include "../fixture.h"

enum { GROUP = 16, SIDE = 8 };

static char text[1 << 16];

struct job {
    struct rig rig;
    cl_kernel kernel;
    cl_mem in, out;
    int times;
};

static cl_mem buffer_of(cl_context context, int *values, size_t size) {
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, values, &status);
    MUST(status);
    return buffer;
}

// The file's text is put in place of the %s of a pattern.
static struct job load(char **arguments, const char *pattern) {
    static char source[2 * sizeof text], options[4096];
    FILE *file = fopen(arguments[0], "r");
    if (!file || !fread(text, 1, sizeof text - 1, file)) exit(92);
    fclose(file);
    snprintf(source, sizeof source, pattern, text);
    snprintf(options, sizeof options, "-DLIMIT=7 -I %s", dirname(arguments[0]));
    struct job job = {.rig = set_up(), .times = arguments[3] ? (int)strtol(arguments[3], NULL, 10) : 1};
    cl_int status;
    job.kernel = clCreateKernel(build(job.rig.context, source, options), arguments[1], &status);
    MUST(status);
    return job;
}

static struct job prepare(char **arguments, const char *pattern) {
    struct job job = load(arguments, pattern);
    int values[ITEMS + 1], n = (int)strtol(arguments[2], NULL, 10);
    for (int i = 0; i < ITEMS; i++) values[i] = i;
    job.in = buffer_of(job.rig.context, values, BYTES);
    memset(values, -1, sizeof values);
    job.out = buffer_of(job.rig.context, values, sizeof values);
    MUST(clSetKernelArg(job.kernel, 0, sizeof(cl_mem), &job.in));
    MUST(clSetKernelArg(job.kernel, 1, sizeof(cl_mem), &job.out));
    MUST(clSetKernelArg(job.kernel, 2, BYTES, NULL));
    MUST(clSetKernelArg(job.kernel, 3, sizeof n, &n));
    return job;
}

static void report(const struct job *job) {
    int values[ITEMS];
    MUST(clEnqueueReadBuffer(job->rig.queue, job->out, CL_TRUE, 0, BYTES, values, 0, NULL, NULL));
    printf("device: %d %d\n", values[27], values[ITEMS - 1]); // @report
}

static void run(struct job job, cl_uint dimensions, const size_t *global, const size_t *local) {
    for (int round = 0; round < job.times; round++) {
        cl_int status = clEnqueueNDRangeKernel(job.rig.queue, job.kernel, dimensions, NULL, global, local, 0, NULL, NULL); // @enqueue
        MUST(status); // @enqueued
    }
    report(&job);
}

static void run_line(char **arguments, const char *pattern) { run(prepare(arguments, pattern), 1, &(size_t){ITEMS}, &(size_t){GROUP}); }

SCENARIO(plain) { run_line(arguments, "%s"); }
SCENARIO(joined) { run_line(arguments, "#define EXTRA 1\nint extra(void) { return EXTRA; }\n%s\n// the end\n"); }
SCENARIO(renumbered) { run_line(arguments, "int extra(void)\n{\n  int a = 1;\n  a++;\n  a++;\n  return a;\n}\n#line 1\n%s"); }
SCENARIO(square) { run(prepare(arguments, "%s"), 2, (size_t[]){SIDE, SIDE}, (size_t[]){4, 2}); }
SCENARIO(unsized) { run(prepare(arguments, "%s"), 1, &(size_t){ITEMS}, NULL); }

// The kernel can start only after its enqueue has returned.
SCENARIO(gated) {
    struct job job = prepare(arguments, "%s");
    cl_event gate = clCreateUserEvent(job.rig.context, NULL);
    MUST(clEnqueueNDRangeKernel(job.rig.queue, job.kernel, 1, NULL, &(size_t){ITEMS}, &(size_t){GROUP}, 1, &gate, NULL)); // @gated
    MUST(clSetUserEventStatus(gate, CL_COMPLETE));
    report(&job);
}

SCENARIO(images) {
    struct job job = load(arguments, "%s");
    unsigned char pixels[SIDE * SIDE][4];
    for (int i = 0; i < SIDE * SIDE; i++) memcpy(pixels[i], (unsigned char[]){i, 0, 255, 255}, 4);
    const cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = SIDE, .image_height = SIDE};
    cl_mem images[2];
    for (cl_uint i = 0; i < 2; i++) {
        images[i] = clCreateImage(job.rig.context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_RGBA, CL_UNORM_INT8}, &shape, pixels, NULL);
        MUST(clSetKernelArg(job.kernel, i, sizeof(cl_mem), &images[i]));
    }
    cl_sampler sampler = clCreateSampler(job.rig.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, NULL);
    MUST(clSetKernelArg(job.kernel, 2, sizeof(cl_sampler), &sampler));
    MUST(clEnqueueNDRangeKernel(job.rig.queue, job.kernel, 2, NULL, (size_t[]){SIDE, SIDE}, (size_t[]){4, 4}, 0, NULL, NULL));
    MUST(clFinish(job.rig.queue));
    say("painted"); // @painted
}

MAIN(ENTRY(plain), ENTRY(joined), ENTRY(renumbered), ENTRY(square), ENTRY(unsized), ENTRY(gated), ENTRY(images))
