#compdef nantrace
# Commands, options and their choices are read from nantrace's --help.

local nantrace=$words[1] previous=$words[CURRENT-1] dashes=$words[(i)--] help
local -a found

if ((CURRENT == 2)); then
    found=(${(f)"$($nantrace --help | sed -n 's/^  \([a-z][a-z]*\)  */\1:/p')"})
    _describe command found
    return
fi
if ((dashes < CURRENT)); then
    shift $dashes words
    ((CURRENT -= dashes))
    _normal
    return
fi

help=$($nantrace help $words[2] 2>/dev/null)
if [[ $PREFIX == -* ]]; then
    found=(${(f)"$(sed -n 's/^ *\(-., \)\?\(--[a-z-]*\).*/\2/p' <<<$help)"})
elif [[ $previous =~ '^--[a-z-]+$' ]]; then
    found=(${(s:|:)"$(sed -n "s/^ *\(-., \)\?$previous \([a-z][a-z0-9|]*\).*/\2/p" <<<$help)"})
fi
compadd -a found || _files
