/* A brief is texts, each with its zero byte: the program's build, the experiment, and the facts. */
#include "sim/ranks/briefing.h"

#include "algorithms/plugin.h"
#include "base/build.h"

#include <stdio.h>
#include <string.h>

enum {
    FACTS = 4
};

typedef struct fact {
    const char *name;
    const char *remedy;
    fm_build_fact value;
} fact;

static const char SAME_PROGRAM[] = "start the same program, with the same plugins, on all ranks";

static fact fact_of(const char *name, const char *value, const char *remedy)
{
    fact made = {name, .remedy = remedy};
    snprintf(made.value.text, sizeof made.value.text, "%s", value);
    return made;
}

static void find_facts(fact facts[FACTS], const fm_run *run)
{
    facts[0] = fact_of("build", fm_plugin_build_fact(run->experiment).text, SAME_PROGRAM);
    facts[1] = fact_of("kernels", run->kernels_title.text,
                       "set FEDMEME_KERNELS to a set that all the machines can run");
    facts[2] = fact_of("data", run->data_digest.hex, "give all machines the same files");
    facts[3] = fact_of("init, local_init or devices.trace", run->init_digest.hex,
                       "give all machines the same files");
}

static void put_string(fm_buffer *body, const char *text)
{
    fm_buffer_append(body, text, strlen(text) + 1);
}

static const char *get_string(fm_reader *reader)
{
    const char *text = reader->rest.data;
    fm_get_bytes(reader, fm_min(strlen(text) + 1, reader->rest.size));
    return text;
}

static fm_status send_brief(fm_cluster *cluster, const fm_run *run, fm_error *error)
{
    FM_OWNED(json_t) *config = fm_experiment_write(run->experiment);
    if (!config)
        return FM_FAIL(error, "out of memory");

    FM_OWNED(fm_packet) *brief = NULL;
    FM_TRY(fm_packet_create(&brief, FM_PACKET_BRIEF, error));
    put_string(&brief->body, fm_build);
    fm_json_print(&brief->body, config);
    put_string(&brief->body, "");

    fact facts[FACTS];
    find_facts(facts, run);
    for (size_t i = 0; i < FACTS; i++)
        put_string(&brief->body, facts[i].value.text);
    return fm_cluster_spread(cluster, 1, brief, error);
}

fm_status fm_briefing_give(size_t *threads, fm_cluster *cluster, const fm_run *run, fm_error *error)
{
    FM_TRY(send_brief(cluster, run, error));

    *threads = run->threads;
    for (size_t ready = 1; ready < fm_cluster_fabric(cluster)->size; ready++) {
        FM_OWNED(fm_packet) *answer = NULL;
        FM_TRY(fm_cluster_await(&answer, cluster, FM_FOR_CHIEF, error));
        *threads += fm_get_u64(&(fm_reader){.rest = fm_buffer_bytes(&answer->body)});
    }
    return FM_OK;
}

static fm_status compare(const fact *own, fm_reader *brief, fm_error *error)
{
    const char *first = get_string(brief);
    if (strcmp(own->value.text, first) == 0)
        return FM_OK;
    return FM_REFUSE(error, "it differs from rank 0 in its %s, with %s against %s; %s", own->name,
                     own->value.text, first, own->remedy);
}

fm_status fm_briefing_hear(const char **config, fm_packet **brief, fm_cluster *cluster,
                           fm_error *error)
{
    FM_TRY(fm_cluster_await(brief, cluster, FM_FOR_DEPUTY, error));

    /* First, since another build may not be able to read the rest. */
    fm_reader reader = fm_packet_read(*brief);
    const fact build = fact_of("build", fm_build, SAME_PROGRAM);
    FM_TRY(compare(&build, &reader, error));

    *config = get_string(&reader);
    return FM_OK;
}

fm_status fm_briefing_answer(fm_cluster *cluster, const fm_packet *brief, const fm_run *run,
                             fm_error *error)
{
    fm_reader reader = fm_packet_read(brief);
    get_string(&reader);
    get_string(&reader);

    fact facts[FACTS];
    find_facts(facts, run);
    for (size_t i = 0; i < FACTS; i++)
        FM_TRY(compare(&facts[i], &reader, error));

    FM_OWNED(fm_packet) *ready = NULL;
    FM_TRY(fm_packet_create(&ready, FM_PACKET_READY, error));
    fm_put_u64(&ready->body, run->threads);
    return fm_cluster_send(cluster, 0, ready, error);
}
