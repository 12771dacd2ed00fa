#include "tools/berth/picture/pod_labels.h"

#include "base/id_list.h"

enum {
    COLOURS = 10, /* as in drawing.css */
    LETTERS = 26,
    KEY_SIZE = 1024, /* a longer key is cut, where it is put and where it is looked up */
};

const struct pod_label *pod_labels_find(const struct pod_labels *pod_labels, const char *namespace_name,
                                        const char *name)
{
    char key[KEY_SIZE];
    snprintf(key, sizeof key, "%s/%s", namespace_name, name);
    return table_get(&pod_labels->by_name, key);
}

/* As a spreadsheet names its columns. */
static void make_tag(struct pod_label *pod_label, size_t index)
{
    size_t length = 1;
    for (size_t rest = index; rest >= LETTERS; rest = rest / LETTERS - 1)
        length++;
    for (size_t rest = index; length--; rest = rest / LETTERS - 1)
        pod_label->tag[length] = (char)('A' + rest % LETTERS);
}

static bool add_label(struct pod_labels *pod_labels, const berth_decision *pod)
{
    if (pod_labels_find(pod_labels, pod->namespace_name, pod->name))
        return true;
    struct pod_label *pod_label = ARENA_NEW(&pod_labels->arena, struct pod_label, 1);
    if (!pod_label)
        return false;
    pod_label->name = arena_printf(&pod_labels->arena, "%s/%s", pod->namespace_name, pod->name);
    pod_label->colour = pod_labels->by_name.count % COLOURS;
    make_tag(pod_label, pod_labels->by_name.count);
    const char *key =
        pod_label->name ? arena_printf(&pod_labels->arena, "%.*s", KEY_SIZE - 1, pod_label->name) : NULL;
    return key && table_put(&pod_labels->by_name, key, pod_label);
}

berth_status pod_labels_assign(struct pod_labels *pod_labels, const struct timeline *timeline,
                               berth_error *error)
{
    for (const struct frame *frame = timeline->frames; frame != timeline->frames + timeline->frame_count;
         frame++)
        for (size_t i = 0; i < frame->view->pod_count; i++)
            if (!add_label(pod_labels, frame->view->pods[i]->decision))
                return FAIL_MEMORY(error);
    return BERTH_OK;
}

void pod_labels_free(struct pod_labels *pod_labels)
{
    table_free(&pod_labels->by_name);
    arena_free(&pod_labels->arena);
}

static void write_device_key(char key[KEY_SIZE], const char *resource, const char *pool, const char *id)
{
    snprintf(key, KEY_SIZE, "%s\n%s\n%s", resource, pool ? pool : "", id);
}

static bool index_held_devices(struct holdings *holdings)
{
    for (size_t i = 0; i < holdings->frame->view->device_count; i++) {
        const berth_device_view *device = holdings->frame->view->devices[i];
        if (!device->held && !device->share_count)
            continue;
        char key[KEY_SIZE];
        write_device_key(key, device_total_name(device), device->driver ? device->pool : NULL, device->id);
        const char *kept = arena_strdup(&holdings->arena, key);
        if (!kept || !table_put(&holdings->devices, kept, &holdings->of_device[i]))
            return false;
    }
    return true;
}

static void mark_device(struct holdings *holdings, const char *resource, const char *pool, const char *id,
                        const struct pod_label *pod_label)
{
    char key[KEY_SIZE];
    write_device_key(key, resource, pool, id);
    const struct pod_label **slot = table_get(&holdings->devices, key);
    if (slot)
        *slot = pod_label;
}

/* An init container's CPUs may have been freed since. */
static void mark_container(struct holdings *holdings, const berth_placement *container,
                           const struct pod_label *pod_label)
{
    const berth_machine_info *machine = holdings->frame->view->machine;
    for (size_t i = 0; container->cpus.count && i < machine->cpu_count; i++) {
        uint32_t id = machine->cpus[i]->id;
        if (id_list_has(container->cpus, id) && !id_list_has(holdings->frame->view->free_cpus, id))
            holdings->of_cpu[i] = pod_label;
    }
    for (size_t i = 0; i < container->device_count; i++)
        for (size_t id = 0; id < container->devices[i]->id_count; id++)
            mark_device(holdings, container->devices[i]->resource, NULL, container->devices[i]->ids[id],
                        pod_label);
}

static void mark_pod(struct holdings *holdings, const berth_decision *pod, const struct pod_label *pod_label)
{
    if (pod->pool)
        mark_container(holdings, pod->pool, pod_label);
    for (size_t i = 0; i < pod->container_count; i++)
        mark_container(holdings, pod->containers[i], pod_label);
    for (size_t claim = 0; claim < pod->claim_count; claim++) {
        for (size_t i = 0; i < pod->claims[claim]->device_count; i++) {
            const berth_claimed_device *device = pod->claims[claim]->devices[i];
            if (!device->admin_access)
                mark_device(holdings, device->driver, device->pool, device->device, pod_label);
        }
    }
}

berth_status holdings_of(const struct frame *frame, const struct pod_labels *pod_labels,
                         struct holdings *holdings, berth_error *error)
{
    const berth_view *view = frame->view;
    holdings->frame = frame;
    holdings->of_cpu = ARENA_NEW(&holdings->arena, const struct pod_label *, view->machine->cpu_count);
    holdings->of_device = ARENA_NEW(&holdings->arena, const struct pod_label *, view->device_count);
    holdings->of_pod = ARENA_NEW(&holdings->arena, const struct pod_label *, view->pod_count);
    if (!holdings->of_cpu || !holdings->of_device || !holdings->of_pod || !index_held_devices(holdings))
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < view->pod_count; i++) {
        const berth_decision *pod = view->pods[i]->decision;
        holdings->of_pod[i] = pod_labels_find(pod_labels, pod->namespace_name, pod->name);
        mark_pod(holdings, pod, holdings->of_pod[i]);
    }
    return BERTH_OK;
}

void holdings_free(struct holdings *holdings)
{
    table_free(&holdings->devices);
    arena_free(&holdings->arena);
}
