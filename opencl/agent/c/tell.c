#include "tell.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "aside.h"
#include "channel.h"
#include "memory.h"

enum { MAX_TEXT = 1 << 20 };

uint32_t tell_level;

struct told_header {
    uint32_t kind, function, returned, word_size;
    int64_t status;
    uint64_t result;
    uint64_t words[MAX_TOLD_PARAMS];
    uint32_t sizes[MAX_TOLD_PARAMS];
};

bool tell_wait(int socket, short events) {
    struct pollfd owner = {.fd = socket, .events = events};
    int ready = 0;
    while (ready <= 0 && LOAD(tell_level) != TELL_NOTHING) {
        ready = poll(&owner, 1, ANSWER_TIMEOUT_MS);
        if (ready < 0 ? errno != EINTR : !ready && LOAD(tell_level) != TELL_ALL) STORE(tell_level, TELL_NOTHING);
    }
    return ready > 0;
}

// The kernel copies what the pointers point to, so a wild one fails the message and not the program.
static bool send_call(const struct told *call, int passed) {
    struct told_header header = {MESSAGE_CALL, call->function, call->returned, sizeof(void *), call->status, (uintptr_t)call->result, {0}, {0}};
    struct iovec parts[1 + MAX_TOLD_PARAMS] = {{&header, sizeof header}};
    memcpy(header.words, call->words, sizeof header.words);
    for (int i = 0; i < MAX_TOLD_PARAMS; i++) {
        header.sizes[i] = call->data[i].iov_base ? (uint32_t)smaller(call->data[i].iov_len, MAX_TOLD_DATA) : 0;
        parts[1 + i] = (struct iovec){call->data[i].iov_base, header.sizes[i]};
    }
    struct msghdr packet = {.msg_iov = parts, .msg_iovlen = 1 + MAX_TOLD_PARAMS};
    _Alignas(struct cmsghdr) char rights[CMSG_SPACE(sizeof passed)] = {0};
    if (passed >= 0) {
        packet.msg_control = rights;
        packet.msg_controllen = sizeof rights;
        *(struct cmsghdr *)rights = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof passed), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA((struct cmsghdr *)rights), &passed, sizeof passed);
    }
    if (channel_send_packet(&packet)) return true;
    // An owner that has missed a call could order the copy of an object that is gone.
    if (errno != EFAULT) STORE(tell_level, TELL_NOTHING);
    return false;
}

void tell_note(const struct told *call) {
    struct aside aside = aside_begin();
    send_call(call, -1);
    aside_end(aside);
}

static bool transfer(int conversation, char *bytes, size_t size, short direction) {
    while (size) {
        ssize_t step = direction == POLLIN ? recv(conversation, bytes, size, 0) : send(conversation, bytes, size, MSG_NOSIGNAL);
        if (step > 0) {
            bytes += step;
            size -= (size_t)step;
        } else if (!step || errno != EAGAIN || !tell_wait(conversation, direction)) {
            return false;
        }
    }
    return true;
}

bool tell_receive(int conversation, void *to, size_t size) { return transfer(conversation, to, size, POLLIN); }

bool tell_answer(int conversation, const void *bytes, size_t size) {
    uint64_t length = size;
    return transfer(conversation, (char *)&length, sizeof length, POLLOUT) && transfer(conversation, (char *)bytes, size, POLLOUT);
}

// Every parameter of a clGet*Info function is passed as a word is.
static cl_int query(const struct order *order, size_t room, void *value, size_t *size) {
    uintptr_t words[8] = {0};
    uint32_t count = (uint32_t)smaller(order->count, 5);
    for (uint32_t i = 0; i < count; i++) words[i] = (uintptr_t)order->words[i];
    words[count] = room;
    words[count + 1] = (uintptr_t)value;
    words[count + 2] = (uintptr_t)size;
    cl_int (*get)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t) = (void *)binding_driver(order->function);
    return get(words[0], words[1], words[2], words[3], words[4], words[5], words[6], words[7]);
}

static bool answer(int conversation, const struct order *order) {
    const void *address = (void *)(uintptr_t)order->words[0];
    size_t size = order->kind == ORDER_READ ? (size_t)order->words[1] : MAX_TEXT;
    if (order->kind == ORDER_QUERY && query(order, 0, NULL, &size) != CL_SUCCESS) size = 0;
    char *bytes = size && size <= MAX_ANSWER ? calloc(1, size) : NULL;
    if (!bytes) return tell_answer(conversation, NULL, 0);
    if (order->kind == ORDER_QUERY && query(order, size, bytes, NULL) != CL_SUCCESS) size = 0;
    if (order->kind == ORDER_READ && read_safely(bytes, address, size) != size) size = 0;
    if (order->kind == ORDER_TEXT) size = read_text(bytes, size, address);
    bool sent = tell_answer(conversation, bytes, size == UNREADABLE ? 0 : size);
    free(bytes);
    return sent;
}

int tell_for_order(const struct told *call, struct order *order) {
    struct aside aside = aside_begin();
    int ends[2] = {-1, -1};
    bool talking = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) == 0 && send_call(call, ends[1]);
    // Without a descriptor to spare, the owner at least learns of the call.
    if (ends[1] < 0) send_call(call, -1);
    if (ends[1] >= 0) close(ends[1]);
    while (talking && (talking = tell_receive(ends[0], order, sizeof *order)) && order->kind < ORDER_REFUSE) talking = answer(ends[0], order);
    if (!talking && ends[0] >= 0) close(ends[0]);
    aside_end(aside);
    return talking ? ends[0] : -1;
}

uint32_t tell_and_answer(const struct told *call) {
    struct order order;
    struct aside aside = aside_begin();
    int conversation = tell_for_order(call, &order);
    if (conversation >= 0) close(conversation);
    aside_end(aside);
    return conversation >= 0 ? order.kind : 0;
}

void *tell_refuse_binaries(uint32_t count, int32_t *statuses, int32_t *status) {
    for (uint32_t i = 0; statuses && i < count; i++) statuses[i] = CL_INVALID_BINARY;
    *status = CL_INVALID_BINARY;
    return NULL;
}
