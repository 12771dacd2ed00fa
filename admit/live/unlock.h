/* Giving up the node's lock for a call to a plugin. */
#pragma once

#include <pthread.h>

#include "base/common.h"

/* Marks a function that is entered and left with the lock held, but drops it in between to call a plugin or
 * to wait. What was read from the node before it, a plan above all, may be out of date after it. */
#define DROPS_LOCK

static inline void relock(pthread_mutex_t **lock)
{
    pthread_mutex_lock(*lock);
}

/* Drops the node's lock until the end of the block. */
#define UNLOCK_NODE(node)                                                                                    \
    __attribute__((unused)) CLEANUP(relock) pthread_mutex_t *unlocked_ =                                     \
        (pthread_mutex_unlock(&(node)->lock), &(node)->lock)
