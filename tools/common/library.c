#include "tools/common/library.h"

#include <dlfcn.h>
#include <string.h>

const berth_api *berth;

berth_status library_load(const char *path, berth_error *error)
{
    const char *name = path ? path : BERTH_SONAME;
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return FAIL(error, BERTH_NOT_FOUND, "cannot load the library: %s%s", dlerror(),
                    path ? "" : "; --library gives its path");
    void *symbol = dlsym(library, "berth_hook");
    if (!symbol)
        return FAIL(error, BERTH_BAD_INPUT, "%s is not berth's library: it has no berth_hook", name);
    __typeof__(berth_hook) *hook;
    memcpy(&hook, &symbol, sizeof hook);
    berth = hook(BERTH_ABI);
    if (!berth)
        return FAIL(error, BERTH_BAD_INPUT, "%s does not speak ABI %d, which this agent needs", name,
                    BERTH_ABI);
    if (berth->size < sizeof *berth)
        return FAIL(error, BERTH_BAD_INPUT, "%s is release %s, which is older than this agent (%s)", name,
                    berth->version(), BERTH_BUILD_VERSION);
    return BERTH_OK;
}
