/* KubeVirt's virtual machines. kubevirt.c reads them, and launcher_pod.c makes their pods. */
#pragma once

#include "kube/manifest/workload.h"

enum {
    MAX_VCPUS = 100000
};

/* What an instance asks for. Each part comes from its instancetype, if that has it, else from its domain. */
struct guest {
    const struct doc_node *metadata, *spec, *devices;
    const struct doc_node *gpus, *host_devices;
    struct container written; /* domain.resources */
    int64_t vcpus;            /* 0 when no topology is given */
    int64_t io_threads;
    bool dedicated, isolates_emulator, overcommits_overhead;
    int64_t memory; /* as the guest sees it; 0 when not given */
    int64_t overcommit_percent;
    const char *page_size; /* or NULL */
};

/* Gives `pod`, which has only its identity, what KubeVirt's controller would with its default settings.
 * `overhead` is the part of its memory that is an estimate. */
MUST_USE berth_status launcher_pod_build(const struct doc_source *source, const struct guest *guest,
                                         struct berth_pod *pod, int64_t *overhead);
