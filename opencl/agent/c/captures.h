// Captures. A dispatch becomes a chain on its own queue: copies into a mapped file, a mark, the kernel, copies,
// a mark. The enqueue waits for none of that, since the chain may wait for something that the program does later.
#pragma once

#include "copies.h"
#include "tell.h"

// A call of clEnqueueNDRangeKernel or clEnqueueTask.
struct launch {
    entry_point real;
    cl_command_queue queue;
    cl_kernel kernel;
    bool task;
    cl_uint dimensions;
    const size_t *offset, *global, *local;
    cl_uint waits;
    const cl_event *wait_list;
    cl_event *event;
    bool program_gets_event;
};

struct capture {
    struct capture *next;
    cl_event *events; // of the chain; the file stays mapped until the last has ended
    uint32_t length;
    uint8_t *file;
    size_t file_size;
    uint32_t id, flags, count;
    unsigned users; // the chain, the owner while it holds the kernel, and the thread that sheds its pages
    struct copy copies[];
};

// captures_ask is tell_for_order for a dispatch. Unless it returns -1, captures_dispatch must follow.
COLD int captures_ask(const struct told *call, struct order *order);
// captures_dispatch makes the call as it is ordered, and ends the conversation.
COLD int32_t captures_dispatch(int conversation, const struct order *order, const struct launch *launch);
// captures_collect lets go of the chains that have ended.
void captures_collect(void);
void captures_drop(struct capture *capture);
// captures_free_svm puts clSVMFree off while a chain may read the block, which the program cannot know of.
void captures_free_svm(entry_point real, void *context, void *block);
int32_t captures_enqueue_free_svm(entry_point real, void *queue, uint32_t count, void *blocks, void *notify, void *data, uint32_t waits, void *wait_list, void *event);
// captures_hook_exit has the calling thread wait for the captures if it ends the process.
void captures_hook_exit(void);
void captures_forget(void);
