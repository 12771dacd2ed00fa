#include "admit/node/storage.h"

#include "kube/dra/object.h"

bool storage_put(struct table *objects, const berth_object *object)
{
    if (!table_reserve(objects, 1))
        return false;
    berth_object *kept = dra_object_retain(object);
    storage_remove(objects, kept->key);
    return table_put(objects, kept->key, kept);
}

void storage_remove(struct table *objects, const char *key)
{
    dra_object_release(table_remove(objects, key));
}

bool storage_copy(const struct table *objects, struct table *copy)
{
    if (objects->count && !table_reserve(copy, objects->count))
        return false;
    FOR_EACH_VALUE (berth_object, object, objects)
        table_put(copy, object->key, dra_object_retain(object));
    return true;
}

void storage_free(struct table *objects)
{
    FOR_EACH_VALUE (berth_object, object, objects)
        dra_object_release(object);
    table_free(objects);
}
