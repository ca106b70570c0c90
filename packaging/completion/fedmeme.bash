# shellcheck shell=bash
# Completion for bash. The program knows the words; see `fedmeme complete --help`.

_fedmeme() {
    # COMP_WORDS is cut at each = and colon, so the line is split anew. The dot keeps an empty word.
    local words
    # shellcheck disable=SC2162
    read -a words <<<"${COMP_LINE:0:COMP_POINT}."
    words[-1]=${words[-1]%.}

    # Readline replaces only what follows the last of those marks.
    local marks=${COMP_WORDBREAKS//[^=:]/}
    local tail=${words[-1]##*["$marks"]}
    local head=${words[-1]%"$tail"}

    local word action
    COMPREPLY=()
    while IFS=$'\t' read -r word _; do
        case $word in
        :files | :folders)
            [[ $word == :files ]] && action=-f || action=-d
            compopt -o filenames
            mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$action" -- "$tail")
            ;;
        *)
            [[ $word == *[.=] ]] && compopt -o nospace
            COMPREPLY+=("${word#"$head"}")
            ;;
        esac
    done < <(FEDMEME_MPI=0 "${1/#\~/$HOME}" complete -- "${words[@]:1}" 2>/dev/null)
}

complete -F _fedmeme fedmeme
