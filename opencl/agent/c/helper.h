// The agent's own threads.
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

// helper_start blocks all signals in the new thread, so that it never takes one that is meant for the program.
static inline bool helper_start(void *(*run)(void *), void *data) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    bool started = pthread_create(&thread, NULL, run, data) == 0 && pthread_detach(thread) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}
