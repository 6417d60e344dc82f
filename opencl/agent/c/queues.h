// Command queues. The agent turns profiling on in each, and hides that from the program.
#pragma once

#include <pthread.h>

#include "binding.h"

struct command;

// Entries are never freed, so they can be found without a lock; a reused handle takes over the old entry.
struct queue {
    struct queue *next_in_bucket, *next_of_all;
    cl_command_queue handle;
    bool out_of_order;
    bool hides_profiling;
    cl_queue_properties *asked; // the program's property list where ours differs, or NULL
    size_t asked_size;
    uint64_t ended_before; // whatever was enqueued before this time has ended
    pthread_mutex_t lock; // guards the list below, and is never held across a driver call
    struct command *oldest, *newest, *spare;
    size_t pending;
};

struct queue *queues_first(void);
// queues_get adds an entry for a queue that was created in a way the agent does not know.
struct queue *queues_get(cl_command_queue handle);
void queues_record(cl_command_queue handle);

void *queues_create(entry_point real, void *context, void *device, uint64_t properties, int32_t *status);
void *queues_create_with_list(entry_point real, void *context, void *device, const void *list, int32_t *status);
int32_t queues_get_info(entry_point real, void *handle, uint32_t query, size_t room, void *value, size_t *size);
int32_t queues_set_property(entry_point real, void *handle, uint64_t properties, uint32_t enable, void *before);
int32_t queues_get_profiling_info(entry_point real, void *event, uint32_t query, size_t room, void *value, size_t *size);
