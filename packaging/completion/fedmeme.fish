# Completion for fish. The program knows the words; see `fedmeme complete --help`.

function __fedmeme_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l program (string replace -r '^~' $HOME -- $words[1])
    set -l head (string replace -r '[^=]*$' '' -- "$word")
    set -l tail (string replace -r '.*=' '' -- "$word")

    for line in (FEDMEME_MPI=0 $program complete -- $words[2..] "$word" 2>/dev/null)
        switch $line
            case :files
                # What fish offers to a command that it does not know, with ~ and quotes seen to.
                printf '%s\n' "$head"(complete -C "__fedmeme_unknown $tail")
            case :folders
                printf '%s\n' "$head"(__fish_complete_directories "$tail")
            case '*'
                printf '%s\n' $line
        end
    end
end

complete -c fedmeme -f -a '(__fedmeme_complete)'
