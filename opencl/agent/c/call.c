#include "call.h"

uint8_t call_kind(uint32_t function, bool shapes_objects) {
    if (control_has(NOT_STARTED)) control_start();
    if (control_lists(function)) return RECORD_ENTER;
    return shapes_objects && !control_has(STOPPED) ? RECORD_ENTER_UNLISTED : 0;
}

STOP_POINT void call_failed(uint32_t function, int32_t status) { __asm__ volatile("" : : "r"(function), "r"(status)); }
