// Makes cheap calls on several threads at once, and prints the mean processor time of one.
// That is its whole cost where each thread has a core, and still is where they have to share.
//
//   threads THREADS CALLS_EACH
#include <pthread.h>
#include <time.h>

#include "../../testdata/fixture.h"

enum { MAX_THREADS = 64 };

static int calls;
static pthread_barrier_t together;

struct worker {
    pthread_t thread;
    cl_kernel kernel;
    double nanoseconds;
};

static double thread_time(void) {
    struct timespec t;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
    return (double)t.tv_sec * 1e9 + (double)t.tv_nsec;
}

static void *work(void *data) {
    struct worker *worker = data;
    pthread_barrier_wait(&together);
    double start = thread_time();
    set_many(worker->kernel, calls);
    worker->nanoseconds = thread_time() - start;
    return NULL;
}

int main(int argc, char **argv) {
    static struct worker workers[MAX_THREADS];
    int threads = argc == 3 ? (int)strtol(argv[1], NULL, 10) : 0;
    if (threads < 1 || threads > MAX_THREADS) return 2;
    calls = (int)strtol(argv[2], NULL, 10);
    struct rig r = set_up();
    pthread_barrier_init(&together, NULL, threads);
    for (int i = 0; i < threads; i++) {
        // Spare kernels keep the driver's data for two threads off one cache line.
        for (int spare = 0; spare < 8; spare++) workers[i].kernel = bump_kernel(&r);
        pthread_create(&workers[i].thread, NULL, work, &workers[i]);
    }
    double total = 0;
    for (int i = 0; i < threads; i++) {
        pthread_join(workers[i].thread, NULL);
        total += workers[i].nanoseconds;
    }
    printf("call_ns %.1f\n", total / threads / calls);
    return 0;
}
