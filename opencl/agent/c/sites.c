#include "sites.h"

#include <errno.h>
#include <execinfo.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "binding.h"
#include "stream.h"

enum { OWN_FRAMES = 4, MAX_FRAMES = 16 };

// The dynamic linker's count of loads when the modules were last written.
static uint64_t loads_recorded;

static void record_module(const struct dl_phdr_info *module) {
    char path[PATH_MAX];
    struct stat file;
    if (!realpath(module->dlpi_name[0] ? module->dlpi_name : "/proc/self/exe", path) || stat(path, &file) != 0) return;
    uint64_t low = UINT64_MAX, high = 0, time;
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type != PT_LOAD) continue;
        if (segment->p_vaddr < low) low = segment->p_vaddr;
        if (segment->p_vaddr + segment->p_memsz > high) high = segment->p_vaddr + segment->p_memsz;
    }
    uint8_t *at = record_start_now(RECORD_MODULE, &time);
    at = put_number(at, module->dlpi_addr);
    at = put_number(at, module->dlpi_addr + low);
    at = put_number(at, module->dlpi_addr + high);
    at = put_number(at, (uint64_t)file.st_size);
    at = put_number(at, (uint64_t)file.st_mtim.tv_sec * 1000000000u + (uint64_t)file.st_mtim.tv_nsec);
    record_commit(put_string(at, path), time);
}

static int record_if_new(struct dl_phdr_info *module, size_t size, void *loads) {
    (void)size;
    if (module->dlpi_adds == LOAD(loads_recorded)) return 1;
    *(uint64_t *)loads = module->dlpi_adds;
    record_module(module);
    return 0;
}

void sites_record(void) {
    int saved_errno = errno;
    void *frames[OWN_FRAMES + MAX_FRAMES];
    int count = backtrace(frames, OWN_FRAMES + MAX_FRAMES), first = 0;
    while (first < count && binding_is_agent(frames[first])) first++;

    uint64_t loads = 0, time;
    dl_iterate_phdr(record_if_new, &loads);
    if (loads) STORE(loads_recorded, loads);

    uint8_t *at = record_start_now(RECORD_SITE, &time);
    for (int i = first; i < count && i < first + MAX_FRAMES; i++) at = put_pointer(at, frames[i]);
    record_commit(at, time);
    errno = saved_errno;
}

void sites_forget(void) { loads_recorded = 0; }
