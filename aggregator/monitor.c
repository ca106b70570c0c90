#include "aggregator/monitor.h"

#include "protocol/gauges.h"

void fm_monitor_note(fm_monitor *monitor, const fm_round_report *report)
{
    const fm_score test = fm_round_pool(report, FM_GLOBAL, FM_TEST);
    if (test.samples > 0)
        monitor->test = test;

    monitor->finished = report->round;
    monitor->round_seconds = report->seconds;
    monitor->counted += report->participants;
    for (size_t i = 0; i < report->rejection_count; i++)
        monitor->rejected += !fm_rejection_is_of_score(&report->rejections[i]);
    monitor->bytes_up += report->bytes_up;
    monitor->bytes_down += report->bytes_down;
    monitor->bytes_peer += report->bytes_peer;
}

fm_status fm_monitor_publish(const fm_monitor *m, const fm_server *server, fm_error *error)
{
    const fm_reception *reception = server->board.reception;
    const fm_census census = fm_registry_census(&reception->registry);
    const fm_port_counts port = fm_port_count(server->port);
    const fm_score test = m->test.samples > 0 ? m->test : fm_score_none(FM_GLOBAL, FM_TEST);

    const fm_gauge gauges[] = {
        {"run", "The run's number.", .value = (double)reception->run},
        {"rounds_finished", "Rounds finished.", .value = (double)m->finished},
        {"rounds_planned", "Rounds in the experiment.",
         .value = (double)reception->experiment->rounds},
        {"round_seconds", "How long the last round took.",
         .value = m->round_seconds > 0 ? m->round_seconds : NAN},
        {"global_accuracy", "Of the last test.", .value = test.accuracy},
        {"global_rmse", "Of the last test, in regression.", .value = fm_score_rmse(test)},
        {"global_auc", "Of the last test, with two classes.", .value = test.auc},
        {"global_ndcg", "Of the last test, in ranking.", .value = test.ndcg},
        {"nodes", "Nodes that have joined.", (double)census.by_standing[FM_IDLE],
         "status=\"idle\""},
        {"nodes", NULL, (double)census.by_standing[FM_WORKING], "status=\"working\""},
        {"nodes", NULL, (double)census.by_standing[FM_LOST], "status=\"lost\""},
        {"nodes", NULL, (double)census.by_standing[FM_LEFT], "status=\"left\""},
        {"nodes", NULL, (double)census.by_standing[FM_REVOKED], "status=\"revoked\""},
        {"nodes", NULL, (double)census.by_standing[FM_FINISHED], "status=\"finished\""},
        {"shards", "Shards that are there.", .value = (double)census.shards_present},
        {"updates_total", "Updates in finished rounds.", (double)m->counted, "outcome=\"counted\""},
        {"updates_total", NULL, (double)m->rejected, "outcome=\"rejected\""},
        {"bytes_total", "Of tasks, updates and letters in finished rounds.", (double)m->bytes_up,
         "direction=\"up\""},
        {"bytes_total", NULL, (double)m->bytes_down, "direction=\"down\""},
        {"bytes_total", NULL, (double)m->bytes_peer, "direction=\"peer\""},
        {"connections", "Open connections.", .value = (double)port.connections},
        {"uploads", "Updates on their way in pieces.",
         .value = (double)fm_uploads_count(&server->board.uploads)},
        {"refusals_total", "Connections and requests turned away.",
         .value = (double)(port.refused + reception->refusals.total)},
    };
    return fm_gauges_publish(m->http, gauges, FM_COUNT(gauges), error);
}
