/* berth collect --cluster: saves the lists as the API server gives them. */
#include <string.h>
#include <sys/stat.h>

#include "base/os.h"
#include "tools/berth/cluster/cluster.h"
#include "tools/berth/live/destination.h"

struct saving {
    struct destination destination;
    size_t page_count;
};

static void saving_free(struct saving *saving)
{
    destination_free(&saving->destination);
}

/* For the owner alone: pods have their containers' environment. */
static berth_status save_file(struct saving *saving, const char *name, const char *content,
                              berth_error *error)
{
    return destination_write(&saving->destination, name, content, strlen(content), S_IRUSR | S_IWUSR, error);
}

static berth_status save_page(void *context, const char *kind, const char *resource, const struct text *page,
                              berth_error *error)
{
    (void)kind;
    struct saving *saving = context;
    char name[128];
    snprintf(name, sizeof name, "%03zu-%s.json", ++saving->page_count, resource);
    return save_file(saving, name, text_string(page), error);
}

static bool has_entries(const char *folder)
{
    CLEANUP(closedirp) DIR *entries = opendir(folder);
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        if (entry->d_name[0] != '.')
            return true;
    return false;
}

berth_status save_cluster(struct invocation *call, const char *folder, berth_error *error)
{
    CLEANUP(saving_free) struct saving saving = {{folder, &call->out}};
    struct page_reader reader = {save_page, &saving};
    if (has_entries(folder))
        return FAIL(error, BERTH_CONFLICT, "%s is not empty; collect into a new folder", folder);
    TRY(list_cluster(call, NULL, &reader, error));
    if (reader.has_all_pods)
        TRY(save_file(&saving, SAVED_CLUSTER_MARK, "{\"hasAllPods\": true}\n", error));
    saving.destination.complete = true;
    return BERTH_OK;
}
