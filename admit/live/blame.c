/* Telling a plugin's failure from this process's own. */
#include <stdio.h>

#include "admit/live/live.h"

static berth_status blame_unless_own(struct blame *blame, berth_status status, const char *kind,
                                     const char *resource)
{
    if (status == BERTH_NOT_FOUND || status == BERTH_PLUGIN_ERROR || status == BERTH_BAD_INPUT) {
        blame->kind = kind;
        snprintf(blame->resource, sizeof blame->resource, "%s", resource);
    }
    return status;
}

berth_status blame_plugin(struct blame *blame, berth_status status, const char *resource,
                          const char *container)
{
    blame->container = status == BERTH_OK ? NULL : container;
    return blame_unless_own(blame, status, "device plugin", resource);
}

berth_status blame_driver(struct blame *blame, berth_status status, const char *driver)
{
    return blame_unless_own(blame, status, "DRA driver", driver);
}

berth_status blame_csi_driver(struct blame *blame, berth_status status, const char *driver)
{
    return blame_unless_own(blame, status, "CSI driver", driver);
}

berth_status blame_report(const struct blame *blame, berth_status status, berth_error *error)
{
    if (blame->kind)
        return FAIL(error, BERTH_PLUGIN_ERROR, "%s %s", blame->kind, blame->error.message);
    return status == BERTH_OK ? BERTH_OK : FAIL(error, status, "%s", blame->error.message);
}
