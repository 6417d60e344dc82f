// The socket to the run's owner. The trace never travels on it, and the program outlives its loss.
#pragma once

#include <stdint.h>

// channel_connect greets the owner, applies its answer, and leaves a thread to hear more.
void channel_connect(const char *name);
void channel_send(uint32_t kind, uint32_t value);
void channel_forget(void);
