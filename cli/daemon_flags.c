/* The flags of the daemons. */
#include "algorithms/post.h"
#include "cli/parse.h"

const fm_flag fm_flag_listen = {
    "--listen", .value = "URL", STORED_IN(listen, another), .repeats = true,
    .help = "tls+tcp://HOST:PORT, tcp://HOST:PORT or ipc://PATH; PORT may be 0 for any, or a range "
            "such as 7000-7010; may repeat"};

const fm_flag fm_flag_connect = {"--connect", .value = "URL", STORED_IN(connect, text),
                                 .help = "where the aggregator listens"};

const fm_flag fm_flag_office = {
    "--listen", .value = "URL", STORED_IN(office, text),
    .help =
        "where other parties fetch from this one, such as tls+tcp://0.0.0.0:7701; PORT may be 0 "
        "for any, or a range"};

const fm_flag fm_flag_advertise = {
    "--advertise", .value = "HOST[:PORT]", STORED_IN(advertise, text),
    .help = "what they dial to get there, if that differs, as it does behind NAT"};

const fm_flag fm_flag_shards = {"--shards",
                                .value = "N",
                                STORED_IN(shards, count),
                                .min = 1,
                                .max = FM_MOST_SHARDS,
                                .help =
                                    "run this many of the experiment's shards inside this process"};

const fm_flag fm_flag_shard_listen = {
    "--shard-listen", .value = "URL", STORED_IN(shard_listen, text),
    .help = "where they listen; for several, PORT is 0 or a range; by default as --listen, on any "
            "port"};

const fm_flag fm_flag_certs = {
    "--certs", .value = "DIR", STORED_IN(certs, text),
    .help = "for tls+tcp://, the folder that `fedmeme certs issue` made for this host"};

const fm_flag fm_flag_insecure = {
    "--insecure", STORED_IN(insecure, switch),
    .help = "allow plain tcp:// beyond loopback, where anyone can read, change and join"};

const fm_flag fm_flag_http = {"--http", .value = "[HOST:]PORT", STORED_IN(http, text),
                              .help =
                                  "serve /healthz and /metrics there; without HOST, on loopback"};

const fm_flag fm_flag_log = {"--log",
                             .value = "FORMAT",
                             .fallback = "text",
                             STORED_IN(log_json, log),
                             .choices = (const char *const[]){"text", "json", NULL},
                             .help = "text or json, one line for each event, on standard error"};

const fm_flag fm_flag_max_wait = {"--max-wait", .value = "SECONDS", .fallback = "86400",
                                  STORED_IN(max_wait, seconds),
                                  .help = "how long an aggregator waits for enough nodes to start, "
                                          "and a node for an aggregator that does not answer"};

const fm_flag fm_flag_lease = {
    "--lease", .value = "SECONDS", .fallback = "60", STORED_IN(lease, seconds),
    .help = "a node that is silent for this long is lost, and is not drawn until it is back"};

const fm_flag fm_flag_min_nodes = {
    "--min-nodes",
    .value = "N",
    STORED_IN(min_nodes, count),
    .min = 1,
    .max = 1000000000,
    .help = "start once this many have joined, and let the rest join late; by default all"};

const fm_flag fm_flag_max_connections = {
    "--max-connections",
    .value = "N",
    STORED_IN(max_connections, count),
    .min = 2,
    .max = 1000000,
    .help =
        "further ones are closed at once; by default enough for the nodes and shards of the run"};

const fm_flag fm_flag_max_uploads = {
    "--max-uploads",
    .value = "N",
    .fallback = "16",
    STORED_IN(max_uploads, count),
    .min = 1,
    .max = 1000000,
    .help = "updates or letters of over 1 MiB that may be on their way at once; further ones wait"};

const fm_flag fm_flag_max_rate = {
    "--max-rate",
    .value = "N",
    .fallback = "2000",
    STORED_IN(max_rate, count),
    .min = 1,
    .max = 1000000,
    .help = "requests a second from one connection; further ones are told to wait"};

const fm_flag fm_flag_data = {"--data", .value = "FILE", STORED_IN(data, text),
                              .help = "this node's rows, such as a file from `fedmeme data split`"};

const fm_flag fm_flag_state = {
    "--state", .value = "DIR", STORED_IN(state, text),
    .help = "the folder in which a node or shard keeps its identity, models and letters"};

const fm_flag fm_flag_model_state = {"--state", .value = "DIR", STORED_IN(state, text),
                                     .help =
                                         "take the model from this state folder of a node or peer"};

const fm_flag fm_flag_id = {
    "--id",
    .value = "N",
    STORED_IN(id, count),
    .min = 1,
    .max = 1000000000,
    .help = "the number to ask for; by default the node's own from before, or the lowest free one"};

const fm_flag fm_flag_name = {
    "--name", .value = "NAME", STORED_IN(name, text),
    .help = "by default the certificate's, or else one made from the host's and kept in --state"};

const fm_flag fm_flag_local_model = {"--local-model", .value = "MODEL",
                                     STORED_IN(local_model, text),
                                     .help = "a name in the zoo, or {\"layers\": [...]} as it is "
                                             "or in a file; by default the experiment's"};

const fm_flag fm_flag_max_memory = {
    "--max-memory", .value = "SIZE", STORED_IN(memory, size),
    .help = "refuse a run that would take more; by default what the machine has"};

const fm_flag fm_flag_node_threads = {
    "--threads",
    .value = "N",
    .fallback = "1",
    STORED_IN(threads, count),
    .min = 1,
    .max = 1024,
    .help = "with 2, the local model and the meme train side by side; never changes a result"};

const fm_flag fm_flag_stay = {"--stay", STORED_IN(stay, switch),
                              .help = "outwait any outage, and when a run ends, wait for the next"};

const fm_flag fm_flag_continue = {
    "--continue", STORED_IN(continues, switch),
    .help = "go on with the run that has the experiment's name, even if it has finished"};
