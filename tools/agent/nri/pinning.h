/* --nri within the agent beside a kubelet: gives the plugin what that agent reads, and its report what the
 * plugin has placed. All but pinning_open take NULL, and then do nothing. */
#pragma once

#include "tools/agent/beside/events.h"
#include "tools/agent/beside/reading.h"
#include "tools/common/apiclient/watch.h"

struct pinning;

/* `changed` is raised when the report may have changed. It, `client` and `events` are borrowed. */
MUST_USE berth_status pinning_open(const struct reading *reading, struct api_client *client,
                                   struct events *events, const struct wakeup *changed,
                                   struct pinning **pinning, berth_error *error);

/* For the watch on the node's pods. */
MUST_USE berth_status pinning_note_pod(struct pinning *pinning, const struct api_object *pod,
                                       berth_error *error);
void pinning_note_caught_up(struct pinning *pinning, bool caught_up);

/* After each reading: takes the devices, and stops pinning while the kubelet does. */
void pinning_follow_kubelet(struct pinning *pinning, const struct reading *reading);

/* Sets `joined` to the kubelet's node with the plugin's CPUs and memory, or leaves it NULL while the plugin
 * does not pin. */
MUST_USE berth_status pinning_join(struct pinning *pinning, berth_node *kubelet, berth_node **joined,
                                   berth_error *error);

void pinning_put_metrics(struct pinning *pinning, struct text *page);

/* Interrupts the client. Close the watch on the pods first. */
void pinning_close(struct pinning *pinning);
