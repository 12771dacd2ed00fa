#include "tools/common/apiclient/credentials.h"

#include <resolv.h>

#include "base/document/document.h"

#define SERVICE_ACCOUNT "/var/run/secrets/kubernetes.io/serviceaccount"

struct kubeconfig {
    struct doc_source source;
    const struct doc_node *root;
    struct arena *arena;
};

/* As client-go does, it takes an empty string for an absent one. */
static berth_status read_word(const struct kubeconfig *config, const struct doc_node *map, const char *key,
                              const char **value)
{
    const char *word = "";
    TRY(doc_string(&config->source, map, key, &word));
    if (*word)
        *value = word;
    return BERTH_OK;
}

/* The `kind` ("cluster") of the entry of `list` ("clusters") that `referrer` names under `key`. */
static berth_status follow_name(const struct kubeconfig *config, const struct doc_node *referrer,
                                const char *key, const char *list, const char *kind,
                                const struct doc_node **found)
{
    const char *name = NULL;
    const struct doc_node *entries = NULL;
    TRY(read_word(config, referrer, key, &name));
    if (!name)
        return DOC_FAIL(&config->source, referrer, "no %s is given", key);
    TRY(doc_list(&config->source, config->root, list, &entries));
    for (size_t i = 0; entries && i < entries->count; i++) {
        const char *candidate = "";
        TRY(doc_string(&config->source, &entries->items[i], "name", &candidate));
        if (strcmp(candidate, name) != 0)
            continue;
        *found = &entries->items[i];
        return doc_map(&config->source, *found, kind, found);
    }
    return DOC_FAIL(&config->source, doc_get(referrer, key), "there is no %s \"%s\" under %s", kind, name,
                    list);
}

static berth_status read_path(const struct kubeconfig *config, const struct doc_node *map, const char *key,
                              const char **path)
{
    const char *file = config->source.file, *slash = strrchr(file, '/');
    TRY(read_word(config, map, key, path));
    if (!*path || **path == '/' || !slash)
        return BERTH_OK;
    *path = arena_printf(config->arena, "%.*s/%s", (int)(slash - file), file, *path);
    return *path ? BERTH_OK : FAIL_MEMORY(config->source.error);
}

static berth_status read_pem(const struct kubeconfig *config, const struct doc_node *map,
                             const char *file_key, const char *data_key, struct credential *pem)
{
    const char *encoded = NULL;
    TRY(read_word(config, map, data_key, &encoded));
    if (!encoded)
        return read_path(config, map, file_key, &pem->file);
    unsigned char *decoded = ARENA_NEW(config->arena, unsigned char, strlen(encoded) + 1);
    if (!decoded)
        return FAIL_MEMORY(config->source.error);
    if (b64_pton(encoded, decoded, strlen(encoded)) < 0)
        return DOC_FAIL(&config->source, doc_get(map, data_key), "%s is not base64", data_key);
    pem->text = (const char *)decoded;
    return BERTH_OK;
}

static berth_status read_cluster(const struct kubeconfig *config, const struct doc_node *cluster,
                                 struct credentials *credentials)
{
    const char *server = "";
    TRY(read_word(config, cluster, "server", &server));
    if (!starts_with(server, "https://") && !starts_with(server, "http://"))
        return DOC_FAIL(&config->source, cluster, "the cluster needs a server, as in https://10.0.0.1:6443");
    size_t length = strlen(server);
    credentials->server = arena_strndup(config->arena, server, length - (server[length - 1] == '/'));
    if (!credentials->server)
        return FAIL_MEMORY(config->source.error);
    TRY(read_word(config, cluster, "tls-server-name", &credentials->server_name));
    TRY(read_word(config, cluster, "proxy-url", &credentials->proxy));
    TRY(doc_bool(&config->source, cluster, "insecure-skip-tls-verify", &credentials->insecure));
    return read_pem(config, cluster, "certificate-authority", "certificate-authority-data",
                    &credentials->authority);
}

static berth_status read_user(const struct kubeconfig *config, const struct doc_node *user,
                              struct credentials *credentials)
{
    static const char *const unsupported[] = {"exec", "auth-provider", "username", "as"};
    for (size_t i = 0; i < COUNT_OF(unsupported); i++)
        if (doc_get(user, unsupported[i]))
            return DOC_FAIL(
                &config->source, doc_get(user, unsupported[i]),
                "\"%s\" is not supported; give a token, a tokenFile or a client certificate, such "
                "as a token from `kubectl create token`",
                unsupported[i]);
    TRY(read_word(config, user, "token", &credentials->token.text));
    TRY(read_path(config, user, "tokenFile", &credentials->token.file));
    TRY(read_pem(config, user, "client-certificate", "client-certificate-data", &credentials->certificate));
    return read_pem(config, user, "client-key", "client-key-data", &credentials->key);
}

berth_status credentials_parse(struct credentials *credentials, const char *path, const char *bytes,
                               size_t length, berth_error *error)
{
    struct kubeconfig config = {{path, NULL, error}, .arena = &credentials->arena};
    const struct doc_node *context, *cluster, *user;
    credentials->proxy = "";
    TRY(doc_parse_one(&config.source, bytes, length, config.arena, &config.root));
    if (!config.root)
        return FAIL_AT(error, path, 0, "is empty, where a kubeconfig is needed");
    TRY(doc_expect(&config.source, config.root, DOC_MAP));
    TRY(follow_name(&config, config.root, "current-context", "contexts", "context", &context));
    TRY(follow_name(&config, context, "cluster", "clusters", "cluster", &cluster));
    TRY(read_cluster(&config, cluster, credentials));
    const char *user_name = NULL;
    TRY(read_word(&config, context, "user", &user_name));
    if (!user_name)
        return BERTH_OK;
    TRY(follow_name(&config, context, "user", "users", "user", &user));
    return read_user(&config, user, credentials);
}

static berth_status take_service_account(struct credentials *credentials, berth_error *error)
{
    const char *host = getenv("KUBERNETES_SERVICE_HOST"), *port = getenv("KUBERNETES_SERVICE_PORT");
    if (!host || !port || !*host || !*port)
        return FAIL(
            error, BERTH_BAD_INPUT,
            "this is not a pod (KUBERNETES_SERVICE_HOST and _PORT are not set); give --kubeconfig FILE");
    credentials->server = arena_printf(&credentials->arena,
                                       strchr(host, ':') ? "https://[%s]:%s" : "https://%s:%s", host, port);
    credentials->proxy = "";
    credentials->authority.file = SERVICE_ACCOUNT "/ca.crt";
    credentials->token.file = SERVICE_ACCOUNT "/token";
    return credentials->server ? BERTH_OK : FAIL_MEMORY(error);
}

berth_status credentials_open(struct credentials *credentials, const char *kubeconfig, berth_error *error)
{
    if (!kubeconfig)
        return take_service_account(credentials, error);
    CLEANUP(freep) char *bytes = NULL;
    size_t length;
    TRY(doc_read_file(kubeconfig, &bytes, &length, error));
    return credentials_parse(credentials, kubeconfig, bytes, length, error);
}

void credentials_free(struct credentials *credentials)
{
    arena_free(&credentials->arena);
}
