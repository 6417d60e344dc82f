// Work of the agent's own on a thread of the program, which must neither change errno nor be cancelled halfway.
#pragma once

#include <errno.h>
#include <pthread.h>

struct aside {
    int saved_errno, cancel_state;
};

static inline struct aside aside_begin(void) {
    struct aside aside = {.saved_errno = errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &aside.cancel_state);
    return aside;
}

static inline void aside_end(struct aside aside) {
    pthread_setcancelstate(aside.cancel_state, NULL);
    errno = aside.saved_errno;
}
