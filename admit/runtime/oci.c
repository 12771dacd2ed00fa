/* Writes a container's settings into an OCI config.json. Editing twice gives what editing once gives. */
#include <berth/container.h>

#include <dirent.h>
#include <jansson.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/document/encoding.h"
#include "base/id_list.h"
#include "base/sized.h"

#define CDI_ANNOTATION "cdi.k8s.io/berth"
#define ESCAPED_NUL "\\u0000"
#define NUMBER_MARK "\"" ESCAPED_NUL

enum {
    SAFE_DIGITS = 18,
    MOST_FOLDER_LEVELS = 8,
};

/* Limits in a config.json are often 2^64 - 1, which jansson cannot hold. Such a number goes through it as a
 * string that starts with NUL, a character that no runtime could pass on. */
static berth_status hide_long_numbers(const char *json, struct text *text, berth_error *error)
{
    bool in_string = false;
    for (size_t length; *json; json += length) {
        length = in_string ? 1U + (*json == '\\' && json[1]) : MAX(strspn(json, "0123456789+-.eE"), 1);
        if (in_string && starts_with(json, ESCAPED_NUL))
            return FAIL(error, BERTH_BAD_INPUT, "config.json: a string has a NUL character");
        bool hidden = length > SAFE_DIGITS && *json != '0' && strspn(json, "0123456789") == length;
        in_string ^= *json == '"';
        text_puts(text, hidden ? NUMBER_MARK : "");
        text_append(text, json, length);
        text_puts(text, hidden ? "\"" : "");
    }
    return text->failed ? FAIL_MEMORY(error) : BERTH_OK;
}

static void show_long_numbers(const char *json, struct text *text)
{
    for (const char *mark; (mark = strstr(json, NUMBER_MARK));) {
        const char *digits = mark + strlen(NUMBER_MARK);
        size_t length = strcspn(digits, "\"");
        text_append(text, json, (size_t)(mark - json));
        text_append(text, digits, length);
        json = digits + length + 1;
    }
    text_puts(text, json);
}

/* The object or array under `key`, which is made if it is absent or null. */
static berth_status enter(json_t *parent, const char *key, json_type type, json_t **child, berth_error *error)
{
    *child = json_object_get(parent, key);
    if (!*child || json_is_null(*child)) {
        *child = type == JSON_OBJECT ? json_object() : json_array();
        return json_object_set_new(parent, key, *child) == 0 ? BERTH_OK : FAIL_MEMORY(error);
    }
    if (json_typeof(*child) != type)
        return FAIL(error, BERTH_BAD_INPUT, "config.json: %s must be an %s", key,
                    type == JSON_OBJECT ? "object" : "array");
    return BERTH_OK;
}

static berth_status enter_linux(json_t *config, const char *group, const char *key, json_type type,
                                json_t **child, berth_error *error)
{
    json_t *parent;
    TRY(enter(config, "linux", JSON_OBJECT, &parent, error));
    if (group)
        TRY(enter(parent, group, JSON_OBJECT, &parent, error));
    return enter(parent, key, type, child, error);
}

/* json_pack. */
static berth_status make(json_t **value, berth_error *error, const char *format, ...)
{
    json_error_t problem;
    va_list arguments;
    va_start(arguments, format);
    *value = json_vpack_ex(&problem, 0, format, arguments);
    va_end(arguments);
    if (*value)
        return BERTH_OK;
    if (problem.text[0] && json_error_code(&problem) == json_error_invalid_utf8)
        return FAIL(error, BERTH_BAD_INPUT,
                    "a setting from a plugin is not UTF-8, which config.json must be");
    return FAIL_MEMORY(error);
}

static berth_status set_string(json_t *object, const char *key, const char *value, berth_error *error)
{
    CLEANUP(json_decrefp) json_t *pair = NULL;
    TRY(make(&pair, error, "{ss}", key, value));
    return json_object_update(object, pair) == 0 ? BERTH_OK : FAIL_MEMORY(error);
}

/* Compares the member `key`, if given; else strings up to their "=", and objects as a whole. */
static bool set_the_same(json_t *a, json_t *b, const char *key)
{
    if (key)
        return json_equal(json_object_get(a, key), json_object_get(b, key));
    if (!json_is_string(a) || !json_is_string(b))
        return json_equal(a, b);
    return strncmp(json_string_value(a), json_string_value(b), strcspn(json_string_value(b), "=") + 1) == 0;
}

/* Appends an item, whose reference it takes, in place of those that set the same thing. */
static berth_status put_last(json_t *list, json_t *item, const char *key, berth_error *error)
{
    for (size_t i = json_array_size(list); i-- > 0;)
        if (set_the_same(json_array_get(list, i), item, key))
            json_array_remove(list, i);
    return json_array_append_new(list, item) == 0 ? BERTH_OK : FAIL_MEMORY(error);
}

static berth_status set_ids(json_t *config, const char *key, berth_id_list ids, berth_error *error)
{
    if (!ids.count)
        return BERTH_OK;
    CLEANUP(text_free) struct text text = {0};
    json_t *cpu;
    text_put_ids(&text, ids);
    TRY(enter_linux(config, "resources", "cpu", JSON_OBJECT, &cpu, error));
    return text.failed ? FAIL_MEMORY(error) : set_string(cpu, key, text.data, error);
}

static berth_status add_variable(json_t *config, const char *name, const char *value, berth_error *error)
{
    json_t *process = json_object_get(config, "process"), *list, *item;
    if (!json_is_object(process))
        return FAIL(error, BERTH_BAD_INPUT, "config.json has no process object to give %s to", name);
    if (!name || !*name || strchr(name, '='))
        return FAIL(error, BERTH_BAD_INPUT, "\"%s\" cannot be the name of an environment variable",
                    name ? name : "");
    TRY(enter(process, "env", JSON_ARRAY, &list, error));
    TRY(make(&item, error, "s++", name, "=", value));
    return put_last(list, item, NULL, error);
}

/* Skips the slashes and "." components at the start of a path. */
static const char *next_component(const char *path)
{
    while (*path == '/' || (*path == '.' && (path[1] == '/' || !path[1])))
        path++;
    return path;
}

/* Whether `path` is `folder` or lies in it. */
static bool is_within(const char *path, const char *folder)
{
    if (!path || !folder)
        return false;
    for (folder = next_component(folder); *folder; folder = next_component(folder)) {
        path = next_component(path);
        size_t length = strcspn(folder, "/");
        if (strcspn(path, "/") != length || strncmp(path, folder, length) != 0)
            return false;
        path += length;
        folder += length;
    }
    return true;
}

static const char *destination_at(const json_t *mounts, size_t index)
{
    return json_string_value(json_object_get(json_array_get(mounts, index), "destination"));
}

static void remove_mounts_at(json_t *mounts, const char *path)
{
    for (size_t i = json_array_size(mounts); i-- > 0;)
        if (is_within(destination_at(mounts, i), path) && is_within(path, destination_at(mounts, i)))
            json_array_remove(mounts, i);
}

/* A mount hides the earlier ones below it. So a new one goes after those above it, and before those below. */
static size_t place_for_mount(const json_t *mounts, const char *path)
{
    size_t place = json_array_size(mounts);
    for (size_t i = place; i-- > 0;) {
        if (is_within(path, destination_at(mounts, i)))
            break;
        if (is_within(destination_at(mounts, i), path))
            place = i;
    }
    return place;
}

static berth_status add_mount(json_t *config, const berth_mount *mount, berth_error *error)
{
    json_t *list, *item;
    if (!*mount->container_path || !*mount->host_path)
        return FAIL(error, BERTH_BAD_INPUT, "the mount of \"%s\" at \"%s\" lacks a path", mount->host_path,
                    mount->container_path);
    TRY(enter(config, "mounts", JSON_ARRAY, &list, error));
    TRY(make(&item, error, "{ss+ ss ss s[sss]}", "destination", *mount->container_path == '/' ? "" : "/",
             mount->container_path, "type", "bind", "source", mount->host_path, "options", "rbind",
             "rprivate", mount->read_only ? "ro" : "rw"));
    size_t place = place_for_mount(list, mount->container_path);
    return json_array_insert_new(list, place, item) == 0 ? BERTH_OK : FAIL_MEMORY(error);
}

/* NULL for a file that is no device. */
static const char *device_type(mode_t mode)
{
    return S_ISCHR(mode) ? "c" : S_ISBLK(mode) ? "b" : S_ISFIFO(mode) ? "p" : NULL;
}

static berth_status add_device(json_t *config, const berth_device_node *device, const struct stat *file,
                               berth_error *error)
{
    const char *type = device_type(file->st_mode);
    json_int_t major_number = major(file->st_rdev), minor_number = minor(file->st_rdev);
    json_t *list, *item;
    TRY(enter_linux(config, NULL, "devices", JSON_ARRAY, &list, error));
    TRY(make(&item, error, "{ss ss sI sI si sI sI}", "path", device->container_path, "type", type, "major",
             major_number, "minor", minor_number, "fileMode", (int)(file->st_mode & ACCESSPERMS), "uid",
             (json_int_t)file->st_uid, "gid", (json_int_t)file->st_gid));
    TRY(put_last(list, item, "path", error));
    if (S_ISFIFO(file->st_mode))
        return BERTH_OK;
    TRY(enter_linux(config, "resources", "devices", JSON_ARRAY, &list, error));
    TRY(make(&item, error, "{sb ss sI sI ss}", "allow", true, "type", type, "major", major_number, "minor",
             minor_number, "access", device->permissions));
    return put_last(list, item, NULL, error);
}

struct listing {
    struct dirent **entries;
    int count;
};

static void listing_free(struct listing *listing)
{
    for (int i = 0; i < listing->count; i++)
        free(listing->entries[i]);
    free(listing->entries);
}

static int is_shown(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

/* As for /dev/infiniband. Links within the folder are not followed. */
static berth_status add_folder(json_t *config, const berth_device_node *folder, int level, berth_error *error)
{
    CLEANUP(listing_free) struct listing listing = {0};
    CLEANUP(arena_free) struct arena arena = {0};
    listing.count = scandir(folder->host_path, &listing.entries, is_shown, by_name);
    if (listing.count < 0)
        return FAIL_ERRNO(error, "cannot list the devices in %s", folder->host_path);
    for (int i = 0; i < listing.count; i++) {
        const char *name = listing.entries[i]->d_name;
        const berth_device_node device = {
            sizeof device, arena_printf(&arena, "%s/%s", folder->container_path, name),
            arena_printf(&arena, "%s/%s", folder->host_path, name), folder->permissions};
        struct stat file;
        if (!device.container_path || !device.host_path)
            return FAIL_MEMORY(error);
        if (lstat(device.host_path, &file) < 0)
            return FAIL_ERRNO(error, "cannot look at the device %s", device.host_path);
        if (S_ISDIR(file.st_mode) && level < MOST_FOLDER_LEVELS)
            TRY(add_folder(config, &device, level + 1, error));
        else if (device_type(file.st_mode))
            TRY(add_device(config, &device, &file, error));
    }
    return BERTH_OK;
}

static berth_status add_device_node(json_t *config, const berth_device_node *given, berth_error *error)
{
    if (!given->host_path || !given->container_path || !given->permissions)
        return FAIL(error, BERTH_BAD_INPUT, "a device node lacks a path or its permissions");
    const berth_device_node device = {sizeof device,
                                      *given->container_path ? given->container_path : given->host_path,
                                      given->host_path, *given->permissions ? given->permissions : "rwm"};
    if (device.permissions[strspn(device.permissions, "rwm")])
        return FAIL(error, BERTH_BAD_INPUT,
                    "the device %s has the permissions \"%s\"; expected some of r, w and m", device.host_path,
                    device.permissions);
    struct stat file;
    if (stat(device.host_path, &file) < 0)
        return FAIL_ERRNO(error, "cannot look at the device %s", device.host_path);
    if (S_ISDIR(file.st_mode))
        return add_folder(config, &device, 1, error);
    if (!device_type(file.st_mode))
        return FAIL(error, BERTH_BAD_INPUT, "%s is no device node", device.host_path);
    return add_device(config, &device, &file, error);
}

static berth_status annotate(json_t *config, const char *key, const char *value, berth_error *error)
{
    json_t *annotations;
    if (!*key)
        return FAIL(error, BERTH_BAD_INPUT, "an annotation from a plugin has no name");
    TRY(enter(config, "annotations", JSON_OBJECT, &annotations, error));
    return set_string(annotations, key, value, error);
}

static berth_status add_cdi_devices(json_t *config, const berth_runtime *runtime, berth_error *error)
{
    if (!runtime->cdi_device_count)
        return BERTH_OK;
    CLEANUP(text_free) struct text names = {0};
    for (size_t i = 0; i < runtime->cdi_device_count; i++)
        text_printf(&names, "%s%s", i ? "," : "", runtime->cdi_devices[i]);
    return names.failed ? FAIL_MEMORY(error) : annotate(config, CDI_ANNOTATION, text_string(&names), error);
}

static berth_status edit(json_t *config, const berth_runtime *runtime, berth_error *error)
{
    if (!json_is_string(json_object_get(config, "ociVersion")))
        return FAIL(error, BERTH_BAD_INPUT,
                    "config.json has no ociVersion, so it is no OCI runtime configuration");
    TRY(set_ids(config, "cpus", runtime->cpus, error));
    TRY(set_ids(config, "mems", runtime->memory_nodes, error));
    for (size_t i = 0; i < runtime->environment_count; i++) {
        const berth_key_value *variable = COPY_IN(berth_key_value, runtime->environment[i]);
        TRY(add_variable(config, variable->key, variable->value, error));
    }
    /* All go before any is added, or the order would depend on an earlier edit. */
    for (size_t i = 0; i < runtime->mount_count; i++)
        remove_mounts_at(json_object_get(config, "mounts"), runtime->mounts[i]->container_path);
    for (size_t i = 0; i < runtime->mount_count; i++)
        TRY(add_mount(config, COPY_IN(berth_mount, runtime->mounts[i]), error));
    for (size_t i = 0; i < runtime->device_node_count; i++)
        TRY(add_device_node(config, COPY_IN(berth_device_node, runtime->device_nodes[i]), error));
    for (size_t i = 0; i < runtime->annotation_count; i++)
        TRY(annotate(config, runtime->annotations[i]->key, runtime->annotations[i]->value, error));
    return add_cdi_devices(config, runtime, error);
}

static berth_status load(const char *json, json_t **config, berth_error *error)
{
    CLEANUP(text_free) struct text text = {0};
    json_error_t problem;
    CLEANUP(freep) char *decoded = NULL;
    TRY(encoding_to_utf8(&(struct doc_source){"config.json", NULL, error}, json, strlen(json), &decoded));
    TRY(hide_long_numbers(decoded, &text, error));
    *config = json_loads(text_string(&text), JSON_ALLOW_NUL, &problem);
    if (*config)
        return BERTH_OK;
    if (!problem.text[0] || json_error_code(&problem) == json_error_out_of_memory)
        return FAIL_MEMORY(error);
    return FAIL_AT(error, "config.json", (unsigned)MAX(problem.line, 0), "not valid JSON: %s", problem.text);
}

berth_status berth_runtime_edit_oci(const berth_runtime *runtime, const char *config_json, char **edited,
                                    berth_error *error)
{
    CLEANUP(json_decrefp) json_t *config = NULL;
    CLEANUP(text_free) struct text shown = {0};
    TRY(load(config_json, &config, error));
    TRY(edit(config, COPY_IN(berth_runtime, runtime), error));
    CLEANUP(freep) char *dumped = json_dumps(config, JSON_INDENT(2));
    if (!dumped)
        return FAIL_MEMORY(error);
    show_long_numbers(dumped, &shown);
    text_puts(&shown, "\n");
    return text_take(&shown, edited, error);
}
