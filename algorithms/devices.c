#include "algorithms/devices.h"

static const fm_option churn_options[] = {
    {FM_OPTION(fm_churn, online, real), .min = 1e-3, .max = 1e9,
     .help = "the mean seconds that a node stays online; a task is lost if its node leaves before "
             "the update is through. Unset, nodes never leave"},
    {FM_OPTION(fm_churn, offline, real), .min = 1e-3, .max = 1e9,
     .help = "the mean seconds that it then stays away; a task that is set meanwhile waits for it"},
    {0},
};

const fm_option fm_devices_options[] = {
    {FM_DISTRIBUTION_OPTION(fm_devices, speed), .min = FM_SLOWEST_RATE, .max = FM_FASTEST_RATE,
     .help = "the GFLOP/s of a simulated node, drawn once for each; unset, computing takes no "
             "virtual time"},
    {FM_DISTRIBUTION_OPTION(fm_devices, bandwidth), .min = FM_SLOWEST_RATE, .max = FM_FASTEST_RATE,
     .help = "the Mbit/s down to a node, drawn once for each; unset, without limit"},
    {FM_DISTRIBUTION_OPTION(fm_devices, uplink), .min = FM_SLOWEST_RATE, .max = FM_FASTEST_RATE,
     .help = "the Mbit/s up from a node, drawn once for each; unset, the node's `bandwidth`"},
    {FM_DISTRIBUTION_OPTION(fm_devices, latency), .min = 0, .max = FM_LONGEST_LATENCY,
     .help = "the seconds that a message takes one way, drawn once for each node; unset, none"},
    {FM_OPTION(fm_devices, jitter, real), .fallback = "0", .min = 0, .max = 10,
     .help = "each task's time is multiplied by a lognormal draw with median 1 and this `sigma`; "
             "0.1 is about 10% either way"},
    {FM_OPTION(fm_devices, dropout, real), .fallback = "0", .min = 0, .max = 1,
     .help = "the chance that a node never answers in a round, and gives no sign of it"},
    {FM_OPTION(fm_devices, churn, group), .members = churn_options},
    {FM_OPTION(fm_devices, trace, path),
     .help = "a CSV file that overrides these for some nodes, with the columns `node` and any of "
             "`time`, `online`, `speed`, `bandwidth`, `uplink`, `latency` and `dropout`; a row "
             "holds from its `time` on, in seconds, and an empty cell keeps what was before"},
    {0},
};

fm_status fm_devices_check(const fm_devices *devices, fm_error *error)
{
    const fm_churn churn = devices->churn;
    if ((churn.online > 0) != (churn.offline > 0))
        return FM_REFUSE(error,
                         "devices.churn.%s: this key is required too; give the mean seconds of "
                         "both spells, such as {\"online\": 3600, \"offline\": 600}",
                         churn.online > 0 ? "offline" : "online");
    return FM_OK;
}

/* Jitter does not count: by itself it has no time to stretch. */
bool fm_devices_are_set(const fm_devices *devices)
{
    const bool takes_time =
        fm_distribution_is_set(&devices->speed) || fm_distribution_is_set(&devices->bandwidth) ||
        fm_distribution_is_set(&devices->uplink) || fm_distribution_is_set(&devices->latency);
    return takes_time || devices->dropout > 0 || devices->churn.online > 0 || devices->trace;
}
