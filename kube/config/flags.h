/* The kubelet's flags: found in text and in lists, applied to a policy, and written. */
#pragma once

#include "base/text.h"
#include "kube/config/draft.h"

/* Adds a word to the draft's flags. Messages about it point at `place`. NULL when out of memory. */
struct doc_node *flags_add_word(struct policy_draft *draft, const char *word, const struct doc_node *place);

/* Adds flags from a list, a map of names and values, or one string. Their dashes may be left out. */
MUST_USE berth_status flags_add(struct policy_draft *draft, const struct doc_node *flags);

/* The last value of a flag, or NULL if it is absent or empty. */
const char *flags_last_value(const struct policy_draft *draft, const char *name);

/* Each flag replaces its key, but --feature-gates adds to it. A malformed one is noted as a problem. */
void flags_apply(struct policy_draft *draft);

/* The key that a word such as "max-pods" or "reservedCpus" stands for, being like a flag's name; or NULL. */
const char *flags_key_meant(const char *word);

/* Whether `key` is among those that flags set. */
bool flags_have_set(const struct policy_origin *origin, const char *key);

/* Appends the flag that gives a key this value, without its dashes. False if there is no such flag. */
bool flags_spell(struct text *text, const struct doc_node *setting);

/* command_line.c */

/* Whether text is flags, as a shell, systemd or ps has them, and not YAML or JSON. */
bool is_command_line(const char *text);

/* Adds the words of such text, which starts on `line`. */
void flags_add_command_line(struct policy_draft *draft, const char *text, unsigned line);
