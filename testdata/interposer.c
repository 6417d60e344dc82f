// A user's own tool, which works as a layer and as a preloaded library, and reports each clFinish that it sees.
#include <dlfcn.h>

#include "fixture.h"

#include <CL/cl_layer.h>

static const cl_icd_dispatch *below;

static cl_int CL_API_CALL finish_in_layer(cl_command_queue queue) {
    say("the layer saw clFinish");
    return below->clFinish(queue);
}

cl_int clGetLayerInfo(cl_layer_info query, size_t room, void *value, size_t *size) {
    (void)size;
    if (query != CL_LAYER_API_VERSION || room < sizeof(cl_layer_api_version)) return CL_INVALID_VALUE;
    *(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *target, cl_uint *own_entries, const cl_icd_dispatch **own) {
    static const cl_icd_dispatch table = {.clFinish = finish_in_layer};
    (void)entries;
    below = target;
    *own_entries = sizeof table / sizeof(void *);
    *own = &table;
    return CL_SUCCESS;
}

cl_int clFinish(cl_command_queue queue) {
    say("the preload saw clFinish");
    return ((__typeof__(&clFinish))dlsym(RTLD_NEXT, "clFinish"))(queue);
}
