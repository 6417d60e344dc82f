// Held dispatches. The chain waits for a user event in place of the kernel, until the owner has the results
// or wants the device to make them. Either happens on a queue of our own, since the program's is waiting.
#pragma once

#include "captures.h"

// held_start ends the chain. Where it fails, the chain's status says why.
bool held_start(struct capture *capture, struct chain *chain, const struct launch *launch);
void held_release(uint32_t id, bool with_results);
// held_look_after passes on the failure of what a held dispatch waits for. Some drivers would wait for the gate too.
void held_look_after(bool owner_gone);
// held_release_all gives every held kernel to the device, once the owner is gone.
void held_release_all(void);
void held_forget(void);
