#include "channel.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "control.h"

enum {
    // An owner that is stopped must not hold up the program.
    ANSWER_TIMEOUT_MS = 1000,
    // Above the descriptors that programs and shells choose by number.
    LOWEST_DESCRIPTOR = 200,
};

struct message {
    uint32_t kind, value;
};

static int channel = -1;
static ino_t channel_inode;

// The program may have closed our descriptor and opened something else under its number.
static bool channel_is_ours(void) {
    struct stat status;
    return channel >= 0 && fstat(channel, &status) == 0 && S_ISSOCK(status.st_mode) && status.st_ino == channel_inode;
}

void channel_send(uint32_t kind, uint32_t value) {
    struct message message = {kind, value};
    if (channel_is_ours()) send(channel, &message, sizeof message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

// Returns false once the owner is gone.
static bool obey_next(int timeout_ms) {
    struct pollfd waiting = {.fd = channel, .events = POLLIN};
    if (poll(&waiting, 1, timeout_ms) <= 0) return true;
    struct message message;
    if (!channel_is_ours() || recv(channel, &message, sizeof message, MSG_DONTWAIT) != sizeof message) return false;
    if (message.kind == MESSAGE_PAUSE) control_set(PAUSED);
    if (message.kind == MESSAGE_RESUME) control_clear(PAUSED);
    channel_send(MESSAGE_DONE, message.value);
    return true;
}

static void *listen_to_owner(void *unused) {
    prctl(PR_SET_NAME, "clscope-agent");
    while (obey_next(-1)) continue;
    control_clear(PAUSED);
    return unused;
}

static int connect_to_owner(const char *name) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(name);
    memcpy(address.sun_path + 1, name, length);
    int low = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (low < 0) return -1;
    struct ucred owner;
    socklen_t size = sizeof owner;
    if (connect(low, (struct sockaddr *)&address, (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length)) != 0 ||
        getsockopt(low, SOL_SOCKET, SO_PEERCRED, &owner, &size) != 0 || owner.uid != geteuid()) {
        close(low);
        return -1;
    }
    int high = fcntl(low, F_DUPFD_CLOEXEC, LOWEST_DESCRIPTOR);
    if (high < 0) return low;
    close(low);
    return high;
}

void channel_connect(const char *name) {
    struct stat status;
    channel = connect_to_owner(name);
    if (channel < 0 || fstat(channel, &status) != 0) return;
    channel_inode = status.st_ino;
    channel_send(MESSAGE_HELLO, CHANNEL_VERSION);
    if (!obey_next(ANSWER_TIMEOUT_MS)) return;

    // The thread inherits this mask, so it never takes a signal that is meant for the program.
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t listener;
    if (pthread_create(&listener, NULL, listen_to_owner, NULL) == 0) pthread_detach(listener);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void channel_forget(void) {
    if (channel_is_ours()) close(channel);
    channel = -1;
}
