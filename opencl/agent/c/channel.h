// The socket to the run's owner. The trace never travels on it, and the program outlives its loss.
#pragma once

#include <stdint.h>

// channel_announce gives the owner the chance to trace this process before the program's own code runs.
void channel_announce(const char *name);
// channel_connect greets the owner, applies its answer, and leaves a thread to hear more.
void channel_connect(const char *name);
void channel_send(uint32_t kind, uint32_t value);
void channel_forget(void);
