# shellcheck shell=bash
# Completes hooke's commands and flags, which the program lists itself, and otherwise file names.
_hooke() {
  mapfile -t COMPREPLY < <("$1" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _hooke hooke
