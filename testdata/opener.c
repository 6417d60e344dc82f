// Opens the loader that its argument names at run time, twice over, and makes two calls each time.
#include <dlfcn.h>

#include "fixture.h"

int main(int argc, char **argv) {
    printf("a loader is there already: %d\n", dlsym(RTLD_DEFAULT, "clGetPlatformIDs") != NULL);
    for (int round = 0; round < 2 && argc > 1; round++) {
        void *loader = dlopen(argv[1], RTLD_NOW | RTLD_NODELETE | (argc > 2 ? RTLD_GLOBAL : RTLD_LOCAL));
        if (!loader) return 90;
        __typeof__(&clGetPlatformIDs) get_platforms = dlsym(loader, "clGetPlatformIDs");
        __typeof__(&clGetPlatformInfo) get_info = dlsym(loader, "clGetPlatformInfo");
        // A look-up by version gets past the agent's dlsym, which leaves only its layer.
        if (getenv("BY_VERSION")) get_info = dlvsym(loader, "clGetPlatformInfo", "OPENCL_1.0");
        cl_platform_id platform;
        char name[128];
        MUST(get_platforms(1, &platform, NULL));
        MUST(get_info(platform, CL_PLATFORM_NAME, sizeof name, name, NULL));
        puts(name);
        dlclose(loader);
    }
    return 0;
}
