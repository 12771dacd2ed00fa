/* What the readers of the kinds share. All that they keep is copied into the object's arena. */
#pragma once

#include "base/document/document.h"
#include "kube/dra/model.h"

enum dra_version {
    DRA_V1ALPHA2, /* only claims, and only their status */
    DRA_V1BETA1,  /* a request's fields are inline, and a device's are under `basic` */
    DRA_V1,       /* v1beta2 too */
};

struct dra_reader {
    const struct doc_source *source;
    struct arena *arena;
    enum dra_version version;
    bool saved;                    /* the object comes from a live node's state */
    const char **unsupported;      /* where the object or device being read keeps that */
    const struct dra_slice *slice; /* being read */
    struct dra_claim *claim;       /* being read */
    const char *request;           /* the name of the request being read */
};

/* Reads one item of a list, a map, into zeroed memory. */
typedef berth_status dra_item_reader(struct dra_reader *reader, const struct doc_node *node, void *item);

/* Reads the list under `key`, of at most `limit` maps, into a new array. */
#define DRA_READ_LIST(reader, map, key, limit, read, array, count)                                           \
    dra_read_list(reader, map, key, limit, read, sizeof *(array), &(array), &(count))
MUST_USE berth_status dra_read_list(struct dra_reader *reader, const struct doc_node *map, const char *key,
                                    size_t limit, dra_item_reader *read, size_t item_size,
                                    void *array_address, size_t *count);

/* An absent or empty string leaves `value` as it was, or for the second function is an error. */
MUST_USE berth_status dra_read_string(struct dra_reader *reader, const struct doc_node *map, const char *key,
                                      const char **value);
MUST_USE berth_status dra_require_string(struct dra_reader *reader, const struct doc_node *map,
                                         const char *key, const char **value);
MUST_USE berth_status dra_require_map(struct dra_reader *reader, const struct doc_node *map, const char *key,
                                      const struct doc_node **value);
MUST_USE berth_status dra_read_names(struct dra_reader *reader, const struct doc_node *map, const char *key,
                                     struct dra_names *names);

/* Sets the index of a scalar in `words`, which ends in NULL. A NULL node leaves it as it was. */
MUST_USE berth_status dra_read_choice(struct dra_reader *reader, const struct doc_node *node,
                                      const char *what, const char *const *words, unsigned *index);

/* A string that is one of `words`, which ends in NULL; or absent, which leaves `value` as it was. */
MUST_USE berth_status dra_read_word(struct dra_reader *reader, const struct doc_node *map, const char *key,
                                    const char *const *words, const char **value);

MUST_USE berth_status dra_keep_json(struct dra_reader *reader, const struct doc_node *node,
                                    const char **json);

/* Records what berth cannot honour, unless something already is. */
PRINTF_LIKE(2, 3) MUST_USE berth_status dra_unsupported(struct dra_reader *reader, const char *format, ...);

/* Passes on the status of reading fields that earlier releases saved unchecked. In a saved object, a fault
 * there only makes that part unsupported, so that the state still opens. */
MUST_USE berth_status dra_forgive_saved(struct dra_reader *reader, berth_status status);

/* The first key of a map that is not `but`, for messages. */
const char *dra_other_key(const struct doc_node *map, const char *but);

MUST_USE berth_status dra_read_selectors(struct dra_reader *reader, const struct doc_node *map,
                                         struct dra_selectors *selectors);
MUST_USE berth_status dra_read_configs(struct dra_reader *reader, const struct doc_node *map,
                                       struct dra_configs *configs);
MUST_USE berth_status dra_read_node_selector(struct dra_reader *reader, const struct doc_node *map,
                                             const char *key, struct dra_nodes *nodes);

MUST_USE berth_status dra_read_slice(struct dra_reader *reader, const struct doc_node *document,
                                     berth_object *object);
MUST_USE berth_status dra_read_claim_spec(struct dra_reader *reader, const struct doc_node *spec,
                                          struct dra_claim *claim);
MUST_USE berth_status dra_read_claim_status(struct dra_reader *reader, const struct doc_node *status,
                                            struct dra_claim *claim);

/* quantities.c */

/* A map of NAME: QUANTITY or, if `boxed`, of NAME: {value: QUANTITY}. */
MUST_USE berth_status dra_read_quantities(struct dra_reader *reader, const struct doc_node *map,
                                          const char *key, bool boxed, struct dra_quantities *quantities);
MUST_USE berth_status dra_read_counter_sets(struct dra_reader *reader, const struct doc_node *map,
                                            const char *key, size_t limit, struct dra_counter_sets *sets);

/* An entry of a device's `capacity`, with its policy. */
MUST_USE berth_status dra_read_capacity(struct dra_reader *reader, const struct doc_node *entry,
                                        bool shareable, struct dra_capacity *capacity);

/* taint.c */

dra_item_reader dra_read_taint, dra_read_toleration;
MUST_USE berth_status dra_read_taint_rule(struct dra_reader *reader, const struct doc_node *document,
                                          berth_object *object);

/* Of a device, or of a result. In slice.c. */
MUST_USE berth_status dra_read_binding_conditions(struct dra_reader *reader, const struct doc_node *node,
                                                  struct dra_names *conditions, struct dra_names *failures);

/* In device_fields.c. */
MUST_USE berth_status dra_read_device_fields(struct dra_reader *reader, const struct doc_node *node,
                                             struct dra_device *device);
