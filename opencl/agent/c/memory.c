#include "memory.h"

#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

enum { SMALLEST_PAGE = 4096 };

// The kernel reports a bad address where a load would fault. Where a sandbox forbids the call,
// the pointer has to be trusted.
static bool read_within_page(void *to, const void *from, size_t size) {
    struct iovec local = {to, size}, remote = {(void *)from, size};
    int saved_errno = errno;
    bool copied = process_vm_readv(getpid(), &local, 1, &remote, 1, 0) >= 0;
    if (!copied && errno != EFAULT) copied = memcpy(to, from, size);
    errno = saved_errno;
    return copied;
}

size_t read_safely(void *to, const void *from, size_t size) {
    size_t done = 0;
    while (done < size) {
        const char *next = (const char *)from + done;
        size_t step = smaller(size - done, SMALLEST_PAGE - (uintptr_t)next % SMALLEST_PAGE);
        if (!read_within_page((char *)to + done, next, step)) break;
        done += step;
    }
    return done;
}

size_t read_properties(void *to, size_t room, const void *from, size_t element) {
    static const char zero[sizeof(uint64_t)];
    for (size_t size = 0; size + 2 * element <= room; size += 2 * element) {
        char *key = (char *)to + size;
        const char *source = (const char *)from + size;
        if (read_safely(key, source, element) != element) break;
        if (memcmp(key, zero, element) == 0) return size + element;
        if (read_safely(key + element, source + element, element) != element) break;
    }
    return 0;
}

size_t read_text(char *to, size_t room, const char *from) {
    size_t length = 0;
    while (length < room) {
        size_t step = smaller(room - length, SMALLEST_PAGE - (uintptr_t)(from + length) % SMALLEST_PAGE);
        if (!read_within_page(to + length, from + length, step)) return length ? length : UNREADABLE;
        size_t found = strnlen(to + length, step);
        length += found;
        if (found < step) break;
    }
    return length;
}

uint8_t *put_doubtful(uint8_t *at, const void *pointer, size_t size) {
    uint8_t copy[MAX_DATA];
    size = smaller(size, sizeof copy);
    return read_safely(copy, pointer, size) == size ? put_bytes(at, copy, size) : put_unread(at);
}

uint8_t *put_text(uint8_t *at, const char *text) {
    char copy[MAX_DATA];
    size_t length = text ? read_text(copy, sizeof copy, text) : UNREADABLE;
    return length == UNREADABLE ? put_unread(at) : put_bytes(at, copy, length);
}

uint8_t *put_properties(uint8_t *at, const void *properties, size_t element) {
    uint8_t copy[MAX_PROPERTY_BYTES];
    size_t size = properties ? read_properties(copy, sizeof copy, properties, element) : 0;
    return size ? put_bytes(at, copy, size) : put_unread(at);
}
