// Facts about objects that the calls' own arguments do not give.
#pragma once

#include "binding.h"

void objects_record_image(void *image);
void objects_record_kernels(void *const *kernels, size_t count, const void *cloned_from);
void objects_record_source(void *program, uint32_t count, const char *const *strings, const size_t *lengths);
// objects_record_texts takes texts that are in the session already. The options are those of a binary's source.
void objects_record_texts(const void *program, uint64_t source, uint64_t options);
// objects_record_options runs before a build, so that a crash in the compiler leaves them in the session.
void objects_record_options(const char *options);
// A build with a callback may go on after its call, and the callback may release the program. So a build is
// announced first, and objects_record_builds writes its log at the first safe moment after it has ended.
void objects_expect_build(void *program);
void objects_drop_build(void *program);
// objects_record_builds takes a program, or NULL for all.
void objects_record_builds(void *program);
void objects_forget(void);
