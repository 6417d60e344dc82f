// No descriptor stays open: programs close descriptors that they do not know, and reuse the numbers.
#include "stream.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "aside.h"
#include "control.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

enum {
    // Chunks start small, for programs with thousands of threads, and grow to a huge page.
    CHUNK_GROWTH = 4,
    // Room for the largest record; see discard_records.
    SCRATCH_SIZE = 1 << 17,
    MAX_IMAGES_PER_PID = 1 << 20,
};

__thread struct thread self __attribute__((tls_model("initial-exec")));

static char path[PATH_MAX];
static struct stream_header *header;
static size_t page_size;
static uint32_t threads;
static pthread_mutex_t growth = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t thread_exit;
static bool thread_exit_made;
static _Alignas(struct chunk_header) uint8_t scratch[SCRATCH_SIZE];

bool file_can_grow_to(uint64_t size) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY || size <= limit.rlim_cur;
}

// These file systems write in place, so space that they have reserved is sure to be there.
static bool keeps_reservations(int file) {
    struct statfs system;
    return fstatfs(file, &system) == 0 && (system.f_type == EXT4_SUPER_MAGIC || system.f_type == XFS_SUPER_MAGIC || system.f_type == TMPFS_MAGIC);
}

// Space is reserved before it is mapped: a store into a hole on a full disk would raise SIGBUS.
void *map_new_space(int file, uint64_t offset, size_t size, bool resident) {
    int error = file_can_grow_to(offset + size) ? EINTR : EFBIG;
    while (error == EINTR) error = posix_fallocate(file, (off_t)offset, (off_t)size);
    if (error) {
        errno = error;
        return NULL;
    }
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, (off_t)offset);
    if (memory == MAP_FAILED) return NULL;
    madvise(memory, size, MADV_DONTFORK);
    madvise(memory, size, size >= MAX_CHUNK ? MADV_HUGEPAGE : MADV_NORMAL);
    if (!resident && keeps_reservations(file)) return memory;
    // One fault for the whole chunk. It also fails here, where a copy-on-write file system has no room after all.
    for (size_t done = 0, step; done < size; done += step) {
        step = resident || size - done < MAX_CHUNK ? size - done : MAX_CHUNK;
        if (madvise(memory + done, step, MADV_POPULATE_WRITE) != 0 && errno == EFAULT) {
            munmap(memory, size);
            errno = ENOSPC;
            return NULL;
        }
        if (!resident) madvise(memory + done, step, MADV_DONTNEED);
    }
    return memory;
}

static void release_chunk(void) {
    if (self.chunk && (uint8_t *)self.chunk != scratch) munmap(self.chunk, self.chunk->size);
    self.chunk = NULL;
    self.at = self.limit = NULL;
    self.poll.end = NULL;
}

static void on_thread_exit(void *unused) {
    (void)unused;
    if (self.polling) stream_end_polls();
    release_chunk();
}

static int create_file(const char *session, const char *host) {
    for (int image = 1; image < MAX_IMAGES_PER_PID; image++) {
        int length = snprintf(path, sizeof path, "%s/" STREAMS_DIR "/%s-%d-%d" STREAM_SUFFIX, session, host, getpid(), image);
        errno = ENAMETOOLONG;
        int file = (size_t)length < sizeof path ? open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
        if (file >= 0 || errno != EEXIST) return file;
    }
    return -1;
}

static void read_command(char *command, size_t size) {
    int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    if (read(file, command, size - 1) < 0) command[0] = 0;
    close(file);
}

bool stream_open(const char *session, uint32_t forked_from) {
    if (!thread_exit_made) thread_exit_made = pthread_key_create(&thread_exit, on_thread_exit) == 0;
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    struct stream_header fresh = {
        .version = STREAM_VERSION,
        .word_size = sizeof(void *),
        .pid = (uint32_t)getpid(),
        .forked_from = forked_from,
        .length = page_size,
        .first_chunk = (uint32_t)page_size,
        .started = clock_system(),
    };
    memcpy(fresh.magic, STREAM_MAGIC, sizeof fresh.magic);
    gethostname(fresh.host, sizeof fresh.host - 1);
    read_command(fresh.command, sizeof fresh.command);

    int file = create_file(session, fresh.host);
    if (file < 0) return false;
    // The mapping keeps this lock until the process ends or execs, which tells readers that more may come.
    flock(file, LOCK_EX);
    header = map_new_space(file, 0, page_size, true);
    int error = errno;
    close(file);
    if (!header) {
        unlink(path);
        errno = error;
        return false;
    }
    *header = fresh;
    return true;
}

void stream_forget(void) {
    header = NULL;
    threads = 0;
    pthread_mutex_init(&growth, NULL);
    self = (struct thread){.forwarding = self.forwarding, .forwarding_to = self.forwarding_to, .in_callback = self.in_callback};
}

void stream_flag(uint32_t flag) {
    if (header) __atomic_fetch_or(&header->flags, flag, __ATOMIC_RELAXED);
}

void stream_stop(int error) {
    control_set(STOPPED);
    if (!header || __atomic_exchange_n(&header->stop_errno, (uint32_t)error, __ATOMIC_RELAXED)) return;
    header->stopped = clock_system();
    control_report_stop(error);
}

static size_t next_chunk_size(size_t needed) {
    size_t size = self.chunk ? (size_t)self.chunk->size * CHUNK_GROWTH : page_size;
    while (size < CHUNK_HEADER_SIZE + needed) size *= 2;
    if (size < MAX_CHUNK) return size;
    // Ending on a multiple of the largest size lets the chunks that follow be whole huge pages.
    size = MAX_CHUNK - header->length % MAX_CHUNK;
    return size < CHUNK_HEADER_SIZE + needed ? MAX_CHUNK : size;
}

static struct chunk_header *append_chunk(size_t needed) {
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0) return NULL;
    pthread_mutex_lock(&growth);
    size_t size = next_chunk_size(needed);
    struct chunk_header *chunk = map_new_space(file, header->length, size, true);
    int error = errno;
    if (chunk) {
        if (!self.number) self.number = ++threads;
        *chunk = (struct chunk_header){
            .magic = CHUNK_MAGIC,
            .size = (uint32_t)size,
            .thread = self.number,
            .tid = (uint32_t)syscall(SYS_gettid),
            .base_time = self.last_time,
            .committed = CHUNK_HEADER_SIZE,
        };
        prctl(PR_GET_NAME, chunk->name);
        STORE(header->length, header->length + size);
    }
    pthread_mutex_unlock(&growth);
    close(file);
    errno = error;
    return chunk;
}

// Calls in flight when the recording stops finish their records in memory that nobody reads,
// which spares the hot path a test after every step.
static struct chunk_header *discard_records(int error) {
    stream_stop(error);
    return (struct chunk_header *)scratch;
}

uint8_t *stream_make_room(const uint8_t *at, size_t room) {
    struct aside aside = aside_begin();
    size_t written = (size_t)(at - self.at);
    struct chunk_header *chunk = header && !control_has(STOPPED) ? append_chunk(written + room) : NULL;
    size_t size = chunk ? chunk->size : SCRATCH_SIZE;
    if (!chunk) chunk = discard_records(errno);
    uint8_t *start = (uint8_t *)(chunk + 1);
    if (written) memmove(start, self.at, written);
    release_chunk();
    self.chunk = chunk;
    self.at = start;
    self.limit = (uint8_t *)chunk + size;
    if (thread_exit_made) pthread_setspecific(thread_exit, &self);
    aside_end(aside);
    return start + written;
}

uint8_t *stream_widen_size(uint8_t *end) {
    uint8_t *body = self.at + RECORD_HEAD;
    uint16_t size = (uint16_t)(end - self.at + sizeof size);
    memmove(body + sizeof size, body, (size_t)(end - body));
    self.at[1] = 0;
    memcpy(body, &size, sizeof size);
    return end + sizeof size;
}

// A run grows only where its record is sure to fit, so committing it also voids the header's copy.
void stream_end_polls(void) {
    self.polling = false;
    if (!self.chunk->polls) {
        self.chunk->polls_at = 0;
        return;
    }
    uint64_t time = self.chunk->polls_end;
    uint8_t *at = record_start(RECORD_POLLS, &time);
    at = put_number(at, self.chunk->polls);
    record_commit(put_number(at, self.chunk->polls_total), time);
}
