#include "algorithms/attendance.h"

#include "base/text.h"

#include <string.h>

static const char ALL[] = "all";

static fm_status read_quorum(const fm_option *option, fm_reading *reading, json_t *value,
                             void *target)
{
    if (!json_is_string(value) || strcmp(json_string_value(value), ALL) != 0)
        return fm_type_count.read(option, reading, value, target);

    *(size_t *)target = FM_QUORUM_ALL;
    return FM_OK;
}

static json_t *write_quorum(const fm_option *option, const void *source)
{
    return *(const size_t *)source == FM_QUORUM_ALL ? json_string(ALL)
                                                    : fm_type_count.write(option, source);
}

static void describe_quorum(const fm_option *option, fm_buffer *out)
{
    fm_buffer_print(out, "\"%s\" or ", ALL);
    fm_type_count.describe(option, out);
}

const fm_type fm_type_quorum = {read_quorum, write_quorum, describe_quorum};

static const char *const remedies[] = {"stop", "skip", NULL};

const fm_option fm_attendance_options[] = {
    {FM_OPTION(fm_attendance, deadline, real), .fallback = "3600", .min = 0, .max = 1e9,
     .above_min = true,
     .help = "the seconds that a round waits for its nodes; in the simulator, virtual ones"},
    {FM_OPTION(fm_attendance, quorum, quorum), .fallback = "1", .min = 1, .max = 1e9,
     .help = "the fewest updates that make a round; under \"all\", nodes are drawn and waited for "
             "whether they are there or not"},
    {FM_OPTION(fm_attendance, extra, count), .fallback = "0", .min = 0, .max = 1e9,
     .help = "draw this many nodes more than `nodes_per_round`, and leave out the slowest"},
    {FM_OPTION(fm_attendance, if_short, choice), .fallback = "\"stop\"", .choices = remedies,
     .help =
         "whether a round without its quorum stops the run, or leaves the global model as it was"},
    {0},
};

fm_status fm_attendance_check(const fm_attendance *attendance, size_t nodes, size_t nodes_per_round,
                              fm_error *error)
{
    if (attendance->quorum != FM_QUORUM_ALL && attendance->quorum > nodes_per_round)
        return FM_REFUSE(error, "attendance.quorum: %zu is more than the %s of a round",
                         attendance->quorum, fm_text_amount(nodes_per_round, "node").text);
    if (attendance->quorum == FM_QUORUM_ALL && attendance->extra > 0)
        return FM_REFUSE(error, "attendance.extra leaves nodes out, and a quorum of \"all\" does "
                                "not; give the quorum as a number");
    if (nodes_per_round + attendance->extra > nodes)
        return FM_REFUSE(
            error,
            "attendance.extra: %zu more than the %zu of a round is more than the %s that "
            "there are; lower nodes_per_round",
            attendance->extra, nodes_per_round, fm_text_amount(nodes, "node").text);
    return FM_OK;
}
