// Reading what the program's pointers point to. A driver may refuse a wild pointer without touching it,
// so a pointer is followed directly only after the driver has accepted it.
#pragma once

#include "stream.h"

enum { MAX_PROPERTY_BYTES = 1024 };
#define UNREADABLE SIZE_MAX

// read_text copies a C string without its end, and returns its length or UNREADABLE.
size_t read_text(char *to, size_t room, const char *from);
// read_safely copies up to size bytes, and returns how many were readable.
size_t read_safely(void *to, const void *from, size_t size);
// read_properties copies a list of keys and values with its closing zero, and returns its size in bytes, or 0.
size_t read_properties(void *to, size_t room, const void *from, size_t element);

uint8_t *put_doubtful(uint8_t *at, const void *pointer, size_t size);
uint8_t *put_text(uint8_t *at, const char *text);
uint8_t *put_properties(uint8_t *at, const void *properties, size_t element);

static inline uint8_t *put_unread(uint8_t *at) { return put_number(at, 0); }

static inline uint8_t *put_input(uint8_t *at, const void *pointer, size_t size, bool accepted) {
    if (!pointer) return put_unread(at);
    return likely(accepted) ? put_bytes(at, pointer, size) : put_doubtful(at, pointer, size);
}

static inline uint8_t *put_output(uint8_t *at, const void *pointer, size_t size, bool written) {
    return pointer && written ? put_bytes(at, pointer, size) : put_unread(at);
}

static inline size_t smaller(size_t a, size_t b) { return a < b ? a : b; }
