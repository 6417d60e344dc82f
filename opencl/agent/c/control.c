#include "control.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "aside.h"
#include "callbacks.h"
#include "captures.h"
#include "channel.h"
#include "commands.h"
#include "objects.h"
#include "sites.h"
#include "stream.h"

uint32_t control_state = NOT_STARTED;

// The settings are copied at load, since the program may change its environment.
static char session[PATH_MAX], socket_name[100], left_out[FUNCTION_LIMIT + 1];
static uint64_t window_start, window_end;
static bool call_sites;
static uint32_t level, started_in, forked_from;
static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;

static void copy_setting(char *setting, size_t size, const char *name) {
    const char *value = getenv(name);
    snprintf(setting, size, "%s", value ? value : "");
}

static uint64_t number_setting(const char *name) {
    const char *value = getenv(name);
    return value ? strtoull(value, NULL, 10) : 0;
}

// Another library's constructor may call OpenCL before ours has run.
static void read_settings(void) {
    if (session[0]) return;
    copy_setting(session, sizeof session, ENV_SESSION);
    copy_setting(socket_name, sizeof socket_name, ENV_SOCKET);
    copy_setting(left_out, sizeof left_out, ENV_LEFT_OUT);
    window_start = number_setting(ENV_WINDOW_START);
    window_end = number_setting(ENV_WINDOW_END);
    level = (uint32_t)number_setting(ENV_TELL);
    call_sites = number_setting(ENV_CALL_SITES);
}

static void on_fork_in_child(void) {
    if (started_in) forked_from = started_in;
    started_in = 0;
    pthread_mutex_init(&starting, NULL);
    STORE(control_state, NOT_STARTED);
    stream_forget();
    channel_forget();
    callbacks_forget();
    tell_forget();
    captures_forget();
    commands_forget();
    objects_forget();
    sites_forget();
}

// The mark lets clscope tell a program that made no call from one that the agent never reached.
__attribute__((constructor)) static void on_load(void) {
    int saved_errno = errno;
    read_settings();
    pthread_atfork(NULL, NULL, on_fork_in_child);
    if (level == TELL_ALL) captures_hook_exit();
    char mark[PATH_MAX + sizeof LOADED_MARK + 1];
    snprintf(mark, sizeof mark, "%s/" LOADED_MARK, session);
    int file = session[0] ? open(mark, O_WRONLY | O_CREAT | O_CLOEXEC, 0600) : -1;
    if (file >= 0) close(file);
    if (number_setting(ENV_BY_LINE)) setlinebuf(stdout);
    if (socket_name[0]) channel_announce(socket_name);
    errno = saved_errno;
}

static void start(void) {
    read_settings();
    if (!session[0]) {
        control_set(STOPPED);
        return;
    }
    started_in = (uint32_t)getpid();
    clock_start();
    channel_connect(socket_name, level);
    if (left_out[0] || window_start || window_end) control_set(SELECTIVE);
    if (call_sites) control_set(CALL_SITES);
    if (!stream_open(session, forked_from)) {
        control_set(STOPPED);
        control_report_stop(errno);
    }
}

void control_start(void) {
    struct aside aside = aside_begin();
    pthread_mutex_lock(&starting);
    if (control_has(NOT_STARTED)) {
        start();
        control_clear(NOT_STARTED);
    }
    pthread_mutex_unlock(&starting);
    aside_end(aside);
}

bool control_lists(uint32_t function) {
    if (control_has(STOPPED | PAUSED) || left_out[function] == '1') return false;
    if (!window_start && !window_end) return true;
    uint64_t now = clock_now();
    return now >= window_start && (!window_end || now < window_end);
}

void control_report_stop(int error) { channel_send(MESSAGE_STOPPED, (uint32_t)error); }

const char *control_session(void) { return session; }
