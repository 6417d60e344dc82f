// A completion callback of the program's own is one more way for it to wait, so times are collected before it runs.
#pragma once

#include "binding.h"

int32_t callbacks_set(entry_point real, void *event, int32_t state, void *notify, void *data);
// callbacks_stop keeps the collecting thread out of a driver that is about to be unloaded.
void callbacks_stop(void);
void callbacks_forget(void);
