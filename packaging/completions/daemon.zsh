#compdef berth-agent berth-scheduler
# The options that --help lists, and otherwise files.
_gnu_generic
