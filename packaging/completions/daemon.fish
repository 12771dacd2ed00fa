# The options that --help lists. The file has the name of its program.
set -l program (basename (status filename) .fish)
complete -c $program -n 'string match -q -- "-*" (commandline -ct)' \
    -a "($program --help | string replace -rf -- '^  .{4}(--[a-z-]+).*' '\$1')"
