// The socket to the run's owner. The trace never travels on it, and the program outlives its loss.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

// An owner that is stopped must not hold up a program that is only profiled.
enum { ANSWER_TIMEOUT_MS = 1000 };

// channel_announce gives the owner the chance to trace this process before the program's own code runs.
void channel_announce(const char *name);
// channel_connect greets the owner, applies its answer, and leaves a thread to hear more.
// From then on, calls of that level are told.
void channel_connect(const char *name, uint32_t level);
// channel_send_packet waits for room as long as tell_wait does.
bool channel_send_packet(const struct msghdr *packet);
void channel_send(uint32_t kind, uint32_t value);
void channel_forget(void);
