// Call sites: the return addresses above a call, and the modules that they lie in.
#pragma once

void sites_record(void);
void sites_forget(void);
