#include "texts.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "control.h"
#include "stream.h"

#define FNV_BASIS UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)

struct parts {
    uint32_t count;
    const char *const *strings;
    const size_t *lengths;
};

static size_t length_of(struct parts parts, uint32_t i) {
    return parts.lengths && parts.lengths[i] ? parts.lengths[i] : strlen(parts.strings[i]);
}

bool write_all(int file, const char *text, size_t length) {
    for (size_t done = 0; done < length;) {
        ssize_t step = write(file, text + done, length - done);
        if (step < 0 && errno != EINTR) return false;
        if (step > 0) done += (size_t)step;
    }
    return true;
}

static bool write_parts(int file, struct parts parts) {
    for (uint32_t i = 0; i < parts.count; i++)
        if (!write_all(file, parts.strings[i], length_of(parts, i))) return false;
    return true;
}

// The text gets its name only when it is whole. Returns an errno.
static int write_text(const char *path, struct parts parts, uint64_t size) {
    if (!file_can_grow_to(size)) return EFBIG;
    char draft[PATH_MAX + 64];
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0) return errno;
    int error = write_parts(file, parts) && rename(draft, path) == 0 ? 0 : errno;
    close(file);
    if (error) unlink(draft);
    return error;
}

uint64_t texts_save(uint32_t count, const char *const *strings, const size_t *lengths) {
    struct parts parts = {count, strings, lengths};
    uint64_t number = FNV_BASIS, size = 0;
    for (uint32_t i = 0; i < count; i++) {
        size_t length = length_of(parts, i);
        for (size_t j = 0; j < length; j++) number = (number ^ (uint8_t)strings[i][j]) * FNV_PRIME;
        size += length;
    }
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/" TEXTS_DIR "/%016" PRIx64 TEXT_SUFFIX, control_session(), number);
    int saved_errno = errno, error = access(path, F_OK) == 0 ? 0 : write_text(path, parts, size);
    if (error) stream_stop(error);
    errno = saved_errno;
    return error ? 0 : number;
}
