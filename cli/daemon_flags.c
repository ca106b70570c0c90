/* The flags of `aggregator` and `node`. */
#include "cli/parse.h"

const fm_flag fm_flag_listen = {
    "--listen", .value = "URL", STORED_IN(listen, another), .repeats = true,
    .help = "tls+tcp://HOST:PORT, tcp://HOST:PORT or ipc://PATH; PORT may be 0 for any, or a range "
            "such as 7000-7010; may repeat"};

const fm_flag fm_flag_connect = {"--connect", .value = "URL", STORED_IN(connect, text),
                                 .help = "where the aggregator listens"};

const fm_flag fm_flag_certs = {
    "--certs", .value = "DIR", STORED_IN(certs, text),
    .help = "for tls+tcp://, the folder that `fedmeme certs issue` made for this host"};

const fm_flag fm_flag_insecure = {
    "--insecure", STORED_IN(insecure, switch),
    .help = "allow plain tcp:// beyond loopback, where anyone can read, change and join"};

const fm_flag fm_flag_http = {"--http", .value = "[HOST:]PORT", STORED_IN(http, text),
                              .help =
                                  "serve /healthz and /metrics there; without HOST, on loopback"};

const fm_flag fm_flag_log = {"--log", .value = "FORMAT", .fallback = "text",
                             STORED_IN(log_json, log),
                             .help = "text or json, one line for each event, on standard error"};

const fm_flag fm_flag_patience = {"--patience", .value = "SECONDS", .fallback = "86400",
                                  STORED_IN(patience, seconds),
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
        "further ones are closed at once; a node keeps two; by default 3 for each node, and 16"};

const fm_flag fm_flag_max_uploads = {
    "--max-uploads",
    .value = "N",
    .fallback = "16",
    STORED_IN(max_uploads, count),
    .min = 1,
    .max = 1000000,
    .help = "updates of over 1 MiB that may be on their way at once; further ones wait"};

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
    .help = "the folder in which a node keeps its identity and its private model"};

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

const fm_flag fm_flag_node_memory = {
    "--memory", .value = "SIZE", STORED_IN(memory, size),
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
