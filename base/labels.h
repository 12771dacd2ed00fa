/* Kubernetes' labels and what selects by them, as trees. A NULL tree is empty. */
#pragma once

#include "base/document/document.h"

/* NULL when there is no such label. */
const char *label_value(const struct doc_node *labels, const char *key);

/* For Gt and Lt. False unless both are whole numbers. */
bool is_ordered(const char *lesser, const char *greater);

/* For one item of matchExpressions or matchFields. `value` is NULL for a label that is absent. */
bool meets_requirement(const struct doc_node *requirement, const char *value);

/* Whether each pair of a matchLabels or a nodeSelector is among the labels. */
bool has_labels(const struct doc_node *labels, const struct doc_node *match_labels);

/* For a LabelSelector: its matchLabels and its matchExpressions. */
bool meets_label_selector(const struct doc_node *labels, const struct doc_node *selector);
