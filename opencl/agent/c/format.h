// The layout of a stream file. docs/formats.md describes it, and profiler/trace reads it.
#pragma once

#include <stdint.h>

#include "constants.h"

struct stream_header {
    char magic[8];
    uint32_t version;
    uint32_t word_size;
    uint32_t pid;
    uint32_t forked_from; // the process whose objects this one inherited, or 0
    uint64_t length;      // of the file; grows once a chunk's header is in place
    uint64_t started;
    uint64_t stopped; // when recording had to stop, or 0
    uint32_t stop_errno;
    uint32_t flags;
    uint32_t first_chunk;
    char host[68];
    char command[1024]; // arguments, each ended by a zero
};

// A chunk holds the records of one thread.
struct chunk_header {
    uint32_t magic;
    uint32_t size;
    uint32_t thread;
    uint32_t tid;
    uint64_t base_time;
    uint32_t committed; // bytes, with this header, that hold whole records
    // An unfinished run of identical polls. It counts only while polls_at equals committed.
    uint32_t polls_at;
    uint64_t polls;
    uint64_t polls_total;
    uint64_t polls_end;
    uint64_t poll_entered; // start of the poll in flight, or 0
    char name[16];
    // Pointers that entry records name by their slot. A slot is filled once, so any record can be read alone.
    uint64_t pointers[POINTER_SLOTS];
};

_Static_assert(sizeof(struct stream_header) == STREAM_HEADER_SIZE, "the reader expects this size");
_Static_assert(sizeof(struct chunk_header) == CHUNK_HEADER_SIZE, "the reader expects this size");
