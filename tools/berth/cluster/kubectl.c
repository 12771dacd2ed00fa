/* Reads a cluster through `kubectl get --raw`, since kubectl knows every cloud's login. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/document/lookup.h"
#include "base/os.h"
#include "tools/berth/cluster/cluster.h"
#include "tools/berth/progress.h"
#include "tools/common/apiclient/json_span.h"

enum {
    PAGE_SIZE = 2000,
    MOST_WORDS = 16,
};

/* Reports come before pods, so that no pod that a report has is too new for the list. */
static const struct resource {
    const char *kind, *name;
    const char *group;      /* NULL for the core group */
    const char *node_field; /* picks those of one node; NULL takes all */
    bool only_with_slices;
} resources[] = {
    {"Node", "nodes", NULL, "metadata.name"},
    {"BerthNode", "berthnodes", "berth.internal", "metadata.name"},
    {"NodeResourceTopology", "noderesourcetopologies", "topology.node.k8s.io", "metadata.name"},
    {"Pod", "pods", NULL, "spec.nodeName"},
    {"ResourceSlice", "resourceslices", "resource.k8s.io"},
    {"DeviceClass", "deviceclasses", "resource.k8s.io", .only_with_slices = true},
    {"ResourceClaimTemplate", "resourceclaimtemplates", "resource.k8s.io", .only_with_slices = true},
    {"ResourceClaim", "resourceclaims", "resource.k8s.io", .only_with_slices = true},
    {"DeviceTaintRule", "devicetaintrules", "resource.k8s.io", .only_with_slices = true},
};

static berth_status read_back(int file, struct text *text, berth_error *error)
{
    char buffer[1 << 16];
    text_clear(text);
    for (ssize_t got; (got = pread(file, buffer, sizeof buffer, (off_t)text->length));) {
        if (got < 0)
            return FAIL_ERRNO(error, "cannot read what kubectl printed");
        text_append(text, buffer, (size_t)got);
        if (text->failed)
            return FAIL_MEMORY(error);
    }
    return BERTH_OK;
}

/* Standard input is not passed on: it may hold the manifests. */
static berth_status spawn_and_wait(char *const *words, int out, int complaints, int *ending,
                                   berth_error *error)
{
    posix_spawn_file_actions_t actions;
    pid_t kubectl = 0;
    if (posix_spawn_file_actions_init(&actions) != 0)
        return FAIL_MEMORY(error);
    int failure = posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
    if (!failure)
        failure = posix_spawn_file_actions_adddup2(&actions, complaints, STDERR_FILENO);
    if (!failure && !isatty(STDIN_FILENO))
        failure = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!failure)
        failure = posix_spawnp(&kubectl, words[0], &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    if ((errno = failure) || waitpid(kubectl, ending, 0) < 0)
        return FAIL_ERRNO(error, "cannot run kubectl, which berth asks unless files are given");
    return BERTH_OK;
}

/* The last line of its complaints has the cause; those before it are its log. */
static berth_status fail_as_kubectl(int complaints, berth_error *error)
{
    CLEANUP(text_free) struct text said = {0};
    TRY(read_back(complaints, &said, error));
    while (said.length && isspace((unsigned char)said.data[said.length - 1]))
        said.data[--said.length] = '\0';
    const char *newline = strrchr(text_string(&said), '\n'),
               *cause = newline ? newline + 1 : text_string(&said);
    berth_status status = strstr(cause, "(NotFound)")    ? BERTH_NOT_FOUND
                          : strstr(cause, "(Forbidden)") ? BERTH_CONFLICT
                                                         : BERTH_SYSTEM_ERROR;
    return FAIL(error, status, "kubectl: %s", *cause ? cause : "it failed, and did not say why");
}

berth_status run_kubectl(const struct arguments *arguments, const char *const *words, struct text *answer,
                         berth_error *error)
{
    const struct {
        const char *flag, *value;
    } picks[] = {{"--context", option_value(arguments, &option_context)},
                 {"--kubeconfig", option_value(arguments, &option_kubeconfig)}};
    const char *command[MOST_WORDS] = {"kubectl"}, **next = command + 1;
    for (size_t i = 0; i < COUNT_OF(picks); i++) {
        if (picks[i].value) {
            *next++ = picks[i].flag;
            *next++ = picks[i].value;
        }
    }
    while (*words)
        *next++ = *words++;
    CLEANUP(close_fd) int out = memfd_create("kubectl", MFD_CLOEXEC);
    CLEANUP(close_fd) int complaints = memfd_create("kubectl", MFD_CLOEXEC);
    int ending;
    if (out < 0 || complaints < 0)
        return FAIL_ERRNO(error, "cannot make a file for kubectl's answer");
    TRY(spawn_and_wait((char *const *)command, out, complaints, &ending, error));
    return ending ? fail_as_kubectl(complaints, error) : read_back(out, answer, error);
}

void put_url_part(struct text *url, const char *name)
{
    for (; *name; name++)
        text_printf(url, isalnum((unsigned char)*name) || *name == '-' ? "%c" : "%%%02X",
                    (unsigned char)*name);
}

struct listing {
    const struct invocation *call;
    const char *only_node;
    struct page_reader *reader;
    const struct doc_node *groups; /* the answer of /apis */
    bool has_objects;              /* the last resource */
};

/* `version` is "group/version", or "v1". */
static berth_status list_pages(struct listing *listing, const struct resource *resource, const char *version,
                               berth_error *error)
{
    CLEANUP(text_free) struct text url = {0};
    CLEANUP(text_free) struct text page = {0};
    char token[4096] = "";
    do {
        text_clear(&url);
        text_printf(&url, "/%s/%s/%s?limit=%d&continue=", resource->group ? "apis" : "api", version,
                    resource->name, PAGE_SIZE);
        put_url_part(&url, token);
        if (listing->only_node && resource->node_field) {
            text_printf(&url, "&fieldSelector=%s%%3D", resource->node_field);
            put_url_part(&url, listing->only_node);
        }
        if (url.failed)
            return FAIL_MEMORY(error);
        progress_show("reading the cluster", (size_t)(resource - resources), COUNT_OF(resources));
        TRY(run_kubectl(&listing->call->arguments, WORDS("get", "--raw", url.data), &page, error));
        struct json_span list = {text_string(&page), text_string(&page) + page.length};
        listing->has_objects |= span_next_item(span_member(list, "items"), &(struct json_span){0});
        if (!span_copy_string(span_member(list, "metadata"), "continue", token, sizeof token))
            return FAIL(error, BERTH_BAD_INPUT, "the list of %s has a continue token that is too long",
                        resource->name);
        TRY(listing->reader->read(listing->reader->context, resource->kind, resource->name, &page, error));
    } while (*token);
    return BERTH_OK;
}

/* A kind that is younger than its group, as DeviceTaintRule is, is served only in a version other than the
 * preferred one. BERTH_NOT_FOUND when no version has it. */
static berth_status list_resource(struct listing *listing, const struct resource *resource,
                                  berth_error *error)
{
    listing->has_objects = false;
    if (!resource->group)
        return list_pages(listing, resource, "v1", error);
    const struct doc_node *group = first_child(doc_get(listing->groups, "groups"));
    while (group && !field_is(group, "name", resource->group))
        group = next_sibling(group);
    const char *preferred = text_at(doc_get(group, "preferredVersion"), "groupVersion");
    berth_status status = *preferred ? list_pages(listing, resource, preferred, error) : BERTH_NOT_FOUND;
    for (EACH_CHILD(version, doc_get(group, "versions")))
        if (status == BERTH_NOT_FOUND && !field_is(version, "groupVersion", preferred))
            status = list_pages(listing, resource, text_at(version, "groupVersion"), error);
    return status;
}

berth_status list_cluster(const struct invocation *call, const char *only_node, struct page_reader *reader,
                          berth_error *error)
{
    CLEANUP(arena_free) struct arena arena = {0};
    CLEANUP(text_free) struct text groups = {0};
    struct listing listing = {call, only_node, reader};
    TRY(run_kubectl(&call->arguments, WORDS("get", "--raw", "/apis"), &groups, error));
    TRY(doc_parse_one(&(struct doc_source){"/apis", NULL, error}, text_string(&groups), groups.length, &arena,
                      &listing.groups));
    bool has_slices = false;
    for (const struct resource *resource = resources; resource != resources + COUNT_OF(resources);
         resource++) {
        if (resource->only_with_slices && !has_slices)
            continue;
        berth_status status = list_resource(&listing, resource, error);
        if (status == BERTH_CONFLICT)
            log_printf(&call->log, BERTH_LOG_WARNING, "%s are left out: %s", resource->name, error->message);
        else if (status != BERTH_NOT_FOUND)
            TRY(status);
        reader->has_all_pods |= status == BERTH_OK && strcmp(resource->kind, "Pod") == 0;
        has_slices |= listing.has_objects && strcmp(resource->kind, "ResourceSlice") == 0;
    }
    return BERTH_OK;
}
