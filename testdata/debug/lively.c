// Threads, processes, libraries and signals, which must all survive breakpoints.
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "../fixture.h"

enum { THREADS = 4, VISITS = 250 };

static volatile long spins;
static long visits;
static volatile sig_atomic_t ticks;

__attribute__((noinline)) static void visit(long who) {
    __atomic_add_fetch(&visits, who >= 0, __ATOMIC_RELAXED); // @visit
}

static void *visit_often(void *who) {
    for (int i = 0; i < VISITS; i++) visit(*(long *)who);
    return NULL;
}

static void *spin(void *unused) {
    for (;;) spins++; // @spin
    return unused;
}

static void tick(int signal) { ticks += signal > 0; }

static int status_of(pid_t child) {
    int status = -1;
    while (waitpid(child, &status, 0) < 0) continue;
    return status;
}

// A timer's signals arrive all along, also while a thread stands at a breakpoint.
SCENARIO(threads) {
    pthread_t all[THREADS];
    long numbers[THREADS];
    signal(SIGALRM, tick);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
    for (long i = 0; i < THREADS; i++) numbers[i] = i, pthread_create(&all[i], NULL, visit_often, &numbers[i]);
    for (int i = 0; i < THREADS; i++) pthread_join(all[i], NULL);
    printf("visits %ld\n", visits);
}

SCENARIO(spinning) {
    pthread_t spinner;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); // lets any debugger attach under Yama
    pthread_create(&spinner, NULL, spin, NULL);
    while (!spins) continue;
    visit(1);
    say("spinning");
    while (getchar() != EOF) visit(2);
    say("done");
}

SCENARIO(main_ends_first) {
    static long who = 3;
    pthread_t last;
    pthread_create(&last, NULL, visit_often, &who);
    pthread_exit(NULL);
}

SCENARIO(children) {
    pid_t child = fork();
    if (child == 0) visit(10), _exit(3);
    int forked = status_of(child);
    if ((child = vfork()) == 0) visit(11), _exit(4); // NOLINT: the call under vfork is the test
    int vforked = status_of(child);
    posix_spawnp(&child, "sh", NULL, NULL, (char *[]){"sh", "-c", "exit 5", NULL}, environ);
    printf("children %d %d %d\n", WEXITSTATUS(forked), WEXITSTATUS(vforked), WEXITSTATUS(status_of(child)));
    fflush(stdout);
    visit(12);
    execl("/proc/self/exe", "lively", "once", NULL);
}

SCENARIO(once) { visit(13); }

// plugin PATH: loads it twice over.
SCENARIO(plugin) {
    for (int round = 1; round <= 2; round++) {
        void *library = dlopen(arguments[0], RTLD_NOW);
        int (*work)(int) = (int (*)(int))dlsym(library, "plugin_work");
        printf("worked %d\n", work(round));
        dlclose(library);
    }
}

MAIN(ENTRY(threads), ENTRY(spinning), ENTRY(main_ends_first), ENTRY(children), ENTRY(once), ENTRY(plugin))
