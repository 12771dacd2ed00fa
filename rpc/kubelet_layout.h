/* Where a kubelet keeps its sockets and files under its root folder. berth keeps them in the same places. */
#pragma once

#define KUBELET_ROOT "/var/lib/kubelet" /* without --root-dir */
#define PLUGINS_FOLDER "device-plugins"
#define MANAGER_SOCKET "kubelet.sock" /* in PLUGINS_FOLDER */
#define DEVICE_CHECKPOINT (PLUGINS_FOLDER "/kubelet_internal_checkpoint")
#define REGISTRY_FOLDER "plugins_registry"
#define POD_RESOURCES_FOLDER "pod-resources"
#define POD_RESOURCES_SOCKET POD_RESOURCES_FOLDER "/kubelet.sock"
