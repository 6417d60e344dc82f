// Finds the edges in a series of frames. One queue computes while another moves the frames before and after.
//
//   cc -g -O1 pipeline.c -o build/pipeline -lOpenCL
//   build/pipeline FRAMES SIZE
#include "sample.h"

enum { STAGES = 5, SLOTS = 2, TILE = 16 };

// A frame on its way through the pipeline.
struct slot {
    cl_uchar4 *pixels, *edges;
    cl_mem input, output;
    cl_event downloaded;
};

struct pipeline {
    cl_command_queue compute, transfer;
    cl_kernel stages[STAGES];
    cl_mem scratch[2];
    struct slot slots[SLOTS];
    int size;
    size_t bytes;
};

static void draw_frame(cl_uchar4 *pixels, int size, int frame) {
    int centre = size / 4 + frame * 16 % (size / 2), radius = size / 5;
    for (int y = 0; y < size; y++) {
        for (int x = 0; x < size; x++) {
            int dx = x - centre, dy = y - size / 2;
            cl_uchar shade = dx * dx + dy * dy < radius * radius ? 240 : (x / 64 + y / 64) % 2 * 90;
            pixels[y * size + x] = (cl_uchar4){{shade, shade, shade, 255}};
        }
    }
}

static cl_event upload(struct pipeline *p, int frame) {
    struct slot *slot = &p->slots[frame % SLOTS];
    clscope_range_begin("draw");
    draw_frame(slot->pixels, p->size, frame);
    clscope_range_end();
    cl_event uploaded;
    must(clEnqueueWriteBuffer(p->transfer, slot->input, CL_FALSE, 0, p->bytes, slot->pixels, 0, NULL, &uploaded), "uploading");
    clFlush(p->transfer);
    return uploaded;
}

static cl_event filter(struct pipeline *p, struct slot *slot, cl_event uploaded) {
    size_t global[2] = {p->size, p->size};
    cl_event filtered = NULL;
    for (int stage = 0; stage < STAGES; stage++) {
        int first = stage == 0, last = stage == STAGES - 1;
        cl_mem in = first ? slot->input : p->scratch[(stage + 1) % 2], out = last ? slot->output : p->scratch[stage % 2];
        SET_ARGUMENT(p->stages[stage], 0, in);
        SET_ARGUMENT(p->stages[stage], 1, out);
        must(clEnqueueNDRangeKernel(p->compute, p->stages[stage], 2, NULL, global, NULL, first, first ? &uploaded : NULL, last ? &filtered : NULL),
             "running a stage");
    }
    clFlush(p->compute);
    clReleaseEvent(uploaded);
    return filtered;
}

static void download(struct pipeline *p, struct slot *slot, cl_event filtered) {
    must(clEnqueueReadBuffer(p->transfer, slot->output, CL_FALSE, 0, p->bytes, slot->edges, 1, &filtered, &slot->downloaded), "downloading");
    clFlush(p->transfer);
    clReleaseEvent(filtered);
}

static void collect(struct pipeline *p, int frame) {
    struct slot *slot = &p->slots[frame % SLOTS];
    must(clWaitForEvents(1, &slot->downloaded), "waiting for a frame");
    clReleaseEvent(slot->downloaded);
    clscope_range_begin("count edges");
    long edges = 0;
    for (int i = 0; i < p->size * p->size; i++) edges += slot->edges[i].s[0] != 0;
    clscope_range_end();
    printf("frame %d: %ld edge pixels\n", frame + 1, edges);
    fflush(stdout);
}

static void set_up(struct pipeline *p, cl_context context, cl_device_id device) {
    static const char *const names[STAGES] = {"to_grey", "blur_rows", "blur_columns", "sobel", "threshold"};
    const float sigma = 1.5f, level = 0.25f;
    p->compute = make_queue(context, device);
    p->transfer = make_queue(context, device);
    cl_program program = build_file(context, device, "pipeline.cl", "-DRADIUS=4");
    for (int stage = 0; stage < STAGES; stage++) {
        p->stages[stage] = make_kernel(program, names[stage]);
        SET_ARGUMENT(p->stages[stage], 2, p->size);
    }
    clReleaseProgram(program);
    SET_ARGUMENT(p->stages[1], 3, sigma);
    SET_ARGUMENT(p->stages[2], 3, sigma);
    SET_ARGUMENT(p->stages[4], 3, level);
    for (int i = 0; i < SLOTS; i++) {
        p->scratch[i] = make_buffer(context, p->bytes);
        p->slots[i] = (struct slot){malloc(p->bytes), malloc(p->bytes), make_buffer(context, p->bytes), make_buffer(context, p->bytes), NULL};
        must(p->slots[i].pixels && p->slots[i].edges ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY, "allocating the frames");
    }
}

static void tear_down(struct pipeline *p) {
    for (int i = 0; i < SLOTS; i++) {
        clReleaseMemObject(p->scratch[i]);
        clReleaseMemObject(p->slots[i].input);
        clReleaseMemObject(p->slots[i].output);
        free(p->slots[i].pixels);
        free(p->slots[i].edges);
    }
    for (int stage = 0; stage < STAGES; stage++) clReleaseKernel(p->stages[stage]);
    clReleaseCommandQueue(p->compute);
    clReleaseCommandQueue(p->transfer);
}

int main(int argc, char **argv) {
    int frames = count_argument(argc, argv, 1, 12, 100000), size = count_argument(argc, argv, 2, 1024, 8192);
    size = (size + TILE - 1) / TILE * TILE;
    struct pipeline p = {.size = size, .bytes = sizeof(cl_uchar4) * size * size};

    clscope_range_begin("set up");
    cl_device_id device = find_device();
    cl_context context = open_context(device);
    set_up(&p, context, device);
    clscope_range_end();

    cl_event uploaded = upload(&p, 0);
    for (int frame = 0; frame < frames; frame++) {
        struct slot *slot = &p.slots[frame % SLOTS];
        clscope_range_begin("frame");
        cl_event filtered = filter(&p, slot, uploaded);
        if (frame > 0) collect(&p, frame - 1);
        if (frame + 1 < frames) uploaded = upload(&p, frame + 1);
        download(&p, slot, filtered);
        clscope_range_end();
    }
    collect(&p, frames - 1);

    tear_down(&p);
    clReleaseContext(context);
    return 0;
}
