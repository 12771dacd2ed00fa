/* CLEANUP for the library's handles and results. */
#pragma once

#include <berth/berth.h>
#include <berth/snapshot.h>

#include "base/common.h"

DEFINE_CLEANUP(berth_node *, berth_node_close)
DEFINE_CLEANUP(berth_config *, berth_config_free)
DEFINE_CLEANUP(berth_pod *, berth_pod_free)
DEFINE_CLEANUP(char *, berth_text_free)
DEFINE_CLEANUP(const berth_decision *, berth_decision_free)
DEFINE_CLEANUP(const berth_view *, berth_view_free)
DEFINE_CLEANUP(const berth_explanation *, berth_explanation_free)
DEFINE_CLEANUP(berth_snapshot *, berth_snapshot_free)
DEFINE_CLEANUP(berth_machine *, berth_machine_free)
DEFINE_CLEANUP(berth_inventory *, berth_inventory_free)
