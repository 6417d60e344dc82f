#include "channel.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "control.h"
#include "held.h"
#include "helper.h"
#include "tell.h"
#include "texts.h"

enum {
    LONELINESS_CHECK_MS = 500,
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

bool channel_send_packet(const struct msghdr *packet) {
    while (channel_is_ours()) {
        if (sendmsg(channel, packet, MSG_NOSIGNAL | MSG_DONTWAIT) >= 0) return true;
        if (errno != EAGAIN || !tell_wait(channel, POLLOUT)) break;
    }
    return false;
}

// Returns false once the owner is gone.
static bool obey_next(int timeout_ms) {
    struct pollfd waiting = {.fd = channel, .events = POLLIN};
    if (poll(&waiting, 1, timeout_ms) <= 0) {
        held_look_after(false);
        return channel_is_ours();
    }
    static struct {
        struct message head;
        char text[MAX_PRINTED];
    } packet;
    ssize_t size = channel_is_ours() ? recv(channel, &packet, sizeof packet, MSG_DONTWAIT) : 0;
    if (size < (ssize_t)sizeof packet.head) return false;
    struct message message = packet.head;
    if (message.kind == MESSAGE_PRINT) {
        write_all(STDOUT_FILENO, packet.text, (size_t)size - sizeof message);
        return true;
    }
    if (message.kind == MESSAGE_RESULTS || message.kind == MESSAGE_RUN_HELD) {
        held_release(message.value, message.kind == MESSAGE_RESULTS);
        return true;
    }
    if (message.kind == MESSAGE_ASK) {
        tell_and_answer(&(struct told){.function = ASKED_FOR});
        return true;
    }
    if (message.kind == MESSAGE_PAUSE) control_set(PAUSED);
    if (message.kind == MESSAGE_RESUME) control_clear(PAUSED);
    channel_send(MESSAGE_DONE, message.value);
    return true;
}

// After pthread_exit in main, a process ends with its last thread, which must not be kept waiting for ours.
static bool is_last_thread(void) {
    enum { FIELDS_FROM_STATE_TO_THREADS = 17 };
    char text[512] = "";
    int file = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
    if (file < 0) return false;
    const char *field = read(file, text, sizeof text - 1) > 0 ? strrchr(text, ')') : NULL;
    close(file);
    if (!field || field[2] != 'Z') return false;
    for (int i = 0; field && i <= FIELDS_FROM_STATE_TO_THREADS; i++) field = strchr(field + 1, ' ');
    return field && strtol(field, NULL, 10) <= 2;
}

static void *listen_to_owner(void *unused) {
    prctl(PR_SET_NAME, "clscope-agent");
    while (obey_next(LONELINESS_CHECK_MS) && !is_last_thread()) continue;
    control_clear(PAUSED);
    STORE(tell_level, TELL_NOTHING);
    held_release_all();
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

void channel_announce(const char *name) {
    struct pollfd owner = {.fd = connect_to_owner(name), .events = POLLIN};
    if (owner.fd < 0) return;
    struct message message = {MESSAGE_LOADED, CHANNEL_VERSION};
    if (send(owner.fd, &message, sizeof message, MSG_NOSIGNAL) == sizeof message) poll(&owner, 1, ANSWER_TIMEOUT_MS);
    close(owner.fd);
}

void channel_connect(const char *name, uint32_t level) {
    struct stat status;
    channel = connect_to_owner(name);
    if (channel < 0 || fstat(channel, &status) != 0) return;
    channel_inode = status.st_ino;
    channel_send(MESSAGE_HELLO, CHANNEL_VERSION);
    STORE(tell_level, level);
    if (!obey_next(ANSWER_TIMEOUT_MS) || !helper_start(listen_to_owner, NULL)) STORE(tell_level, TELL_NOTHING);
}

void channel_forget(void) {
    if (channel_is_ours()) close(channel);
    channel = -1;
}
