// A loader for the one driver that TEST_LOADER_DRIVER names. It knows nothing of layers, like those from
// before 2021, unless it is built with NEWER: it then has a layer, and a dispatch entry that OpenCL 3.0 lacks.
#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>

// Every argument of an OpenCL function is passed as one or two words, so one signature forwards them all.
typedef uintptr_t word;
#define PARAMETERS word a, word b, word c, word d, word e, word f, word g, word h, word i, word j
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j
typedef word (*entry)(PARAMETERS);

#define FORWARD(name)                                  \
    word forward_##name(PARAMETERS) __asm__(#name);    \
    word forward_##name(PARAMETERS) { return a ? (*(entry **)a)[offsetof(cl_icd_dispatch, name) / sizeof(entry)](ARGUMENTS) : (word)CL_INVALID_VALUE; }

FORWARD(clGetPlatformInfo)
FORWARD(clGetDeviceIDs)
FORWARD(clGetDeviceInfo)
FORWARD(clCreateCommandQueue)
FORWARD(clGetCommandQueueInfo)
FORWARD(clCreateBuffer)
FORWARD(clCreateProgramWithSource)
FORWARD(clBuildProgram)
FORWARD(clGetProgramInfo)
FORWARD(clGetProgramBuildInfo)
FORWARD(clCreateKernel)
FORWARD(clGetKernelInfo)
FORWARD(clSetKernelArg)
FORWARD(clEnqueueNDRangeKernel)
FORWARD(clEnqueueReadBuffer)
FORWARD(clFlush)
FORWARD(clFinish)
FORWARD(clGetEventInfo)
FORWARD(clGetEventProfilingInfo)
FORWARD(clRetainEvent)
FORWARD(clReleaseEvent)

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count, const cl_device_id *devices,
                           void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *), void *data, cl_int *status) {
    return (*(cl_icd_dispatch **)devices[0])->clCreateContext(properties, count, devices, notify, data, status);
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events) { return (*(cl_icd_dispatch **)events[0])->clWaitForEvents(count, events); }

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
    void *(*find)(const char *) = dlsym(dlopen(getenv("TEST_LOADER_DRIVER"), RTLD_NOW), "clGetExtensionFunctionAddress");
    return ((__typeof__(&clGetPlatformIDs))find("clIcdGetPlatformIDsKHR"))(room, platforms, count);
}

#ifdef NEWER
enum { KNOWN_ENTRIES = 149, ENTRIES = KNOWN_ENTRIES + 1 };

static word from_the_future(PARAMETERS) { return a + b + c + d + e + f + g + h + i + j; }

// Calls the newest entry through the layer, filling what that leaves out as the specification says.
word clFromTheFuture(PARAMETERS) {
    static entry below[ENTRIES] = {[KNOWN_ENTRIES] = from_the_future};
    cl_int (*init)(cl_uint, const entry *, cl_uint *, const entry **) = dlsym(dlopen(getenv("OPENCL_LAYERS"), RTLD_NOW), "clInitLayer");
    const entry *layer;
    cl_uint entries;
    if (init(ENTRIES, below, &entries, &layer) != CL_SUCCESS) return 0;
    return (entries > KNOWN_ENTRIES && layer[KNOWN_ENTRIES] ? layer : below)[KNOWN_ENTRIES](ARGUMENTS);
}
#endif
