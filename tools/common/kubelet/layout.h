/* Where a kubelet keeps things under its root folder. The agent keeps them in the same places. */
#pragma once

#define PLUGINS_FOLDER "device-plugins"
#define DEVICE_CHECKPOINT (PLUGINS_FOLDER "/kubelet_internal_checkpoint")
#define POD_RESOURCES_FOLDER "pod-resources"
#define POD_RESOURCES_SOCKET POD_RESOURCES_FOLDER "/kubelet.sock"
