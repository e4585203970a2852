# Completion for nantrace. Commands, options and their choices are read from its --help.

# The position of the traced command's first word, if the cursor has reached it.
_nantrace_traced_command() {
    local position
    for ((position = 2; position < COMP_CWORD; position++)); do
        if [[ ${COMP_WORDS[position]} == -- ]]; then
            echo $((position + 1))
            return
        fi
    done
    return 1
}

_nantrace_words() {
    local nantrace=$1 current=$2 previous=$3 help
    if ((COMP_CWORD == 1)); then
        "$nantrace" --help | sed -n 's/^  \([a-z][a-z]*\)  .*/\1/p'
        return
    fi
    help=$("$nantrace" help "${COMP_WORDS[1]}" 2>/dev/null)
    if [[ $current == -* ]]; then
        sed -n 's/^ *\(-., \)\?\(--[a-z-]*\).*/\2/p' <<<"$help"
    elif [[ $previous =~ ^--[a-z-]+$ ]]; then
        sed -n "s/^ *\(-., \)\?$previous \([a-z][a-z0-9|]*\).*/\2/p" <<<"$help" | tr '|' ' '
    fi
}

_nantrace() {
    local position
    if ! position=$(_nantrace_traced_command); then
        mapfile -t COMPREPLY < <(compgen -W "$(_nantrace_words "$@")" -- "$2")
    elif declare -F _command_offset >/dev/null; then
        _command_offset "$position"
    elif ((position == COMP_CWORD)); then
        mapfile -t COMPREPLY < <(compgen -c -- "$2")
    fi
}

complete -o default -F _nantrace nantrace
