#include "cli/guessing.h"

#include "cli/parse.h"
#include "cli/print.h"
#include "data/settings.h"

const fm_flag fm_flag_label = {"--label", .value = "COLUMN", STORED_IN(label, text),
                               .help = "the column to predict, by name or by its place from 1"};

const fm_flag fm_flag_task = {"--task", .value = "TASK", STORED_IN(task, text),
                              .choices = fm_task_names, .help = "classify, regress or rank"};

const fm_flag fm_flag_site = {"--site", .value = "COLUMN", STORED_IN(site, text),
                              .help = "make a node of each value of this column; for none, give "
                                      "--set data.partition=iid"};

const fm_flag fm_flag_ignore = {
    "--ignore", .value = "COLUMN", STORED_IN(ignore, another), .repeats = true,
    .help = "leave this column out as well; may repeat. For no guesses, "
            "give --set data.ignore=[]"};

fm_starter_request fm_guessing_request(const fm_arguments *arguments)
{
    return (fm_starter_request){
        .source = arguments->operand,
        .task = arguments->task,
        .hints = {arguments->label, arguments->site, arguments->ignore},
        .assignments = arguments->set,
    };
}

void fm_guessing_print(FILE *stream, const json_t *notes)
{
    for (size_t i = 0; i < json_array_size(notes); i++) {
        const json_t *note = json_array_get(notes, i);
        fm_print_fact(stream, json_string_value(json_array_get(note, 0)), "%s",
                      json_string_value(json_array_get(note, 1)));
    }
}
