// Threads, fork and exec.
#include <pthread.h>
#include <sys/wait.h>

#include "fixture.h"

enum { THREADS = 8, CALLS = 20000, DISPATCHES = 50, SHORT_THREADS = 500 };

static void *work(void *shared) {
    struct rig r = *(struct rig *)shared;
    r.kernel = bump_kernel(&r);
    set_many(r.kernel, CALLS);
    for (int i = 0; i < DISPATCHES; i++) {
        // In Mesa 22, Rusticl's clFinish does not wait for what another thread has flushed.
        cl_event event;
        MUST(bump_after(&r, 0, NULL, &event));
        if (i % 10 == 9) MUST(clFlush(r.queue));
        if (i % 10 == 9) MUST(clWaitForEvents(1, &event));
        MUST(clReleaseEvent(event));
    }
    return NULL;
}

// All threads share one queue, so they collect each other's times.
SCENARIO(threads) {
    struct rig r = set_up();
    pthread_t workers[THREADS];
    for (int i = 0; i < THREADS; i++) pthread_create(&workers[i], NULL, work, &r);
    for (int i = 0; i < THREADS; i++) pthread_join(workers[i], NULL);
    _exit(0);
}

static void *flush(void *queue) {
    MUST(clFlush(queue));
    return NULL;
}

SCENARIO(short_threads) {
    struct rig r = set_up();
    for (int i = 0; i < SHORT_THREADS; i++) {
        pthread_t worker;
        pthread_create(&worker, NULL, flush, r.queue);
        pthread_join(worker, NULL);
    }
}

SCENARIO(simple) {
    struct rig r = set_up();
    bump(&r, 3);
    printf("result %d\n", result(&r));
}

static void reap(void) {
    for (int status; wait(&status) > 0;)
        if (status != 0) exit(92);
}

// Each child initialises OpenCL for itself, which works only if the parent has not.
SCENARIO(fork_first) {
    for (int i = 0; i < 2; i++) {
        if (fork() != 0) continue;
        simple(NULL);
        exit(0);
    }
    reap();
}

// The child goes on with its parent's objects, which only the test driver allows.
SCENARIO(fork_later) {
    struct rig r = set_up();
    bump(&r, 1);
    if (fork() == 0) {
        bump(&r, 2);
        MUST(clFinish(r.queue));
        exit(0);
    }
    reap();
    bump(&r, 4);
    MUST(clFinish(r.queue));
}

SCENARIO(exec) {
    simple(NULL);
    fflush(stdout);
    execl("/proc/self/exe", "again", "simple", NULL);
    exit(93);
}

// The main thread ends first, and the process with its last thread.
SCENARIO(main_thread_exits) {
    simple(NULL);
    pthread_exit(NULL);
}

MAIN(ENTRY(threads), ENTRY(short_threads), ENTRY(simple), ENTRY(fork_first), ENTRY(fork_later), ENTRY(exec), ENTRY(main_thread_exits))
