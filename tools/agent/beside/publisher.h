/* Keeps the node's BerthNode equal to the latest report, on a thread of its own. It writes only when the
 * report changes, or when someone else has changed or deleted the object. Any thread may call, and no call
 * waits. */
#pragma once

#include "tools/common/apiclient/client.h"

struct publisher;

/* The client and the name are borrowed. */
MUST_USE berth_status publisher_open(struct api_client *client, const char *node_name,
                                     struct publisher **publisher, berth_error *error);

/* `report` is what berth_report_write gave. With the UID of a Node, the object is deleted with that Node. */
MUST_USE berth_status publisher_offer(struct publisher *publisher, const char *report, const char *node_uid,
                                      berth_error *error);

/* Writes nothing more until the next offer. */
void publisher_withdraw(struct publisher *publisher);

/* Whether the server has taken a report, and the last try did not fail. */
bool publisher_is_ready(struct publisher *publisher);

void publisher_put_metrics(struct publisher *publisher, struct text *page);

/* Interrupts the client, and leaves the object there. Takes NULL. */
void publisher_close(struct publisher *publisher);
