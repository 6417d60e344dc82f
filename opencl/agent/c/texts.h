// Sources, build options and logs are files of the session, named by their content so that each is kept once.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// texts_save joins strings as clCreateProgramWithSource does, and returns the text's number, or 0 on failure.
uint64_t texts_save(uint32_t count, const char *const *strings, const size_t *lengths);
bool write_all(int file, const char *text, size_t length);
