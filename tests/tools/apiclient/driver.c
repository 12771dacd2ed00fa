/* Usage: apiclient_driver KUBECONFIG watch [optional] | call METHOD PATH MILLISECONDS [BODY]
 * Prints what the client tells, a line each. A watch of ConfigMaps lasts until standard input ends. */
#include <stdio.h>
#include <string.h>

#include "tools/common/apiclient/watch.h"

static berth_status print_change(void *context, const struct api_object *object, berth_error *error)
{
    printf("%s %s/%s %s %.200s\n", object->deleted ? "deleted" : "changed", object->namespace_name,
           object->name, object->uid, object->deleted ? "" : object->json);
    (void)context;
    (void)error;
    return BERTH_OK;
}

static void print_caught_up(void *context, bool caught_up)
{
    (void)context;
    puts(caught_up ? "current" : "behind");
}

static void print_log(void *context, berth_log_level level, const char *message)
{
    (void)context;
    (void)level;
    printf("log %s\n", message);
}

static berth_status watch_until_told(struct api_client *client, bool optional, berth_error *error)
{
    const struct api_watcher watcher = {"v1",     "ConfigMap",  "configmaps",   "metadata.namespace=default",
                                        optional, print_change, print_caught_up};
    struct api_watch *watch;
    TRY(api_watch_open(client, &watcher, &watch, error));
    while (getchar() != EOF)
        ;
    api_watch_close(watch);
    return BERTH_OK;
}

static berth_status call_once(struct api_client *client, char **words, berth_error *error)
{
    CLEANUP(api_response_free) struct api_response response = {0};
    const struct api_request request = {words[0], words[1], words[3],
                                        .deadline = deadline_in((unsigned)strtoul(words[2], NULL, 10))};
    TRY(api_call(client, &request, &response, error));
    puts(text_string(&response.body));
    return BERTH_OK;
}

int main(int count, char **words)
{
    static const berth_log log = {sizeof log, print_log};
    berth_error error = BERTH_ERROR_INIT;
    struct api_client *client = NULL;
    setlinebuf(stdout);
    berth_status status = api_client_open(words[1], "driver", &log, &client, &error);
    if (status == BERTH_OK)
        status = strcmp(words[2], "watch") == 0 ? watch_until_told(client, count > 3, &error)
                                                : call_once(client, words + 3, &error);
    api_client_close(client);
    if (status != BERTH_OK)
        printf("failed: %s\n", error.message);
    return status == BERTH_OK ? 0 : 2;
}
