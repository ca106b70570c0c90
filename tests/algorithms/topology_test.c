#include "algorithms/routes/gossip.h"
#include "algorithms/terms.h"
#include "tests/support/rig.h"

static fm_status load(fm_experiment **out, size_t nodes, const char *topology)
{
    FM_OWNED(fm_buffer) settings = {0};
    fm_buffer_print(&settings, "nodes=%zu route={'kind':'gossip','topology':%s}", nodes, topology);
    return load_experiment(out, fm_buffer_text(&settings));
}

/* Each node's neighbours, as "2,3 1 1". */
static void assert_graph(size_t nodes, const char *topology, const char *wanted)
{
    FM_OWNED(fm_experiment) *experiment = NULL;
    FM_OWNED(fm_buffer) text = {0};
    assert_ok(load(&experiment, nodes, topology));

    for (size_t node = 1; node <= nodes; node++) {
        const fm_neighbours neighbours = fm_gossip_neighbours(experiment, node, 1);
        fm_buffer_print(&text, "%s%s", node > 1 ? " " : "", neighbours.count == 0 ? "-" : "");
        for (size_t i = 0; i < neighbours.count; i++)
            fm_buffer_print(&text, "%s%zu", i > 0 ? "," : "", fm_neighbour(&neighbours, i));
    }
    assert_string_equal(fm_buffer_text(&text), wanted);
}

static void assert_graph_refused(size_t nodes, const char *topology, const char *words)
{
    FM_OWNED(fm_experiment) *experiment = NULL;
    assert_refused(load(&experiment, nodes, topology), words);
}

TEST(small_graphs_are_as_drawn_on_paper)
{
    assert_graph(4, "'ring'", "2,4 1,3 2,4 1,3");
    assert_graph(2, "'ring'", "2 1");
    assert_graph(1, "'ring'", "-");
    assert_graph(4, "'line'", "2 1,3 2,4 3");
    assert_graph(4, "'star'", "2,3,4 1 1 1");
    assert_graph(4, "'complete'", "2,3,4 1,3,4 1,2,4 1,2,3");
    assert_graph(6, "{'kind':'torus','width':3}", "2,3,4 1,3,5 1,2,6 1,5,6 2,4,6 3,4,5");
    assert_graph(9, "'torus'",
                 "2,3,4,7 1,3,5,8 1,2,6,9 1,5,6,7 2,4,6,8 3,4,5,9 1,4,8,9 2,5,7,9 3,6,7,8");
    assert_graph(6, "{'kind':'small_world','rewire':0}",
                 "2,3,5,6 1,3,4,6 1,2,4,5 2,3,5,6 1,3,4,6 1,2,4,5");
    assert_graph(4, "{'kind':'regular','degree':3}", "2,3,4 1,3,4 1,2,4 1,2,3");
    assert_graph(5, "{'kind':'edges','edges':[[3,1],[1,2],[1,3],[5,3]]}", "2,3 1 1,5 - 3");
}

typedef struct survey {
    size_t ends;
    size_t fewest;
    size_t most;
    size_t far_ends; /* of edges that go more than 2 round the ring */
    size_t signature;
} survey;

static bool has_neighbour(fm_neighbours neighbours, size_t node)
{
    for (size_t i = 0; i < neighbours.count; i++)
        if (fm_neighbour(&neighbours, i) == node)
            return true;
    return false;
}

/* Also requires it to be undirected, without loops, and in order. */
static survey survey_of(const fm_experiment *experiment, size_t round)
{
    const size_t nodes = experiment->nodes;
    survey s = {.fewest = SIZE_MAX};
    for (size_t node = 1; node <= nodes; node++) {
        const fm_neighbours neighbours = fm_gossip_neighbours(experiment, node, round);
        s.ends += neighbours.count;
        s.fewest = fm_min(s.fewest, neighbours.count);
        s.most = fm_max(s.most, neighbours.count);

        for (size_t i = 0; i < neighbours.count; i++) {
            const size_t other = fm_neighbour(&neighbours, i);
            require(other != node && (i == 0 || other > fm_neighbour(&neighbours, i - 1)));
            require(has_neighbour(fm_gossip_neighbours(experiment, other, round), node));
            s.far_ends += (other + nodes - node + 2) % nodes > 4;
            s.signature += other * node * node;
        }
    }
    return s;
}

TEST(a_regular_graph_has_its_degree_everywhere_and_is_no_lattice)
{
    for (size_t degree = 1; degree <= 5; degree++) {
        FM_OWNED(fm_experiment) *experiment = NULL;
        assert_ok(
            load(&experiment, 500, fm_phrase_of("{'kind':'regular','degree':%zu}", degree).text));
        const survey s = survey_of(experiment, 1);
        assert_true(s.fewest == degree && s.most == degree);
        assert_in_range(s.far_ends, s.ends * 97 / 100, s.ends);
        assert_int_equal(survey_of(experiment, 2).signature, s.signature);
    }
}

TEST(a_small_world_keeps_its_edges_and_moves_their_share)
{
    FM_OWNED(fm_experiment) *experiment = NULL;
    FM_OWNED(fm_experiment) *other = NULL;
    assert_ok(load(&experiment, 2000, "{'kind':'small_world','rewire':0.25}"));
    assert_ok(load_experiment(
        &other,
        "nodes=2000 seed=2 route=gossip route.topology={'kind':'small_world','rewire':0.25}"));

    const survey s = survey_of(experiment, 1);
    assert_int_equal(s.ends, 8000);
    assert_near((double)s.far_ends / 8000, 0.25, 0.03);
    assert_int_not_equal(survey_of(other, 1).signature, s.signature);
}

TEST(a_fresh_graph_pairs_every_two_nodes_equally_often)
{
    FM_OWNED(fm_experiment) *experiment = NULL;
    assert_ok(load(&experiment, 5, "{'kind':'random','degree':1}"));

    size_t met[6] = {0};
    for (size_t round = 1; round <= 5000; round++) {
        const fm_neighbours neighbours = fm_gossip_neighbours(experiment, 2, round);
        met[neighbours.count > 0 ? fm_neighbour(&neighbours, 0) : 2]++;
        require(survey_of(experiment, round).ends == 4);
    }
    for (size_t node = 1; node <= 5; node++)
        assert_in_range(met[node], 900, 1100);
}

TEST(a_fresh_graph_needs_no_room_for_its_nodes)
{
    FM_OWNED(fm_experiment) *experiment = NULL;
    assert_ok(load(&experiment, 1000000000, "{'kind':'random','degree':3}"));

    const fm_neighbours neighbours = fm_gossip_neighbours(experiment, 77, 5);
    assert_int_equal(neighbours.count, 3);
    for (size_t i = 0; i < 3; i++)
        assert_true(has_neighbour(fm_gossip_neighbours(experiment, neighbours.few[i], 5), 77));
    assert_graph_refused(1000000000, "'regular'", "held in memory");
}

TEST(an_edge_file_becomes_a_list_that_a_stranger_can_read)
{
    write_text("edges.csv", "from,to\n1,2 # the first\n\n 3\t2\r\n");
    assert_graph(3, "{'kind':'edges','edges':'edges.csv'}", "2 1,3 2");

    FM_OWNED(fm_experiment) *experiment = NULL;
    FM_OWNED(fm_experiment) *foreign = NULL;
    assert_ok(load(&experiment, 3, "{'kind':'edges','edges':'edges.csv'}"));
    FM_OWNED(json_t) *terms = fm_terms_shared(experiment);
    assert_ok(fm_terms_read(&foreign, (fm_terms){.shared = terms}, &check_error));
    assert_int_equal(fm_gossip_neighbours(foreign, 2, 1).count, 2);

    assert_ok(fm_json_assign(terms, "route.topology.edges=edges.csv", &check_error));
    assert_refused(fm_terms_read(&foreign, (fm_terms){.shared = terms}, &check_error),
                   "may not name a file");
}

TEST(a_graph_that_cannot_be_is_refused)
{
    write_text("edges.txt", "1 2\n2 3 0.5\n");
    assert_graph_refused(3, "{'kind':'edges','edges':'edges.txt'}", "edges.txt, line 2: expected");
    assert_graph_refused(3, "{'kind':'edges','edges':'none.txt'}", "none.txt");
    assert_graph_refused(3, "{'kind':'edges','edges':[[1,2],[0,1]]}", "edge 2: expected");
    assert_graph_refused(3, "{'kind':'edges','edges':[[1,2,3]]}", "edge 1: expected");
    assert_graph_refused(3, "{'kind':'edges','edges':[[2,2]]}", "its own neighbour");
    assert_graph_refused(3, "{'kind':'edges','edges':[[1,4]]}", "there is no node 4");
    assert_graph_refused(5, "{'kind':'regular','degree':3}", "two ends");
    assert_graph_refused(4, "'regular'", "lower the degree");
    assert_graph_refused(9, "{'kind':'small_world','degree':3}", "must be even");
    assert_graph_refused(9, "{'kind':'torus','width':2}", "do not fill rows of 2");
}

static void assert_warning(size_t nodes, const char *topology, const char *words)
{
    FM_OWNED(fm_experiment) *experiment = NULL;
    FM_OWNED(fm_buffer) warnings = {0};
    assert_ok(load(&experiment, nodes, topology));
    assert_ok(fm_route_gossip.warn(&warnings, experiment, &check_error));
    assert_contains(fm_buffer_text(&warnings), words);
    assert_int_equal(warnings.size > 0, *words != '\0');
}

TEST(a_graph_in_parts_is_reported_with_them)
{
    assert_warning(5, "{'kind':'edges','edges':[[1,4],[4,5],[2,3]]}",
                   "2 parts: {1, 4, 5}, {2, 3}\n");
    assert_warning(100, "{'kind':'regular','degree':1}", "its 50 parts");
    assert_warning(3, "{'kind':'edges','edges':[[3,1],[2,3]]}", "");
    assert_warning(100, "{'kind':'random','degree':1}", "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(small_graphs_are_as_drawn_on_paper),
        rigged(a_regular_graph_has_its_degree_everywhere_and_is_no_lattice),
        rigged(a_small_world_keeps_its_edges_and_moves_their_share),
        rigged(a_fresh_graph_pairs_every_two_nodes_equally_often),
        rigged(a_fresh_graph_needs_no_room_for_its_nodes),
        rigged(an_edge_file_becomes_a_list_that_a_stranger_can_read),
        rigged(a_graph_that_cannot_be_is_refused),
        rigged(a_graph_in_parts_is_reported_with_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
