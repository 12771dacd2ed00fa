# What berth's daemons share, and the command line has no use for.
daemon_needs = [base_dep, dependency('libevent_core'), dependency('libevent_extra')]
daemon = static_library('berth-daemon', files('http_server.c', 'log.c', 'prometheus.c', 'signals.c'), dependencies: daemon_needs)
daemon_dep = declare_dependency(link_with: daemon, dependencies: daemon_needs)
