// Ways to crash, and ways to look as if.
#include <assert.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/wait.h>

#include "../fixture.h"

static int *volatile wild = (int *)0x10; // NOLINT: the fault is the test
static sigjmp_buf recovery;

static inline __attribute__((always_inline)) void poke(int value) {
    *wild = value; // @poke
}

__attribute__((noinline)) static void stumble(int value) {
    poke(value); // @stumble
    puts("unreachable");
}

static void *idle(void *unused) {
    for (;;) pause(); // @idle
    return unused;
}

SCENARIO(in_own_code) {
    pthread_t other;
    struct rig r = set_up();
    pthread_create(&other, NULL, idle, NULL);
    cl_event never = clCreateUserEvent(r.context, NULL);
    MUST(bump_after(&r, 1, &never, NULL));
    usleep(50000);
    stumble(1); // @own
    puts("unreachable");
}

SCENARIO(in_driver) {
    struct rig r = set_up();
    MUST(clSetKernelArg(r.kernel, 1, sizeof(int), wild)); // @driver
}

SCENARIO(in_build) { MUST(!set_up().program); }

SCENARIO(in_kernel) {
    struct rig r = set_up();
    r.kernel = clCreateKernel(build(r.context, "kernel void stray(long at) { *(global int *)at = 1; }", ""), "stray", NULL);
    MUST(clSetKernelArg(r.kernel, 0, sizeof(cl_long), &(cl_long){0x20}));
    bump(&r, 1);
    MUST(clFinish(r.queue));
}

SCENARIO(plain) {
    stumble(2);
    puts("unreachable");
}

SCENARIO(failed_assertion) {
    assert(!wild); // @assert
}

SCENARIO(wild_call) {
    ((void (*)(void))wild)(); // @call
    puts("unreachable");
}

__attribute__((noinline)) static int descend(int depth) { // NOLINT: the recursion is the test
    volatile char room[64] = {0};
    return wild ? descend(depth + 1) + room[0] : 0;
}

SCENARIO(overflow) { printf("%d\n", descend(0)); }

static void recover(int signal) { siglongjmp(recovery, signal); }

SCENARIO(handled) {
    signal(SIGSEGV, recover);
    for (volatile int i = 0; i < 3; i++)
        if (!sigsetjmp(recovery, 1)) stumble(3);
    signal(SIGTRAP, SIG_IGN);
    raise(SIGTRAP);
    say("recovered");
}

static void raise_again(int number) {
    signal(number, SIG_DFL);
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_UNBLOCK, &all, NULL);
    raise(number);
    _exit(1);
}

SCENARIO(reraised) {
    signal(SIGSEGV, raise_again);
    stumble(4);
    puts("unreachable");
}

SCENARIO(in_child) {
    if (fork() == 0) set_up(), stumble(5);
    wait(NULL);
}

SCENARIO(leak) {
    for (int i = 0; i < 10; i++) wild = malloc(sizeof *wild);
}

MAIN(ENTRY(in_own_code), ENTRY(in_driver), ENTRY(in_build), ENTRY(in_kernel), ENTRY(plain), ENTRY(failed_assertion), ENTRY(wild_call),
     ENTRY(overflow), ENTRY(handled), ENTRY(reraised), ENTRY(in_child), ENTRY(leak))
