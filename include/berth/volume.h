/* The CSI volumes of a pod on a live node. */
#ifndef BERTH_VOLUME_H
#define BERTH_VOLUME_H

#include <berth/common.h>

/* Entries of spec.volumes that lead to the same volume are listed once, under the first name. */
typedef struct berth_volume {
    size_t size;
    const char *name; /* of the entry of spec.volumes */
    const char *driver;
    const char *handle;            /* the driver's id for it */
    const char *persistent_volume; /* NULL for an inline volume */
    const char *host_path;         /* where it is published for this pod */
    bool block;
    bool read_only;
    /* The library's own notes for the driver's calls. They hold no secret. */
    const void *notes;
    size_t notes_size;
} berth_volume;

#endif
