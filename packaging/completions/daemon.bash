# shellcheck shell=bash
# berth-agent and berth-scheduler: the options that --help lists, and otherwise files.
_berth_daemon() {
    [[ $2 == -* ]] || return 0
    mapfile -t COMPREPLY < <(compgen -W "$("$1" --help | sed -n 's/^  .\{4\}\(--[a-z-]*\).*/\1/p')" -- "$2")
}
complete -o default -F _berth_daemon berth-agent berth-scheduler
