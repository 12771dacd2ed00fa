/* Writes a policy back as a KubeletConfiguration. */
#include <inttypes.h>
#include <string.h>

#include "base/id_list.h"
#include "base/json_writer.h"
#include "kube/config/config.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static const char api_version[] = "kubelet.config.k8s.io/v1beta1";

/* Whether YAML 1.1, which the kubelet reads, takes this for a string without quotes. */
static bool is_plain_word(const char *word)
{
    static const char *const special[] = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"};
    if (!strspn(word, LETTERS) || word[strspn(word, LETTERS "0123456789-./_")])
        return false;
    for (size_t i = 0; i < COUNT_OF(special); i++)
        if (strcasecmp(word, special[i]) == 0)
            return false;
    return true;
}

static void put_word(struct text *text, const char *word)
{
    if (is_plain_word(word))
        text_puts(text, word);
    else
        text_put_json_string(text, word);
}

static size_t count_values(const struct doc_node *node)
{
    size_t count = 0;
    for (size_t i = 0; i < node->count; i++)
        count += node->items[i].kind != DOC_NULL;
    return count;
}

static void put_items(struct text *text, const struct doc_node *node, int indent, bool line_started);

/* What follows "key:" or "-". */
static void put_value(struct text *text, const struct doc_node *value, int indent)
{
    if (count_values(value)) {
        text_puts(text, value->key ? "\n" : " ");
        put_items(text, value, indent + 2, !value->key);
        return;
    }
    text_puts(text, " ");
    if (value->kind == DOC_STRING && indent == 0)
        put_word(text, value->text);
    else if (value->kind == DOC_STRING)
        text_put_json_string(text, value->text);
    else
        text_puts(text, value->text ? value->text : value->kind == DOC_MAP ? "{}" : "[]");
    text_puts(text, "\n");
}

static void put_items(struct text *text, const struct doc_node *node, int indent, bool line_started)
{
    for (EACH_OF(item, node->items, node->count)) {
        if (item->kind == DOC_NULL)
            continue;
        text_printf(text, "%*s", line_started ? 0 : indent, "");
        line_started = false;
        if (item->key)
            put_word(text, item->key);
        text_puts(text, item->key ? ":" : "-");
        put_value(text, item, indent);
    }
}

/* No key of the kubelet's sets up hugepages or CPUs, so the reader is told what the machine must have. */
static void put_machine_comments(struct text *text, const berth_config *config)
{
    if (config->origin.offlined_cpus.count) {
        text_puts(text, "# Assumes that CPUs ");
        text_put_ids(text, config->origin.offlined_cpus);
        text_puts(text, " are offline.\n");
    }
    for (EACH_OF(page, config->origin.pages, config->origin.page_count)) {
        text_printf(text, "# Assumes %" PRId64 " hugepages of %s", page->count, BYTES_TEXT(page->page_size));
        if (page->numa_node < 0)
            text_puts(text, ", spread over the NUMA nodes.\n");
        else
            text_printf(text, " on NUMA node %" PRId64 ".\n", page->numa_node);
    }
}

static void put_json(struct text *text, const berth_config *config)
{
    const struct doc_node *settings = config->settings;
    json_open(text, NULL, '{');
    json_put_string(text, "apiVersion", api_version);
    json_put_string(text, "kind", "KubeletConfiguration");
    for (size_t i = 0; i < settings->count; i++) {
        json_key(text, settings->items[i].key);
        doc_write_json(&settings->items[i], text);
    }
    json_close(text, '}');
}

berth_status berth_config_write(const berth_config *config, bool json, char **text, berth_error *error)
{
    CLEANUP(text_free) struct text written = {0};
    if (json) {
        put_json(&written, config);
    } else {
        text_printf(&written, "apiVersion: %s\nkind: KubeletConfiguration\n", api_version);
        put_items(&written, config->settings, 0, false);
        put_machine_comments(&written, config);
    }
    return text_take(&written, text, error);
}
