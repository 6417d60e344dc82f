// Programs whose dispatches are hard to capture. Each prints what it has computed, which no capture may change.
#include <pthread.h>
#include <stdbool.h>

#include "fixture.h"

#define SET(kernel, index, value) MUST(clSetKernelArg(kernel, index, sizeof(value), &(value)))

static cl_kernel kernel_of(cl_program program, const char *name) {
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    MUST(status);
    return kernel;
}

static cl_kernel build_kernel(const struct rig *r, const char *source, const char *name) { return kernel_of(build(r->context, source, ""), name); }

// The buffer holds 0, 1, 2 and so on.
static cl_mem counting(const struct rig *r, cl_mem_flags flags, size_t count) {
    cl_int status, *values = malloc(count * sizeof *values);
    for (size_t i = 0; i < count; i++) values[i] = (int)i;
    cl_mem buffer = clCreateBuffer(r->context, flags | CL_MEM_COPY_HOST_PTR, count * sizeof *values, values, &status);
    MUST(status);
    free(values);
    return buffer;
}

static void launch(const struct rig *r, cl_kernel kernel, size_t items) {
    MUST(clEnqueueNDRangeKernel(r->queue, kernel, 1, NULL, &items, &(size_t){8}, 0, NULL, NULL));
}

static void print_hash(const void *bytes, size_t size) {
    unsigned hash = 0;
    for (size_t i = 0; i < size; i++) hash = hash * 31 + ((const unsigned char *)bytes)[i];
    printf("%08x\n", hash);
}

static void print_buffer(const struct rig *r, cl_mem buffer) {
    size_t size;
    MUST(clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL));
    cl_mem readable = counting(r, 0, size / sizeof(int));
    void *bytes = malloc(size);
    MUST(clEnqueueCopyBuffer(r->queue, buffer, readable, 0, 0, size, 0, NULL, NULL));
    MUST(clEnqueueReadBuffer(r->queue, readable, CL_TRUE, 0, size, bytes, 0, NULL, NULL));
    print_hash(bytes, size);
    free(bytes);
}

static cl_command_queue new_queue(const struct rig *r, cl_command_queue_properties properties) {
    cl_command_queue queue = clCreateCommandQueue(r->context, r->device, properties, NULL);
    return queue ? queue : clCreateCommandQueue(r->context, r->device, properties & CL_QUEUE_PROFILING_ENABLE, NULL);
}

static void lacks(const char *what) {
    printf("the device lacks %s\n", what);
    exit(0);
}

SCENARIO(arguments_of_all_kinds) {
    struct rig r = set_up();
    cl_kernel kernel = build_kernel(&r,
        "typedef struct { char c; float f; short s[4]; } thing;\n"
        "kernel void kinds(global int *out, thing t, local int *shared, constant int *table, global int *none, int3 v, ulong big) {\n"
        "  size_t l = get_local_id(0), i = get_global_id(0) - get_global_offset(0);\n"
        "  shared[l] = table[i] * t.s[2] + (int)t.f + t.c;\n"
        "  barrier(CLK_LOCAL_MEM_FENCE);\n"
        "  out[i] = shared[7 - l] + (none ? 1000 : v.z) + get_global_id(0) + (big != 0);\n"
        "}\n"
        "kernel void task(global int *out) { out[3] = get_global_size(0) + 40; }\n", "kinds");
    struct { char c; float f; short s[4]; } thing = {3, 20.5f, {1, 2, 5}};
    cl_mem table = counting(&r, CL_MEM_READ_ONLY, ITEMS), none = NULL;
    cl_int3 v = {{1, 2, 9}};
    SET(kernel, 0, r.buffer);
    SET(kernel, 1, thing);
    MUST(clSetKernelArg(kernel, 2, 8 * sizeof(int), NULL));
    SET(kernel, 3, table);
    SET(kernel, 4, none);
    SET(kernel, 5, v);
    // A number that happens to be a buffer's handle.
    cl_ulong big = (uintptr_t)table;
    SET(kernel, 6, big);
    MUST(clEnqueueNDRangeKernel(r.queue, kernel, 1, &(size_t){100}, &(size_t){ITEMS}, &(size_t){8}, 0, NULL, NULL));
    cl_program program;
    cl_kernel both[2];
    MUST(clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, NULL));
    MUST(clCreateKernelsInProgram(program, 2, both, NULL));
    cl_uint parameters;
    MUST(clGetKernelInfo(both[0], CL_KERNEL_NUM_ARGS, sizeof parameters, &parameters, NULL));
    SET(both[parameters != 1], 0, r.buffer);
    MUST(clEnqueueTask(r.queue, both[parameters != 1], 0, NULL, NULL));
    print_buffer(&r, r.buffer);
}

#define ALIAS_SOURCE "kernel void alias(global int *a, global int *b, int n) { int i = get_global_id(0); a[n + i] = 2 * i + 5; b[i] += a[n + i]; }\n"

SCENARIO(aliases) {
    struct rig r = set_up();
    enum { STEP = 1024 };
    cl_kernel kernel = build_kernel(&r, ALIAS_SOURCE, "alias");
    cl_mem whole = counting(&r, 0, 4 * (size_t)STEP), parts[2];
    for (size_t i = 0; i < 2; i++)
        parts[i] = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){(i + 1) * STEP * sizeof(int), 2 * sizeof(int) * STEP}, NULL);
    struct { cl_mem a, b; int n; } pairs[] = {{whole, whole, 0}, {whole, parts[0], STEP}, {parts[0], parts[1], STEP}};
    for (size_t i = 0; i < 3; i++) {
        SET(kernel, 0, pairs[i].a);
        SET(kernel, 1, pairs[i].b);
        SET(kernel, 2, pairs[i].n);
        launch(&r, kernel, ITEMS);
    }
    print_buffer(&r, whole);
}

SCENARIO(past_sub_buffer) {
    struct rig r = set_up();
    cl_mem part = clCreateSubBuffer(r.buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, BYTES / 2}, NULL);
    cl_kernel kernel = build_kernel(&r, "kernel void shift(global int *a, global int *whole) { a[get_global_id(0) + 1] = whole[63] + 3; }", "shift");
    SET(kernel, 0, part);
    SET(kernel, 1, r.buffer);
    launch(&r, kernel, ITEMS / 2);
    print_buffer(&r, r.buffer);
}

SCENARIO(language_version) {
    struct rig r = set_up();
    cl_kernel kernel = build_kernel(&r,
        "kernel void version(global int *a) {\n"
        "  a[0] = __OPENCL_C_VERSION__;\n"
        "#ifdef cl_khr_fp64\n  a[1] = 64;\n#endif\n"
        "#ifdef cl_khr_subgroups\n  a[2] = __OPENCL_C_VERSION__ >= 200;\n#endif\n"
        "  a[3] = __IMAGE_SUPPORT__;\n"
        "}\n", "version");
    SET(kernel, 0, r.buffer);
    MUST(clEnqueueTask(r.queue, kernel, 0, NULL, NULL));
    print_buffer(&r, r.buffer);
}

SCENARIO(variables) {
    struct rig r = set_up();
    size_t room = 0;
    clGetDeviceInfo(r.device, CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, sizeof room, &room, NULL);
    if (!room) lacks("program-scope variables");
    cl_kernel kernel = kernel_of(build(r.context, "global int calls = 5;\nkernel void count(global int *a) { a[calls] = calls; calls++; }", "-cl-std=CL3.0"), "count");
    SET(kernel, 0, r.buffer);
    for (int i = 0; i < 3; i++) MUST(clEnqueueTask(r.queue, kernel, 0, NULL, NULL));
    print_buffer(&r, r.buffer);
}

SCENARIO(inaccessible) {
    struct rig r = set_up();
    static int own[ITEMS];
    cl_mem buffers[] = {counting(&r, CL_MEM_HOST_NO_ACCESS, ITEMS), counting(&r, CL_MEM_HOST_WRITE_ONLY, ITEMS), counting(&r, CL_MEM_HOST_READ_ONLY, ITEMS),
                        clCreateBuffer(r.context, CL_MEM_USE_HOST_PTR, sizeof own, own, NULL)};
    for (size_t i = 0; i < 4; i++) {
        SET(r.kernel, 0, buffers[i]);
        bump(&r, 1);
        print_buffer(&r, buffers[i]);
    }
}

SCENARIO(released_at_once) {
    struct rig r = set_up();
    cl_kernel kernel = build_kernel(&r, "kernel void add(global int *a, global const int *b) { a[get_global_id(0)] += b[get_global_id(0)]; }", "add");
    for (int i = 0; i < 20; i++) {
        cl_mem temporary = counting(&r, 0, ITEMS + i);
        SET(kernel, 0, r.buffer);
        SET(kernel, 1, temporary);
        launch(&r, kernel, ITEMS);
        MUST(clReleaseMemObject(temporary));
    }
    MUST(clReleaseKernel(kernel));
    print_buffer(&r, r.buffer);
}

// The replay of this kernel never ends, and the program has let go of its arguments by the time that the device gets it.
SCENARIO(released_while_held) {
    struct rig r = set_up();
    cl_kernel kernel = build_kernel(&r,
        "kernel void late(global int *whole, global int *part, global int *unused, read_only image2d_t image, sampler_t s) {\n"
        "#ifdef __CLSCOPE__\n  while (!whole[1]) whole[2]++;\n#endif\n"
        "  part[0] = read_imageui(image, s, (int2)(5, 5)).x;\n"
        "}\n", "late");
    cl_mem made[] = {
        clCreateSubBuffer(r.buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, BYTES / 2}, NULL), counting(&r, 0, ITEMS),
        clCreateImage2D(r.context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8}, 1, 1, 0, (char[]){42, 0, 0, 0}, NULL)};
    cl_sampler sampler = clCreateSampler(r.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, NULL);
    SET(kernel, 0, r.buffer);
    for (cl_uint i = 0; i < 3; i++) SET(kernel, 1 + i, made[i]);
    SET(kernel, 4, sampler);
    MUST(clEnqueueTask(r.queue, kernel, 0, NULL, NULL));
    for (int i = 0; i < 3; i++) MUST(clReleaseMemObject(made[i]));
    MUST(clReleaseSampler(sampler));
    printf("%d\n", result(&r));
}

// The driver's allocator gives a sampler the handle that a buffer had.
SCENARIO(handles_reused) {
    enum { MANY = 200 };
    struct rig r = set_up();
    cl_kernel kernel = build_kernel(&r,
        "kernel void pick(global int *out, read_only image2d_t image, sampler_t s) { out[0] += read_imageui(image, s, (int2)(5, 5)).x; }\n", "pick");
    cl_mem buffers[MANY], image = clCreateImage2D(r.context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8}, 1, 1, 0, (char[]){42, 0, 0, 0}, NULL);
    for (int i = 0; i < MANY; i++) buffers[i] = counting(&r, 0, 1 + (size_t)i);
    for (int i = 0; i < MANY; i++) MUST(clReleaseMemObject(buffers[i]));
    cl_sampler sampler = NULL;
    for (int made = 0, reused = 0; !reused && made < 20 * MANY; made++) {
        sampler = clCreateSampler(r.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, NULL);
        for (int i = 0; i < MANY; i++) reused |= (void *)sampler == (void *)buffers[i];
    }
    SET(kernel, 0, r.buffer);
    SET(kernel, 1, image);
    SET(kernel, 2, sampler);
    MUST(clEnqueueTask(r.queue, kernel, 0, NULL, NULL));
    printf("%d\n", result(&r));
}

SCENARIO(images) {
    struct rig r = set_up();
    cl_program program = build(r.context,
        "kernel void flat(read_only image2d_t in, sampler_t s, write_only image2d_t out) {\n"
        "  int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
        "  write_imageui(out, at, read_imageui(in, s, at + (int2)(3, -1)) + 1);\n"
        "}\n"
        "kernel void deep(read_only image3d_t in, read_only image2d_array_t layers, read_only image1d_array_t rows, sampler_t s, global uint *out) {\n"
        "  int i = get_global_id(0);\n"
        "  int4 at = (int4)(i % 5, i % 3, i % 2, 0);\n"
        "  out[i] = read_imageui(in, s, at).y + 256 * read_imageui(layers, s, at).z + 65536 * read_imageui(rows, s, at.xz).w;\n"
        "}\n", "");
    unsigned char pixels[2 * 3 * 5 * 4];
    for (size_t i = 0; i < sizeof pixels; i++) pixels[i] = (unsigned char)(i * 7);
    const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    const cl_mem_object_type types[] = {CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE2D, CL_MEM_OBJECT_IMAGE3D, CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_MEM_OBJECT_IMAGE1D_ARRAY};
    const cl_mem_flags flags[] = {CL_MEM_HOST_NO_ACCESS, 0, 0, 0, 0};
    cl_mem made[5];
    cl_int status;
    for (size_t i = 0; i < 5; i++) {
        cl_image_desc description = {.image_type = types[i], .image_width = 5, .image_height = 3, .image_depth = 2, .image_array_size = 2};
        made[i] = clCreateImage(r.context, flags[i] | CL_MEM_COPY_HOST_PTR, &format, &description, pixels, &status);
        MUST(status);
    }
    cl_sampler sampler = clCreateSampler(r.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, NULL);
    cl_kernel flat = kernel_of(program, "flat"), deep = kernel_of(program, "deep");
    SET(flat, 0, made[0]);
    SET(flat, 1, sampler);
    SET(flat, 2, made[1]);
    MUST(clEnqueueNDRangeKernel(r.queue, flat, 2, NULL, (size_t[]){5, 3}, NULL, 0, NULL, NULL));
    MUST(clEnqueueReadImage(r.queue, made[1], CL_TRUE, (size_t[]){0, 0, 0}, (size_t[]){5, 3, 1}, 0, 0, pixels, 0, NULL, NULL));
    print_hash(pixels, sizeof pixels);
    for (cl_uint i = 0; i < 3; i++) SET(deep, i, made[2 + i]);
    SET(deep, 3, sampler);
    SET(deep, 4, r.buffer);
    launch(&r, deep, ITEMS);
    print_buffer(&r, r.buffer);
}

SCENARIO(shared_memory) {
    struct rig r = set_up();
    cl_device_svm_capabilities svm = 0;
    clGetDeviceInfo(r.device, CL_DEVICE_SVM_CAPABILITIES, sizeof svm, &svm, NULL);
    if (!svm) lacks("shared virtual memory");
    cl_kernel kernel = build_kernel(&r,
        "typedef struct node { global struct node *next; long value; } node;\n"
        "kernel void walk(global node *nodes) { global node *n = nodes + get_global_id(0); n->next->value += n->value + nodes[-1].value; }\n", "walk");
    struct node { struct node *next; cl_long value; } *blocks[4];
    for (int b = 0; b < 4; b++) {
        // The last two are large enough to go back to the system when they are freed.
        blocks[b] = clSVMAlloc(r.context, CL_MEM_READ_WRITE, b < 2 ? ITEMS * sizeof **blocks : 33 << 20, 0);
        MUST(clEnqueueSVMMap(r.queue, CL_TRUE, CL_MAP_WRITE, blocks[b], ITEMS * sizeof **blocks, 0, NULL, NULL));
    }
    for (int b = 0; b < 4; b++) {
        for (int i = 0; i < ITEMS; i++) blocks[b][i] = (struct node){&blocks[1][ITEMS - 1 - i], 100 * b + i};
        MUST(clEnqueueSVMUnmap(r.queue, blocks[b], 0, NULL, NULL));
    }
    MUST(clSetKernelArgSVMPointer(kernel, 0, blocks[0] + 16));
    cl_event gate = clCreateUserEvent(r.context, NULL);
    MUST(clFinish(r.queue));
    // The first dispatch is not told of the block that it reaches, and the program frees others meanwhile.
    MUST(clEnqueueNDRangeKernel(r.queue, kernel, 1, NULL, &(size_t){16}, &(size_t){8}, 1, &gate, NULL));
    clSVMFree(r.context, blocks[2]);
    cl_command_queue other = new_queue(&r, 0);
    MUST(clEnqueueSVMFree(other, 1, (void **)&blocks[3], NULL, NULL, 0, NULL, NULL));
    MUST(clFinish(other));
    MUST(clSetUserEventStatus(gate, CL_COMPLETE));
    MUST(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof *blocks, &blocks[1]));
    launch(&r, kernel, 16);
    MUST(clEnqueueSVMMap(r.queue, CL_TRUE, CL_MAP_READ, blocks[1], ITEMS * sizeof **blocks, 0, NULL, NULL));
    for (int i = 0; i < ITEMS; i++) printf("%ld ", (long)blocks[1][i].value);
}

SCENARIO(user_event_set_later) {
    struct rig r = set_up();
    cl_event gate = clCreateUserEvent(r.context, NULL);
    static const int fives[ITEMS] = {5};
    MUST(clEnqueueWriteBuffer(r.queue, r.buffer, CL_FALSE, 0, BYTES, fives, 1, &gate, NULL));
    bump(&r, arguments[0] ? (int)strtol(arguments[0], NULL, 10) : 3);
    MUST(clSetUserEventStatus(gate, CL_COMPLETE));
    printf("%d\n", result(&r));
}

SCENARIO(user_event_cancelled) {
    struct rig r = set_up();
    cl_event gate = clCreateUserEvent(r.context, NULL), event;
    cl_int state;
    MUST(bump_after(&r, 1, &gate, &event));
    MUST(clSetUserEventStatus(gate, -5));
    printf("%d ", clWaitForEvents(1, &event));
    MUST(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
    printf("%d\n", state < 0);
}

static void CL_CALLBACK enqueue_again(cl_event event, cl_int state, void *data) {
    (void)event, (void)state;
    struct rig *r = data;
    bump(r, 1);
    __atomic_store_n(&r->kernel, NULL, __ATOMIC_RELEASE);
}

SCENARIO(enqueue_in_callback) {
    struct rig r = set_up(), other = r;
    cl_event event;
    other.queue = new_queue(&r, 0);
    MUST(bump_after(&r, 0, NULL, &event));
    MUST(clSetEventCallback(event, CL_COMPLETE, enqueue_again, &other));
    MUST(clFinish(r.queue));
    while (__atomic_load_n(&other.kernel, __ATOMIC_ACQUIRE)) usleep(1000);
    printf("%d\n", result(&other));
}

SCENARIO(other_queue_unflushed) {
    struct rig r = set_up(), other = r;
    cl_event first, second;
    other.queue = new_queue(&r, 0);
    MUST(bump_after(&other, 0, NULL, &first));
    MUST(bump_after(&r, 1, &first, &second));
    MUST(clFinish(other.queue));
    MUST(clWaitForEvents(1, &second));
    printf("%d\n", result(&r));
}

// Each write follows a kernel by its event alone, and must not get into that kernel's capture.
SCENARIO(out_of_order) {
    struct rig r = set_up();
    static int values[20][ITEMS];
    cl_event event, written;
    r.queue = new_queue(&r, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    MUST(bump_after(&r, 0, NULL, &event));
    for (int i = 0; i < 20; i++) {
        values[i][0] = 100 * i;
        MUST(clEnqueueWriteBuffer(r.queue, r.buffer, CL_FALSE, 0, BYTES, values[i], 1, &event, &written));
        MUST(bump_after(&r, 1, &written, &event));
    }
    MUST(clWaitForEvents(1, &event));
    printf("%d\n", result(&r));
}

SCENARIO(event_queries) {
    struct rig r = set_up();
    r.queue = new_queue(&r, CL_QUEUE_PROFILING_ENABLE);
    cl_event event;
    cl_command_type type;
    cl_command_queue queue;
    cl_uint references[2];
    cl_ulong start, end;
    MUST(bump_after(&r, 0, NULL, &event));
    MUST(clRetainEvent(event));
    MUST(clReleaseEvent(event));
    MUST(clFinish(r.queue));
    MUST(clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
    MUST(clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL));
    MUST(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    MUST(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    MUST(clReleaseEvent(event));
    usleep(50000);
    MUST(clGetMemObjectInfo(r.buffer, CL_MEM_REFERENCE_COUNT, sizeof *references, &references[0], NULL));
    MUST(clGetKernelInfo(r.kernel, CL_KERNEL_REFERENCE_COUNT, sizeof *references, &references[1], NULL));
    printf("%x %d %u %u\n", type, queue == r.queue, references[0], references[1]);
    fprintf(stderr, "took %llu ns\n", (unsigned long long)(end - start));
}

SCENARIO(refused_dispatches) {
    struct rig r = set_up();
    size_t items = ITEMS;
    cl_kernel unset = kernel_of(r.program, "bump");
    printf("%d ", clEnqueueNDRangeKernel(r.queue, unset, 1, NULL, &items, NULL, 0, NULL, NULL));
    printf("%d ", clEnqueueNDRangeKernel(r.queue, r.kernel, 1, NULL, &items, &(size_t){7}, 0, NULL, NULL));
    printf("%d ", clEnqueueNDRangeKernel(r.queue, r.kernel, 1, NULL, &(size_t){1 << 15}, &(size_t){1 << 15}, 0, NULL, NULL));
    printf("%d ", clEnqueueNDRangeKernel(r.queue, r.kernel, 4, NULL, (size_t[]){1, 1, 1, 1}, NULL, 0, NULL, NULL));
    printf("%d ", clEnqueueNDRangeKernel(NULL, r.kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    bump(&r, 1);
    printf("%d\n", result(&r));
}

SCENARIO(never_waits) {
    struct rig r = set_up();
    bump(&r, 1);
    result(&r);
    bump(&r, 4);
}

static void *bump_alone(void *shared) {
    struct rig r = *(struct rig *)shared;
    r.queue = new_queue(&r, 0);
    r.buffer = counting(&r, 0, ITEMS);
    r.kernel = bump_kernel(&r);
    bump(&r, 50);
    return (void *)(intptr_t)result(&r);
}

SCENARIO(threads) {
    struct rig r = set_up();
    pthread_t made[4];
    for (int i = 0; i < 4; i++) pthread_create(&made[i], NULL, bump_alone, &r);
    for (int i = 0; i < 4; i++) {
        void *value;
        pthread_join(made[i], &value);
        printf("%d\n", (int)(intptr_t)value);
    }
}

static void *bump_for_ever(void *shared) {
    for (;;) bump(shared, 1);
    return NULL;
}

SCENARIO(exits_beside_a_busy_thread) {
    static struct rig r;
    r = set_up();
    bump(&r, 1);
    result(&r);
    pthread_t thread;
    pthread_create(&thread, NULL, bump_for_ever, &r);
    usleep(100000);
}

static cl_program from_source(const struct rig *r, const char *source) { return clCreateProgramWithSource(r->context, 1, &source, NULL, NULL); }

SCENARIO(compiled_and_linked) {
    struct rig r = set_up();
    char folder[] = "/tmp/clscope-headers-XXXXXX", path[64], options[64];
    snprintf(path, sizeof path, "%s/gone.h", mkdtemp(folder));
    snprintf(options, sizeof options, "-I %s -DSCALE=3", folder);
    FILE *file = fopen(path, "w");
    fputs("#define OFFSET 11\n", file);
    fclose(file);
    cl_program header = from_source(&r, "int helper(int);\n"), units[] = {
        from_source(&r, "#include \"given.h\"\nkernel void bump(global int *a, int k) { a[get_global_id(0)] += helper(k); }\n"),
        from_source(&r, "#include <gone.h>\nint helper(int k) { return k * SCALE + OFFSET; }\n")};
    MUST(clCompileProgram(units[0], 0, NULL, "", 1, &header, (const char *[]){"given.h"}, NULL, NULL));
    MUST(clCompileProgram(units[1], 0, NULL, options, 0, NULL, NULL, NULL, NULL));
    unlink(path);
    rmdir(folder);
    cl_int status;
    r.program = clLinkProgram(r.context, 0, NULL, "", 2, units, NULL, NULL, &status);
    MUST(status);
    for (int i = 0; i < 2; i++) MUST(clReleaseProgram(units[i]));
    r.kernel = bump_kernel(&r);
    bump(&r, 1);
    printf("%d\n", result(&r));
}

// Keeps its binary in the file that the argument names, and builds from source if the driver refuses that.
SCENARIO(cached_binary) {
    struct rig r = set_up();
    static unsigned char bytes[1 << 22], *binary = bytes;
    FILE *file = fopen(arguments[0], "rb");
    size_t size = file ? fread(bytes, 1, sizeof bytes, file) : 0;
    if (file) fclose(file);
    cl_int status = CL_SUCCESS;
    r.program = size ? clCreateProgramWithBinary(r.context, 1, &r.device, &size, (const unsigned char **)&binary, &status, NULL) : NULL;
    printf("%s %d\n", r.program ? "binary" : "source", status);
    if (r.program) {
        MUST(clBuildProgram(r.program, 0, NULL, "", NULL, NULL));
    } else {
        r.program = build(r.context, "kernel void bump(global int *a, int k) { a[get_global_id(0)] += k * N; }", "-DN=17");
        MUST(clGetProgramInfo(r.program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
        MUST(clGetProgramInfo(r.program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
        file = fopen(arguments[0], "wb");
        fwrite(bytes, 1, size, file);
        fclose(file);
    }
    r.kernel = bump_kernel(&r);
    bump(&r, 1);
    printf("%d\n", result(&r));
}

// The module is that of: kernel void k(global int *a) { *a = 9; }
SCENARIO(from_spirv) {
#define OP(code, ...) (uint32_t)(1 + sizeof(uint32_t[]){__VA_ARGS__} / 4) << 16 | (code), __VA_ARGS__
    enum { CAPABILITY = 17, MEMORY_MODEL = 14, ENTRY_POINT = 15, VOID = 19, INT = 21, POINTER = 32, SIGNATURE = 33, CONSTANT = 43 };
    enum { FUNCTION = 54, PARAMETER = 55, LABEL = 248, STORE = 62, RETURN = 1 << 16 | 253, END = 1 << 16 | 56 };
    const uint32_t module[] = {
        0x07230203, 0x00010000, 0, 9, 0, OP(CAPABILITY, 4), OP(CAPABILITY, 6), OP(MEMORY_MODEL, 2, 2), OP(ENTRY_POINT, 6, 1, 'k'),
        OP(VOID, 2), OP(INT, 3, 32, 0), OP(POINTER, 4, 5, 3), OP(SIGNATURE, 5, 2, 4), OP(CONSTANT, 3, 6, 9),
        OP(FUNCTION, 2, 1, 0, 5), OP(PARAMETER, 4, 7), OP(LABEL, 8), OP(STORE, 7, 6), RETURN, END};
    struct rig r = set_up();
    cl_program program = clCreateProgramWithIL(r.context, module, sizeof module, NULL);
    if (!program) lacks("SPIR-V");
    MUST(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    cl_kernel kernel = kernel_of(program, "k");
    SET(kernel, 0, r.buffer);
    launch(&r, kernel, ITEMS);
    printf("%d\n", result(&r));
}

// The second buffer is written by a kernel, and the first in three places by the host.
SCENARIO(partly_written) {
    struct rig r = set_up();
    cl_mem a = clCreateBuffer(r.context, 0, BYTES, NULL, NULL), b = clCreateBuffer(r.context, 0, BYTES, NULL, NULL);
    int values[4] = {0};
    MUST(clEnqueueWriteBuffer(r.queue, a, CL_TRUE, 16, 16, values, 0, NULL, NULL));
    MUST(clEnqueueFillBuffer(r.queue, a, values, sizeof *values, 32, 8, 0, NULL, NULL));
    MUST(clEnqueueWriteBufferRect(r.queue, a, CL_TRUE, (size_t[]){4, 2, 0}, (size_t[]){0, 0, 0}, (size_t[]){8, 2, 1}, 64, 0, 0, 0, values, 0, NULL, NULL));
    cl_kernel kernel = build_kernel(&r, "kernel void take(global const int *a, global int *b) { b[get_global_id(0)] = a[4]; }", "take");
    SET(kernel, 0, a);
    SET(kernel, 1, b);
    launch(&r, kernel, ITEMS);
    launch(&r, kernel, ITEMS);
    MUST(clFinish(r.queue));
}

#define STAGES_SOURCE                                                                                 \
    "kernel void fill(global int *a, int n) { if (get_global_id(0) < n) a[get_global_id(0)] = 7; }\n" \
    "kernel void pass(global int *a, global int *b) {\n"                                              \
    "  b[get_global_id(0)] = a[get_global_id(0)] & 1;\n"                                              \
    "}\n"

// FILLED HOW has a kernel fill so many elements of a new buffer, whose contents another kernel then passes on.
SCENARIO(stages) {
    struct rig r = set_up();
    cl_program program = build(r.context, STAGES_SOURCE, "");
    cl_kernel fill = kernel_of(program, "fill"), pass = kernel_of(program, "pass");
    cl_mem a = clCreateBuffer(r.context, 0, BYTES, NULL, NULL), copy = clCreateBuffer(r.context, 0, BYTES, NULL, NULL);
    int filled = (int)strtol(arguments[0], NULL, 10), rest[ITEMS] = {0};
    size_t start = filled * sizeof(int);
    SET(fill, 0, a);
    SET(fill, 1, filled);
    launch(&r, fill, ITEMS);
    SET(pass, 0, a);
    SET(pass, 1, r.buffer);
    cl_event gate = NULL;
    if (strcmp(arguments[1], "copied") == 0) {
        // The replay of the first kernel may well come after this.
        MUST(clEnqueueCopyBuffer(r.queue, a, copy, 0, 0, BYTES, 0, NULL, NULL));
        SET(pass, 0, copy);
    } else if (strcmp(arguments[1], "written_before") == 0) {
        MUST(clEnqueueWriteBuffer(r.queue, a, CL_TRUE, start, BYTES - start, rest, 0, NULL, NULL));
    } else if (strcmp(arguments[1], "gated") == 0) {
        MUST(clFinish(r.queue));
        gate = clCreateUserEvent(r.context, NULL);
    }
    MUST(clEnqueueNDRangeKernel(r.queue, pass, 1, NULL, &(size_t){ITEMS}, &(size_t){8}, gate != NULL, gate ? &gate : NULL, NULL));
    if (gate || strcmp(arguments[1], "written_after") == 0)
        MUST(clEnqueueWriteBuffer(gate ? new_queue(&r, 0) : r.queue, a, CL_TRUE, start, BYTES - start, rest, 0, NULL, NULL));
    if (gate) MUST(clSetUserEventStatus(gate, CL_COMPLETE));
    MUST(clFinish(r.queue));
}

// WHICH FLAGS WHEN maps elements 40 to 47 of the buffer that the kernel reads (a) or writes (b).
SCENARIO(mapped) {
    struct rig r = set_up();
    cl_kernel pass = build_kernel(&r, STAGES_SOURCE, "pass");
    cl_mem a = counting(&r, 0, 2 * (size_t)ITEMS), mapped = arguments[0][0] == 'a' ? a : r.buffer;
    size_t first = strcmp(arguments[2], "elsewhere") == 0 ? ITEMS : 40;
    void *pointer = clEnqueueMapBuffer(r.queue, mapped, CL_TRUE, arguments[1][0] == 'r' ? CL_MAP_READ : CL_MAP_WRITE, first * sizeof(int), 8 * sizeof(int), 0, NULL, NULL, NULL);
    bool before = strcmp(arguments[2], "before") == 0;
    if (before) MUST(clEnqueueUnmapMemObject(r.queue, mapped, pointer, 0, NULL, NULL));
    SET(pass, 0, a);
    SET(pass, 1, r.buffer);
    launch(&r, pass, ITEMS);
    if (!before) MUST(clEnqueueUnmapMemObject(r.queue, mapped, pointer, 0, NULL, NULL));
    MUST(clFinish(r.queue));
}

// With "parent", a sub-buffer keeps the buffer alive. Whatever the driver makes of the dispatch is fine.
SCENARIO(released) {
    struct rig r = set_up();
    cl_kernel pass = build_kernel(&r, STAGES_SOURCE, "pass");
    cl_mem a = counting(&r, 0, ITEMS);
    if (arguments[0]) clCreateSubBuffer(a, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 16}, NULL);
    SET(pass, 0, a);
    SET(pass, 1, r.buffer);
    MUST(clReleaseMemObject(a));
    clEnqueueNDRangeKernel(r.queue, pass, 1, NULL, &(size_t){ITEMS}, &(size_t){8}, 0, NULL, NULL);
    clFinish(r.queue);
}

// FILE OPTIONS GLOBAL LOCAL BYTES TIMES runs the file's kernel k(out, in) on counting buffers. A LOCAL of 0 leaves it to the driver.
SCENARIO(file) {
    struct rig r = set_up();
    static char source[1 << 20];
    FILE *file = fopen(arguments[0], "r");
    if (!file || !fread(source, 1, sizeof source - 1, file)) exit(92);
    fclose(file);
    size_t numbers[4];
    for (int i = 0; i < 4; i++) numbers[i] = strtoul(arguments[2 + i], NULL, 10);
    cl_kernel kernel = kernel_of(build(r.context, source, arguments[1]), "k");
    cl_mem out = counting(&r, 0, numbers[2] / sizeof(int)), in = counting(&r, 0, numbers[2] / sizeof(int));
    SET(kernel, 0, out);
    SET(kernel, 1, in);
    say("ready");
    for (size_t i = 0; i < numbers[3]; i++) MUST(clEnqueueNDRangeKernel(r.queue, kernel, 1, NULL, &numbers[0], numbers[1] ? &numbers[1] : NULL, 0, NULL, NULL));
    int first[4];
    MUST(clEnqueueReadBuffer(r.queue, out, CL_TRUE, 0, sizeof first, first, 0, NULL, NULL));
    printf("%d %d %d %d\n", first[0], first[1], first[2], first[3]);
}

MAIN(ENTRY(arguments_of_all_kinds), ENTRY(aliases), ENTRY(inaccessible), ENTRY(released_at_once), ENTRY(images), ENTRY(shared_memory),
     ENTRY(user_event_set_later), ENTRY(user_event_cancelled), ENTRY(enqueue_in_callback), ENTRY(other_queue_unflushed), ENTRY(out_of_order),
     ENTRY(event_queries), ENTRY(refused_dispatches), ENTRY(never_waits), ENTRY(threads), ENTRY(compiled_and_linked), ENTRY(cached_binary),
     ENTRY(exits_beside_a_busy_thread), ENTRY(released_while_held), ENTRY(partly_written), ENTRY(past_sub_buffer), ENTRY(language_version), ENTRY(variables), ENTRY(file),
     ENTRY(stages), ENTRY(mapped), ENTRY(released), ENTRY(handles_reused), ENTRY(from_spirv))
