// Commands that move a memory object to or from host memory. Those of a chain never block.
#pragma once

#include "binding.h"

// The layout of agent.Copy.
struct copy {
    uint32_t kind, staged;
    uint64_t object, size, region[3], before, after;
};

// A chain orders commands on any kind of queue: each waits for the program's events, and for the one before it.
// Once a command is refused, no more are enqueued.
struct chain {
    cl_command_queue queue;
    cl_context context;
    cl_event *waits; // the program's, and then the chain's last
    cl_uint program_waits;
    cl_int status;
    // The events of all commands. PoCL 3 crashes when a command fails whose event has been released.
    cl_event *events;
    uint32_t length;
};

// chain_room is the most commands that a chain with so many copies has.
static inline size_t chain_room(uint32_t copies) { return 4 * (size_t)copies + 4; }

static inline cl_event chain_last(const struct chain *chain) { return chain->waits[chain->program_waits]; }
static inline cl_uint chain_count(const struct chain *chain) { return chain->program_waits + (chain_last(chain) != NULL); }
static inline const cl_event *chain_list(const struct chain *chain) { return chain_count(chain) ? chain->waits : NULL; }

// chain_advance takes over the event of a command that has been enqueued with that status.
void chain_advance(struct chain *chain, cl_int status, const cl_event *event);
void chain_release(const cl_event *events, uint32_t length);
void chain_read(struct chain *chain, const struct copy *copy, void *to);
void chain_write(struct chain *chain, const struct copy *copy, void *from);
// copy_now reads on a queue of its own, and waits for that.
bool copy_now(cl_context context, const struct copy *copy, void *to);
// chain_mark has the device store MARK_DONE, once all before it has ended. That needs no thread of ours to be alive.
void chain_mark(struct chain *chain, void *at);
