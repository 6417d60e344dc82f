// The process's stream: one file, in which each thread appends records to a mapped chunk of its own.
#pragma once

#include <string.h>

#include "clock.h"

enum {
    // Every record can start with this much room, which is enough for all of its numbers.
    RECORD_ROOM = 256,
    RECORD_HEAD = 2,
};

// stream_open creates the file. It runs once in each process, before the first record.
bool stream_open(const char *session, uint32_t forked_from);
void stream_forget(void);
void stream_flag(uint32_t flag);
// stream_stop ends the recording for good, and leaves the reason in the stream's header.
void stream_stop(int error);
// file_can_grow_to is false where a write would raise SIGXFSZ in the program.
bool file_can_grow_to(uint64_t size);
// map_new_space returns a writable part of a file, or NULL with errno set. Its pages are left resident if that is asked for.
void *map_new_space(int file, uint64_t offset, size_t size, bool resident);

// stream_make_room moves the record being written, which ends at `at`, to a chunk with `room` bytes more.
uint8_t *stream_make_room(const uint8_t *at, size_t room);
// stream_widen_size gives the record being written the long form of its size, and returns its new end.
uint8_t *stream_widen_size(uint8_t *end);
void stream_end_polls(void);

static inline uint8_t *put_number(uint8_t *at, uint64_t value) {
    for (; value >= 0x80; value >>= 7) *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

static inline uint8_t *put_pointer(uint8_t *at, const void *pointer) { return put_number(at, (uintptr_t)pointer); }

// put_argument_pointer serves entry records alone, since only they never move to another chunk.
static inline uint8_t *put_argument_pointer(uint8_t *at, const void *pointer) {
    uint64_t value = (uintptr_t)pointer, slot = value * UINT64_C(0x9e3779b97f4a7c15) >> (64 - __builtin_ctz(POINTER_SLOTS));
    uint64_t *held = &self.chunk->pointers[slot];
    if (!value) return put_number(at, 0);
    if (unlikely(*held != value)) {
        if (*held) return put_number(put_number(at, POINTER_SLOTS + 1), value);
        *held = value;
    }
    return put_number(at, slot + 1);
}

static inline uint8_t *put_status(uint8_t *at, int32_t status) { return put_number(at, 0u - (uint32_t)status); }

// put_bytes writes the length plus one, so that zero can stand for memory that was not read.
static inline uint8_t *put_bytes(uint8_t *at, const void *bytes, size_t size) {
    if (size > MAX_DATA) size = MAX_DATA;
    if (unlikely((size_t)(self.limit - at) < size + RECORD_ROOM)) at = stream_make_room(at, size + RECORD_ROOM);
    at = put_number(at, size + 1);
    // The common sizes of kernel arguments are copied without a call.
    if (size == 4) {
        memcpy(at, bytes, 4);
    } else if (size == 8) {
        memcpy(at, bytes, 8);
    } else {
        memcpy(at, bytes, size);
    }
    return at + size;
}

static inline uint8_t *put_string(uint8_t *at, const char *text) { return put_bytes(at, text, strlen(text)); }

// record_prepare does all that can be slow, so that a caller can read the clock after it.
static inline void record_prepare(void) {
    if (unlikely(self.polling)) stream_end_polls();
    if (unlikely(self.limit - self.at < RECORD_ROOM)) stream_make_room(self.at, RECORD_ROOM);
}

// record_start begins a record after record_prepare, and corrects *time if it lies before the last record's.
static inline uint8_t *record_start(uint8_t kind, uint64_t *time) {
    if (unlikely(*time < self.last_time)) *time = self.last_time;
    *self.at = kind;
    return put_number(self.at + RECORD_HEAD, *time - self.last_time);
}

static inline uint8_t *record_start_now(uint8_t kind, uint64_t *time) {
    record_prepare();
    *time = clock_now();
    return record_start(kind, time);
}

static inline void record_commit(uint8_t *end, uint64_t time) {
    size_t size = (size_t)(end - self.at);
    if (unlikely(size > UINT8_MAX)) {
        end = stream_widen_size(end);
    } else {
        self.at[1] = (uint8_t)size;
    }
    self.at = end;
    self.last_time = time;
    STORE(self.chunk->committed, (uint32_t)(end - (uint8_t *)self.chunk));
}
