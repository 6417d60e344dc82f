// The agent keeps no account of buffers, kernels or programs. It tells the owner of the calls that shape them,
// and answers what the owner wants to know. opencl/agent/conversation.go is the other side.
#pragma once

#include <sys/uio.h>

#include "binding.h"

// Calls of up to this level are told. It falls to TELL_NOTHING once the owner is gone.
extern uint32_t tell_level;

struct told {
    uint32_t function;
    bool returned;
    int32_t status;
    const void *result;
    uint64_t words[MAX_TOLD_PARAMS];
    struct iovec data[MAX_TOLD_PARAMS];
};

struct order {
    uint32_t kind, function, count, more;
    uint64_t words[5];
};

#define COLD __attribute__((cold))

COLD void tell_now(const struct told *call);
COLD void tell_note(const struct told *call);
// tell_for_order answers questions until another order comes. It returns the conversation, which the caller
// must close, or -1 if the owner hung up. A socket for each conversation spares us a lock across the driver's calls.
COLD int tell_for_order(const struct told *call, struct order *order);
// tell_and_answer returns the kind of the last order, or 0.
COLD uint32_t tell_and_answer(const struct told *call);
bool tell_receive(int conversation, void *to, size_t size);
bool tell_answer(int conversation, const void *bytes, size_t size);
// tell_wait waits for the owner: briefly where the program is only profiled, and else for as long as it is there.
bool tell_wait(int socket, short events);
void tell_forget(void);

void *tell_refuse_binaries(uint32_t count, int32_t *statuses, int32_t *status);
