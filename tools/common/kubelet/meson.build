# Reading a kubelet's node, for berth collect and for the agent beside a kubelet.
kubelet_needs = [rpc_dep, tools_common_dep]
kubelet_dep = declare_dependency(
  link_with: static_library('berth-kubelet', files('kubelet.c', 'state.c'), dependencies: kubelet_needs),
  dependencies: kubelet_needs,
)
