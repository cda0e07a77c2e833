# Completes hooke's commands and flags, which the program lists itself, and otherwise file names.
function __hooke_candidates
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l program $words[1]
    set -e words[1]
    $program --complete $words "$current" 2>/dev/null
end
complete -c hooke -n 'count (__hooke_candidates) >/dev/null' -f -a '(__hooke_candidates)'
