// Scenarios for the test driver.
#include "fixture.h"

// Uses every platform, each through its own extension function, and prints what those answer.
SCENARIO(platforms) {
    cl_platform_id all[4];
    cl_uint count;
    MUST(clGetPlatformIDs(4, all, &count));
    __typeof__(&clEnqueueMemcpyINTEL) copy[4];
    cl_int (*unknown[4])(void);
    for (cl_uint i = 0; i < count; i++) {
        copy[i] = clGetExtensionFunctionAddressForPlatform(all[i], "clEnqueueMemcpyINTEL");
        unknown[i] = clGetExtensionFunctionAddressForPlatform(all[i], "clUnknownTEST");
    }
    for (cl_uint i = 0; i < count; i++) {
        struct rig r = set_up_on(all[i]);
        char name[64], letter = 0;
        MUST(clGetPlatformInfo(all[i], CL_PLATFORM_NAME, sizeof name, name, NULL));
        MUST(copy[i](r.queue, CL_TRUE, &letter, "?", 1, 0, NULL, NULL));
        printf("%s %c %c\n", name, letter, unknown[i]());
    }
}

SCENARIO(two_devices) {
    struct rig r = set_up();
    cl_device_id devices[2];
    MUST(clGetDeviceIDs(r.platform, CL_DEVICE_TYPE_ALL, 2, devices, NULL));
    cl_context context = clCreateContext(NULL, 2, devices, NULL, NULL, NULL);
    for (int i = 0; i < 2; i++) {
        r.queue = clCreateCommandQueue(context, devices[i], 0, NULL);
        bump(&r, 2 + i);
        MUST(clFinish(r.queue));
    }
}

// dispatches COUNT PAUSE_US
SCENARIO(dispatches) {
    struct rig r = set_up();
    for (long i = strtol(arguments[0], NULL, 10); i > 0; i--) {
        bump(&r, 1);
        usleep((useconds_t)strtol(arguments[1], NULL, 10));
    }
    MUST(clFinish(r.queue));
    _exit(0);
}

MAIN(ENTRY(platforms), ENTRY(two_devices), ENTRY(dispatches))
