/* Where the API server is, how to trust it, and how to log in: from a kubeconfig or a pod's service account.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Given in the kubeconfig itself, or in a file that is read anew for each use. Both are NULL when absent. */
struct credential {
    const char *text;
    const char *file;
};

/* Zero is empty. Free it after a failure too. */
struct credentials {
    const char *server;      /* a URL without a final slash */
    const char *server_name; /* the name in its certificate, where that is not the URL's; or NULL */
    const char *proxy;       /* "" for none */
    bool insecure;           /* any certificate is taken */
    struct credential authority, certificate, key, token;
    struct arena arena;
};

/* With a NULL `kubeconfig`, takes the service account of the pod that this process runs in. */
MUST_USE berth_status credentials_open(struct credentials *credentials, const char *kubeconfig,
                                       berth_error *error);

/* Takes the current context of a kubeconfig. Files that it names are relative to `path`. */
MUST_USE berth_status credentials_parse(struct credentials *credentials, const char *path, const char *bytes,
                                        size_t length, berth_error *error);

void credentials_free(struct credentials *credentials);
