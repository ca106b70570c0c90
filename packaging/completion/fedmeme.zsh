#compdef fedmeme
# Completion for zsh. The program knows the words; see `fedmeme complete --help`.

local line paths
local -a whole unfinished

for line in ${(f)"$(FEDMEME_MPI=0 ${~words[1]} complete -- \
        "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)"}; do
    case ${line%%$'\t'*} in
    :*) paths=$line ;;
    *[.=]) unfinished+=("${line/$'\t'/:}") ;;
    *) whole+=("${line/$'\t'/:}") ;;
    esac
done

_describe word whole -- unfinished -S ''

compset -P '*='
case $paths in
:files) _files ;;
:folders) _files -/ ;;
esac
(( compstate[nmatches] > 0 ))
