/* A policy while it is gathered from a file, its drop-ins and flags. Nothing is validated until it is whole.
 */
#pragma once

#include "kube/config/config.h"

enum {
    MOST_DRAFT_VALUES = 1000000,
    LONGEST_KEY = 63, /* of a path that setting_at takes */
};

/* Everything lives in `arena`. */
struct policy_draft {
    const struct doc_source *source;
    struct arena arena;
    struct doc_node settings; /* as a KubeletConfiguration would have them */
    struct doc_node flags;    /* a list of words, which are applied last */
    struct policy_origin origin;
    const char *wanted;       /* the name of the node group or object to take, or NULL */
    bool has_file;            /* the kubelet has a --config, which brings the default eviction thresholds */
    bool reserves_by_default; /* systemReserved holds a default, which a later document replaces whole */
    size_t value_count;       /* each layer copies the maps that it changes */
    bool out_of_memory;       /* or past MOST_DRAFT_VALUES */
};

void policy_draft_free(struct policy_draft *draft);

/* Passes `pointer` through, and remembers that memory ran out if it is NULL. */
void *policy_draft_kept(struct policy_draft *draft, void *pointer);

/* Counts values that are about to be allocated. Past the limit it is as if memory had run out. */
bool policy_draft_has_room(struct policy_draft *draft, size_t count);

/* Adds or replaces `value.key` in `map`, and returns the new node. The map's old items are left alone, and
 * no parent is set. Does nothing with a NULL map; gives NULL when memory runs out. */
struct doc_node *policy_draft_put(struct policy_draft *draft, struct doc_node *map, struct doc_node value);

/* Sets a key of the settings. Messages about it point at `cause`, the field that it came from. */
struct doc_node *policy_draft_set(struct policy_draft *draft, const char *key, enum doc_kind kind,
                                  const char *text, const struct doc_node *cause);

/* Applies a JSON merge patch: maps are merged, and any other value replaces. `patch` must stay. */
void policy_draft_patch(struct policy_draft *draft, struct doc_node *map, const struct doc_node *patch);

/* Merges a copy of `map` over the settings, and warns of keys that the kubelet would ignore. */
MUST_USE berth_status policy_draft_merge(struct policy_draft *draft, const struct doc_node *map);

/* The same for a KubeletConfiguration that is written inside a string. */
MUST_USE berth_status policy_draft_merge_embedded(struct policy_draft *draft, const struct doc_node *string);

/* Notes a fact that the files leave out. */
void policy_draft_assume(struct policy_draft *draft, berth_unknown unknown);

/* Has a node set up hugepages. */
void policy_draft_add_pages(struct policy_draft *draft, struct page_request request);

/* Gives a whole tree one line. With 0, messages name the path. */
void set_lines(struct doc_node *node, unsigned line);

/* layers.c: reads what `from` names, then the --config and --config-dir of its flags, then applies the flags.
 * Gives `source` the name of the policy, and makes it the draft's. */
MUST_USE berth_status policy_draft_layer(struct policy_draft *draft, struct doc_source *source,
                                         const berth_config_source *from);
