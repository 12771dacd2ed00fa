/* The node's pods as the API server tells of them, with the order in which that happened. */
#pragma once

#include "base/table.h"
#include "tools/common/apiclient/watch.h"

/* A place in the order of the pods' watch events, from 1. */
typedef uint64_t moment;
#define NOT_YET UINT64_MAX

enum pod_outcome {
    POD_PENDING, /* the kubelet has not said what became of it */
    POD_ADMITTED,
    POD_REJECTED,
};

struct node_pod {
    char *uid, *namespace_name, *name;
    char *json; /* without claims, and what has no bearing on admission; NULL once it is of no more use */
    enum pod_outcome outcome;
    moment bound, decided, ending, ended; /* `ending` is when its deletion was asked for, or else `ended` */
    int64_t decided_time, ended_time;     /* by clock_now */
    bool deleted;
    bool unwitnessed; /* it was decided while the agent did not follow, so `decided` is too late */
    bool awaits_replay;
    bool has_waited; /* for more news, since its first replay did not match */
};

/* Zero is empty. */
struct node_pods {
    struct table by_uid;
    moment now;
    moment listed_at; /* the end of the last list */
    bool caught_up;
};

MUST_USE berth_status pods_note(struct node_pods *pods, const struct api_object *object, berth_error *error);

/* Writes a snapshot's pod list. Only a pod that was admitted by `read_at`, before the kubelet's files were
 * read, is whole in them; every other is written as ended. `listed` is PodResources' List, or "". */
void pods_write_list(const struct node_pods *pods, moment read_at, const char *listed, struct text *json);

/* Frees what is kept of pods that ended before `time`. Returns whether there is more to free later. */
bool pods_forget(struct node_pods *pods, int64_t time);

void pods_free(struct node_pods *pods);
