#include "tell.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "aside.h"
#include "call.h"
#include "channel.h"
#include "copies.h"
#include "memory.h"
#include "objects.h"

enum { MAX_TEXT = 1 << 20, PARTS = 1 + MAX_TOLD_PARAMS, GATHERED = 1024 };

uint32_t tell_level;

struct told_header {
    uint32_t kind, function, returned, word_size;
    int64_t status;
    uint64_t result;
    uint64_t words[MAX_TOLD_PARAMS];
    uint32_t sizes[MAX_TOLD_PARAMS];
};

// Notes matter only to a later conversation, and waking the owner for each would cost more than all the rest.
static struct {
    pthread_mutex_t lock;
    size_t size;
    char bytes[MAX_NOTES];
} notes = {.lock = PTHREAD_MUTEX_INITIALIZER};

void tell_forget(void) {
    STORE(tell_level, TELL_NOTHING);
    pthread_mutex_init(&notes.lock, NULL);
    notes.size = 0;
}

bool tell_wait(int socket, short events) {
    struct pollfd owner = {.fd = socket, .events = events};
    int ready = 0;
    while (ready <= 0 && LOAD(tell_level) != TELL_NOTHING) {
        ready = poll(&owner, 1, ANSWER_TIMEOUT_MS);
        if (ready < 0 ? errno != EINTR : !ready && LOAD(tell_level) != TELL_ALL) STORE(tell_level, TELL_NOTHING);
    }
    return ready > 0;
}

// Returns the size of the message.
static size_t describe(const struct told *call, struct told_header *header, struct iovec *parts) {
    *header = (struct told_header){MESSAGE_CALL, call->function, call->returned, sizeof(void *), call->status, (uintptr_t)call->result, {0}, {0}};
    memcpy(header->words, call->words, sizeof header->words);
    size_t size = sizeof *header;
    parts[0] = (struct iovec){header, size};
    for (int i = 0; i < MAX_TOLD_PARAMS; i++) {
        header->sizes[i] = call->data[i].iov_base ? (uint32_t)smaller(call->data[i].iov_len, MAX_TOLD_DATA) : 0;
        parts[1 + i] = (struct iovec){call->data[i].iov_base, header->sizes[i]};
        size += header->sizes[i];
    }
    return size;
}

// Sends the notes too. The kernel copies what the pointers point to, so a wild one fails the message and not the program.
static bool send_call(const struct told *call, int passed) {
    struct told_header header;
    struct iovec parts[1 + PARTS];
    describe(call, &header, parts + 1);
    struct msghdr packet = {.msg_iov = parts, .msg_iovlen = 1 + PARTS};
    _Alignas(struct cmsghdr) char rights[CMSG_SPACE(sizeof passed)] = {0};
    if (passed >= 0) {
        packet.msg_control = rights;
        packet.msg_controllen = sizeof rights;
        *(struct cmsghdr *)rights = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof passed), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA((struct cmsghdr *)rights), &passed, sizeof passed);
    }
    pthread_mutex_lock(&notes.lock);
    parts[0] = (struct iovec){notes.bytes, notes.size};
    bool sent = channel_send_packet(&packet);
    if (sent) notes.size = 0;
    // An owner that has missed a call could order the copy of an object that is gone.
    if (!sent && errno != EFAULT) STORE(tell_level, TELL_NOTHING);
    pthread_mutex_unlock(&notes.lock);
    return sent;
}

// Pointers are followed only once the driver has accepted them.
static bool keep_note(const struct told *call) {
    struct told_header header;
    struct iovec parts[PARTS];
    size_t size = describe(call, &header, parts);
    pthread_mutex_lock(&notes.lock);
    bool kept = (call->returned || size == sizeof header) && size <= MAX_NOTES - notes.size;
    for (int i = 0; kept && i < PARTS; notes.size += parts[i++].iov_len)
        if (parts[i].iov_len) memcpy(notes.bytes + notes.size, parts[i].iov_base, parts[i].iov_len);
    pthread_mutex_unlock(&notes.lock);
    return kept;
}

void tell_now(const struct told *call) {
    struct aside aside = aside_begin();
    send_call(call, -1);
    aside_end(aside);
}

void tell_note(const struct told *call) {
    if (!keep_note(call)) tell_now(call);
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

// Small answers are gathered, since each send wakes the owner.
struct answers {
    int conversation;
    size_t size;
    char bytes[GATHERED];
};

static bool put_answer(struct answers *answers, const void *bytes, size_t size, bool more) {
    uint64_t length = size;
    bool fits = answers->size + 2 * sizeof length + size <= GATHERED;
    memcpy(answers->bytes + answers->size, &length, sizeof length);
    answers->size += sizeof length;
    if (fits && size) memcpy(answers->bytes + answers->size, bytes, size);
    if (fits) answers->size += size;
    if (fits && more) return true;
    bool sent = transfer(answers->conversation, answers->bytes, answers->size, POLLOUT);
    answers->size = 0;
    return sent && (fits || transfer(answers->conversation, (char *)bytes, size, POLLOUT));
}

bool tell_answer(int conversation, const void *bytes, size_t size) { return put_answer(&(struct answers){.conversation = conversation}, bytes, size, false); }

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

static bool answer_with_copy(struct answers *answers, const struct order *order) {
    struct copy copy;
    if (!tell_receive(answers->conversation, &copy, sizeof copy)) return false;
    char *bytes = copy.size <= MAX_ANSWER ? malloc((size_t)copy.size) : NULL;
    bool copied = bytes && copy_now((cl_context)(uintptr_t)order->words[0], &copy, bytes);
    bool sent = put_answer(answers, bytes, copied ? (size_t)copy.size : 0, false);
    free(bytes);
    return sent;
}

static bool answer(struct answers *answers, const struct order *order) {
    if (order->kind == ORDER_COPY) return answer_with_copy(answers, order);
    const void *address = (void *)(uintptr_t)order->words[0];
    size_t size = order->kind == ORDER_READ ? (size_t)order->words[1] : MAX_TEXT;
    if (order->kind == ORDER_QUERY && query(order, 0, NULL, &size) != CL_SUCCESS) size = 0;
    char *bytes = size && size <= MAX_ANSWER ? calloc(1, size) : NULL;
    if (!bytes) return put_answer(answers, NULL, 0, order->more);
    if (order->kind == ORDER_QUERY && query(order, size, bytes, NULL) != CL_SUCCESS) size = 0;
    if (order->kind == ORDER_READ && read_safely(bytes, address, size) != size) size = 0;
    if (order->kind == ORDER_TEXT) size = read_text(bytes, size, address);
    bool sent = put_answer(answers, bytes, size == UNREADABLE ? 0 : size, order->more);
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
    struct answers answers = {.conversation = ends[0]};
    while (talking && (talking = tell_receive(ends[0], order, sizeof *order)) && order->kind < ORDER_REFUSE) talking = answer(&answers, order);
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
    if (conversation >= 0 && order.kind == ORDER_RECALL && call_kind(call->function, true))
        objects_record_texts(call->result, order.words[0], order.words[1]);
    return conversation >= 0 ? order.kind : 0;
}

void *tell_refuse_binaries(uint32_t count, int32_t *statuses, int32_t *status) {
    for (uint32_t i = 0; statuses && i < count; i++) statuses[i] = CL_INVALID_BINARY;
    *status = CL_INVALID_BINARY;
    return NULL;
}
