/* The readers of flags' values. */
#ifndef FM_CLI_PARSE_H
#define FM_CLI_PARSE_H

#include "cli/command.h"

/* The part of a flag's definition that says where its value goes, and which reader takes it. */
#define STORED_IN(field, reader) .offset = offsetof(fm_arguments, field), .parse = fm_parse_##reader

typedef fm_status fm_parser(const fm_flag *flag, void *target, const char *text, fm_error *error);

fm_parser fm_parse_switch;   /* bool */
fm_parser fm_parse_text;     /* const char * */
fm_parser fm_parse_target;   /* the same, for a path to write to; "-" is refused */
fm_parser fm_parse_outlet;   /* or there means standard output, and is NULL */
fm_parser fm_parse_another;  /* fm_list of const char * */
fm_parser fm_parse_tag;      /* the same */
fm_parser fm_parse_count;    /* size_t, from the flag's min to its max */
fm_parser fm_parse_seconds;  /* double, above 0 */
fm_parser fm_parse_interval; /* double; "auto" is -1 */
fm_parser fm_parse_size;     /* size_t, in bytes */
fm_parser fm_parse_shape;    /* fm_shape */
fm_parser fm_parse_log;      /* bool: whether it is "json" */

/* Finds `text` among the flag's choices. `noun` is what a refusal calls it. */
FM_CHECKED fm_status fm_flag_choose(size_t *place, const fm_flag *flag, const char *text,
                                    const char *noun, fm_error *error);

#endif
