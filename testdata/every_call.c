// Calls each function that its arguments name, with nothing but zeros, which a loader refuses.
#include <dlfcn.h>
#include <stdint.h>

#include "fixture.h"

typedef intptr_t (*function)(intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t, intptr_t,
                             intptr_t, intptr_t);

int main(int argc, char **argv) {
    cl_uint platforms;
    MUST(clGetPlatformIDs(0, NULL, &platforms));
    for (int i = 1; i < argc; i++) {
        function call = (function)dlsym(RTLD_DEFAULT, argv[i]);
        if (call) call(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
        if (!call) printf("%s is absent\n", argv[i]);
    }
    return 0;
}
