/* The whole API of libberth. berth/common.h has its conventions. */
#ifndef BERTH_BERTH_H
#define BERTH_BERTH_H

#include <berth/hook.h>

#endif
