// The functions that we call and that glibc 2.28 has under no version. packaging/old-glibc links these in their place.
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef SYS_newfstatat
#define SYS_newfstatat SYS_fstatat64
#endif

// The kernel's struct is glibc's stat64.
int file_status(const char *path, void *status) __asm__("stat64");
int file_status(const char *path, void *status) { return (int)syscall(SYS_newfstatat, AT_FDCWD, path, status, 0); }

int descriptor_status(int file, void *status) __asm__("fstat64");
int descriptor_status(int file, void *status) { return (int)syscall(SYS_newfstatat, file, "", status, AT_EMPTY_PATH); }

// The headers of glibc 2.38 rename these, for the sake of binary numbers.
long former_strtol(const char *, char **, int) __asm__("strtol");
long renamed_strtol(const char *text, char **end, int base) __asm__("__isoc23_strtol");
long renamed_strtol(const char *text, char **end, int base) { return former_strtol(text, end, base); }

unsigned long long former_strtoull(const char *, char **, int) __asm__("strtoull");
unsigned long long renamed_strtoull(const char *text, char **end, int base) __asm__("__isoc23_strtoull");
unsigned long long renamed_strtoull(const char *text, char **end, int base) { return former_strtoull(text, end, base); }
