/* The BerthNode format, which docs/berthnode.md describes. */
#pragma once

#include <berth/fleet.h>

#include "admit/node/node.h"
#include "base/document/lookup.h"
#include "base/text.h"
#include "base/unknowns.h"

enum {
    MOST_RESOURCES = 1024
};

/* write.c: the member "policy". */
void report_put_policy(struct text *json, const berth_node *node);

/* machine.c */

/* The member "machine", with the hugepages that the node's policy has set up. */
void report_put_machine(struct text *json, const berth_node *node, bool with_memory);
MUST_USE berth_status report_read_machine(const struct doc_source *source, const struct doc_node *description,
                                          berth_machine **machine);

/* read.c. A node is read in two steps, so that resources can be added before pods are counted. */

MUST_USE berth_status report_open(const struct doc_source *source, const struct doc_node *object,
                                  const char *name, berth_node **node);

/* May complete the decision of each pod before it is restored, with memory from `arena`. */
struct pod_completer {
    berth_status (*complete)(void *context, berth_decision *decision, struct arena *arena,
                             berth_error *error);
    void *context;
};

/* `completer` may be NULL. */
MUST_USE berth_status report_restore(const struct doc_source *source, const struct doc_node *object,
                                     const struct pod_completer *completer, berth_node *node);

MUST_USE berth_status report_check_size(const struct doc_source *source, size_t length);

/* An empty node without devices, under a policy in JSON. */
MUST_USE berth_status open_described_node(const struct doc_source *source, const berth_machine *machine,
                                          const struct text *policy, const char *name, berth_node **node);

/* Holds all that the decision lists, an init container's memory too. */
static inline berth_status restore_holdings(berth_node *node, const berth_decision *decision,
                                            berth_error *error)
{
    return node_restore(node, decision, (struct progress){.started = true}, SPEC_UNKNOWN, error);
}

/* pods.c */

void report_put_pod(struct text *json, const struct admitted_pod *admitted);

/* The decision borrows from the tree and lies in `arena`. */
MUST_USE berth_status report_read_pod(const struct doc_source *source, const struct doc_node *entry,
                                      struct arena *arena, berth_decision *decision);

/* fields.c: values that several objects have. */

/* An absent key, in each of these, leaves the result as it was. */
MUST_USE berth_status read_ids(const struct doc_source *source, const struct doc_node *map, const char *key,
                               struct arena *arena, berth_id_list *ids);

/* A quantity that is not negative, in the unit of `resource`. */
MUST_USE berth_status read_amount(const struct doc_source *source, const struct doc_node *value,
                                  const char *resource, int64_t *amount);

/* A list of strings, as an array in `arena`. */
MUST_USE berth_status read_strings(const struct doc_source *source, const struct doc_node *list,
                                   struct arena *arena, const char *const **strings, size_t *count);

/* Makes each amount of a map the node's allocatable; with `only_new`, just of resources that it lacks. */
MUST_USE berth_status read_allocatable(const struct doc_source *source, const struct doc_node *amounts,
                                       bool only_new, berth_node *node);
