// Ways to wait for commands, and ways to die.
#include <semaphore.h>
#include <signal.h>

#include "fixture.h"

enum { DISPATCHES = 10 };

static void CL_CALLBACK post(cl_event event, cl_int status, void *semaphore) {
    (void)event, (void)status;
    sem_post(semaphore);
}

static void wait_by(const char *way, struct rig *r, cl_event last) {
    static sem_t done;
    cl_int state = CL_QUEUED;
    // In Mesa 22, Rusticl's clFinish does not wait for what has been flushed.
    MUST(strcmp(way, "finish") == 0 ? clFinish(r->queue) : clFlush(r->queue));
    if (strcmp(way, "event") == 0) MUST(clWaitForEvents(1, &last));
    if (strcmp(way, "read") == 0) result(r);
    while (strcmp(way, "poll") == 0 && state != CL_COMPLETE) MUST(clGetEventInfo(last, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
    if (strcmp(way, "callback") == 0) {
        sem_init(&done, 0, 0);
        MUST(clSetEventCallback(last, CL_COMPLETE, post, &done));
        sem_wait(&done);
    }
    if (strcmp(way, "other-queue") == 0) {
        cl_command_queue other = clCreateCommandQueue(r->context, r->device, 0, NULL);
        MUST(clEnqueueMarkerWithWaitList(other, 1, &last, NULL));
        MUST(clFinish(other));
    }
}

// wait_and_die WAY END
SCENARIO(wait_and_die) {
    struct rig r = set_up();
    cl_event last;
    bump(&r, DISPATCHES - 1);
    MUST(bump_after(&r, 0, NULL, &last));
    wait_by(arguments[0], &r, last);
    if (strcmp(arguments[1], "_exit") == 0) _exit(7);
    if (strcmp(arguments[1], "abort") == 0) abort();
    if (strcmp(arguments[1], "kill") == 0) raise(SIGKILL);
}

// Blocks in clWaitForEvents, or spins in clGetEventInfo, until it is killed.
SCENARIO(hang) {
    struct rig r = set_up();
    bump(&r, DISPATCHES);
    MUST(clFinish(r.queue));
    cl_event never = clCreateUserEvent(r.context, NULL);
    signal(SIGTERM, SIG_IGN);
    say("hanging");
    for (cl_int state; arguments[0];) clGetEventInfo(never, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    clWaitForEvents(1, &never);
}

static struct rig leftover;

static void late_work(void) {
    bump(&leftover, DISPATCHES);
    MUST(clFinish(leftover.queue));
}

// The handler is registered between the driver's and the agent's, so it runs after the agent's.
SCENARIO(exit_handler) {
    cl_platform_id platform;
    cl_device_id device;
    MUST(clGetPlatformIDs(1, &platform, NULL));
    MUST(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    atexit(late_work);
    leftover = set_up_on(platform);
}

// Never waits. Its last command cannot end.
SCENARIO(never_waits) {
    struct rig r = set_up();
    for (int round = 0; round < 40; round++) {
        bump(&r, 100);
        MUST(clFlush(r.queue));
        usleep(10000);
    }
    cl_event never = clCreateUserEvent(r.context, NULL);
    MUST(bump_after(&r, 1, &never, NULL));
    _exit(0);
}

// Makes a round of calls for each line of its input.
SCENARIO(rounds) {
    struct rig r = set_up();
    say("ready");
    for (char line[16]; fgets(line, sizeof line, stdin);) {
        bump(&r, DISPATCHES);
        MUST(clFinish(r.queue));
        say("done");
    }
    printf("result %d\n", result(&r));
}

// many CALLS
SCENARIO(many) {
    struct rig r = set_up();
    bump(&r, 1);
    MUST(clFinish(r.queue));
    set_many(r.kernel, (int)strtol(arguments[0], NULL, 10));
    bump(&r, 1);
    printf("result %d\n", result(&r));
}

// Dispatches every few milliseconds for a second and a half.
SCENARIO(steady) {
    struct rig r = set_up();
    for (int i = 0; i < 300; i++) {
        bump(&r, 1);
        MUST(clFinish(r.queue));
        usleep(5000);
    }
}

MAIN(ENTRY(wait_and_die), ENTRY(hang), ENTRY(exit_handler), ENTRY(never_waits), ENTRY(rounds), ENTRY(many), ENTRY(steady))
