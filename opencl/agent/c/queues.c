#include "queues.h"

#include <stdlib.h>

#include "commands.h"
#include "control.h"
#include "memory.h"
#include "standins.h"

enum { BUCKETS = 1021, MAX_PROPERTIES = MAX_PROPERTY_BYTES / sizeof(cl_queue_properties), MAX_NAME = 1024 };

static struct queue *buckets[BUCKETS], *all;
static bool any_hides_profiling;

struct queue *queues_first(void) { return LOAD(all); }

static struct queue *find(cl_command_queue handle) {
    struct queue *queue = LOAD(buckets[(uintptr_t)handle % BUCKETS]);
    while (queue && queue->handle != handle) queue = queue->next_in_bucket;
    return queue;
}

static void push(struct queue **list, struct queue *queue, struct queue **link) {
    *link = LOAD(*list);
    while (!__atomic_compare_exchange_n(list, link, queue, true, __ATOMIC_RELEASE, __ATOMIC_RELAXED)) continue;
}

static struct queue *find_or_add(cl_command_queue handle) {
    struct queue *queue = find(handle);
    if (queue || !(queue = calloc(1, sizeof *queue))) return queue;
    queue->handle = handle;
    queue->out_of_order = true;
    pthread_mutex_init(&queue->lock, NULL);
    push(&buckets[(uintptr_t)handle % BUCKETS], queue, &queue->next_in_bucket);
    push(&all, queue, &queue->next_of_all);
    return queue;
}

struct queue *queues_get(cl_command_queue handle) {
    struct queue *queue = find(handle);
    if (queue) return queue;
    queues_record(handle);
    return find_or_add(handle);
}

static uint8_t *put_device_text(uint8_t *at, cl_device_id device, cl_device_info query) {
    char text[MAX_NAME] = "";
    DRIVER(clGetDeviceInfo)(device, query, sizeof text - 1, text, NULL);
    return put_string(at, text);
}

// A narrower answer fills the low bytes.
static uint8_t *put_device_number(uint8_t *at, cl_device_id device, cl_device_info query, size_t size) {
    uint64_t value = 0;
    DRIVER(clGetDeviceInfo)(device, query, size, &value, NULL);
    return put_number(at, value);
}
#define PUT_DEVICE_NUMBER(at, device, query, type) put_device_number(at, device, query, sizeof(type))

void queues_record(cl_command_queue handle) {
    cl_context context = NULL;
    cl_device_id device = NULL;
    cl_platform_id platform = NULL;
    cl_command_queue_properties properties = 0;
    char platform_name[MAX_NAME] = "", platform_version[MAX_NAME] = "";
    DRIVER(clGetCommandQueueInfo)(handle, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
    DRIVER(clGetCommandQueueInfo)(handle, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    if (DRIVER(clGetCommandQueueInfo)(handle, CL_QUEUE_DEVICE, sizeof device, &device, NULL) != CL_SUCCESS) return;
    if (DRIVER(clGetDeviceInfo)(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL) == CL_SUCCESS) {
        DRIVER(clGetPlatformInfo)(platform, CL_PLATFORM_NAME, sizeof platform_name - 1, platform_name, NULL);
        DRIVER(clGetPlatformInfo)(platform, CL_PLATFORM_VERSION, sizeof platform_version - 1, platform_version, NULL);
    }

    uint64_t time;
    uint8_t *at = record_start_now(RECORD_QUEUE, &time);
    at = put_pointer(at, handle);
    at = put_pointer(at, context);
    at = put_pointer(at, device);
    at = put_number(at, properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    at = put_string(at, platform_name);
    at = put_device_text(at, device, CL_DEVICE_NAME);
    at = put_device_text(at, device, CL_DEVICE_VERSION);
    at = put_device_text(at, device, CL_DRIVER_VERSION);
    at = put_string(at, platform_version);
    at = PUT_DEVICE_NUMBER(at, device, CL_DEVICE_TYPE, cl_device_type);
    at = PUT_DEVICE_NUMBER(at, device, CL_DEVICE_MAX_COMPUTE_UNITS, cl_uint);
    at = PUT_DEVICE_NUMBER(at, device, CL_DEVICE_MAX_WORK_GROUP_SIZE, size_t);
    at = PUT_DEVICE_NUMBER(at, device, CL_DEVICE_LOCAL_MEM_SIZE, cl_ulong);
    record_commit(PUT_DEVICE_NUMBER(at, device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, cl_uint), time);
}

static void set_hiding(struct queue *queue, bool hides_profiling) {
    queue->hides_profiling = hides_profiling;
    if (hides_profiling) STORE(any_hides_profiling, true);
}

static struct queue *remember(cl_command_queue handle, cl_command_queue_properties asked, bool hides_profiling) {
    struct queue *queue = handle ? find_or_add(handle) : NULL;
    if (!queue) return NULL;
    queue->out_of_order = asked & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    set_hiding(queue, hides_profiling);
    free(queue->asked);
    queue->asked = NULL;
    queue->asked_size = 0;
    return queue;
}

static bool needs_profiling(cl_command_queue_properties asked) {
    return !(asked & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE)) && !control_has(STOPPED);
}

// Where creation fails with our change, it is tried again without, so that the program gets its own result.
void *queues_create(entry_point real, void *context, void *device, uint64_t properties, int32_t *status) {
    cl_command_queue (*create)(cl_context, cl_device_id, cl_command_queue_properties, cl_int *) = (void *)real;
    cl_command_queue handle = needs_profiling(properties) ? create(context, device, properties | CL_QUEUE_PROFILING_ENABLE, status) : NULL;
    bool hides_profiling = handle;
    if (!handle) handle = create(context, device, properties, status);
    remember(handle, properties, hides_profiling);
    return handle;
}

void *queues_create_with_list(entry_point real, void *context, void *device, const void *list, int32_t *status) {
    cl_command_queue (*create)(cl_context, cl_device_id, const cl_queue_properties *, cl_int *) = (void *)real;
    cl_queue_properties ours[MAX_PROPERTIES + 2] = {0};
    size_t size = list ? read_properties(ours, MAX_PROPERTY_BYTES, list, sizeof *ours) : 0, at = 0;
    while (ours[at] && ours[at] != CL_QUEUE_PROPERTIES) at += 2;
    cl_command_queue_properties asked = ours[at + 1];
    ours[at] = CL_QUEUE_PROPERTIES;
    ours[at + 1] |= CL_QUEUE_PROFILING_ENABLE;

    cl_command_queue handle = (size || !list) && needs_profiling(asked) ? create(context, device, ours, status) : NULL;
    bool hides_profiling = handle;
    if (!handle) handle = create(context, device, list, status);
    struct queue *queue = remember(handle, asked, hides_profiling);
    if (queue && hides_profiling && (queue->asked = malloc(size + 1))) {
        if (size) memcpy(queue->asked, list, size);
        queue->asked_size = size;
    }
    return handle;
}

int32_t queues_get_info(entry_point real, void *handle, uint32_t query, size_t room, void *value, size_t *size) {
    __typeof__(&clGetCommandQueueInfo) get = (void *)real;
    struct queue *queue = find(handle);
    if (queue && queue->asked && query == CL_QUEUE_PROPERTIES_ARRAY) {
        size_t ours;
        cl_int status = get(handle, query, 0, NULL, &ours);
        if (status != CL_SUCCESS) return status;
        if (value && room < queue->asked_size) return CL_INVALID_VALUE;
        if (value) memcpy(value, queue->asked, queue->asked_size);
        if (size) *size = queue->asked_size;
        return CL_SUCCESS;
    }
    cl_int status = get(handle, query, room, value, size);
    if (status == CL_SUCCESS && queue && queue->hides_profiling && query == CL_QUEUE_PROPERTIES && value)
        *(cl_command_queue_properties *)value &= ~(cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE;
    return status;
}

int32_t queues_set_property(entry_point real, void *handle, uint64_t properties, uint32_t enable, void *before) {
    cl_int (*set)(cl_command_queue, cl_command_queue_properties, cl_bool, cl_command_queue_properties *) = (void *)real;
    const cl_command_queue_properties profiling = CL_QUEUE_PROFILING_ENABLE;
    struct queue *queue = find(handle);
    cl_int status = set(handle, queue && !enable ? properties & ~profiling : properties, enable, before);
    if (status != CL_SUCCESS || !queue) return status;
    if (before && queue->hides_profiling) *(cl_command_queue_properties *)before &= ~profiling;
    if (properties & profiling) set_hiding(queue, !enable);
    if (enable && properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) queue->out_of_order = true;
    return status;
}

// A driver without real profiling, such as the Rusticl of Mesa 22, answers with constants on every queue.
static bool fakes_times(cl_event event) {
    cl_ulong queued = 1;
    return DRIVER(clGetEventProfilingInfo)(event, CL_PROFILING_COMMAND_QUEUED, sizeof queued, &queued, NULL) == CL_SUCCESS && !queued;
}

int32_t queues_get_profiling_info(entry_point real, void *event, uint32_t query, size_t room, void *value, size_t *size) {
    cl_command_queue handle = LOAD(any_hides_profiling) ? commands_queue_of(event) : NULL;
    struct queue *queue = handle ? find(handle) : NULL;
    if (queue && queue->hides_profiling && !fakes_times(event)) return CL_PROFILING_INFO_NOT_AVAILABLE;
    if (unlikely(LOAD(standins_count))) event = standins_kernel_event(event, event);
    return ((__typeof__(&clGetEventProfilingInfo))real)(event, query, room, value, size);
}
