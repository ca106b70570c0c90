#include "node/store.h"
#include "tests/support/records.h"
#include "tests/support/sandbox.h"

#include <string.h>

enum {
    STATE_BYTES = 10000,
    NODES = 300, /* more than one transaction saves */
};

typedef struct shelf {
    fm_db *db;
    fm_recorder *recorder;
    fm_store *store;
} shelf;

static void shelf_open(shelf *s, size_t budget)
{
    assert_ok(fm_db_create(&s->db, "runs.db", FM_DB_CREATE, &check_error));
    assert_ok(add_run(&s->recorder, s->db, &check_error));
    assert_ok(fm_store_create(&s->store, fm_shelf_of(s->recorder), budget, &check_error));
}

static void shelf_cleanup(shelf *s)
{
    fm_store_destroy(s->store);
    fm_recorder_destroy(s->recorder);
    fm_db_destroy(s->db);
}

/* Requires what the node's last visit left, and leaves bytes that depend on node and visit. */
static void visit(const shelf *s, size_t node, size_t number)
{
    fm_state *state;
    assert_ok(fm_store_lend(&state, s->store, node, &check_error));

    uint8_t bytes[STATE_BYTES];
    memset(bytes, (uint8_t)(node * 7 + number), sizeof bytes);
    const fm_bytes found = fm_state_read(state, FM_STATE_MODEL);
    assert_int_equal(found.size, number == 0 ? 0 : sizeof bytes);
    assert_memory_equal(found.data, bytes, found.size);

    memset(bytes, (uint8_t)(node * 7 + number + 1), sizeof bytes);
    assert_ok(fm_buffer_assign(fm_state_edit(state, FM_STATE_MODEL),
                               (fm_bytes){bytes, sizeof bytes}, &check_error));
    assert_ok(fm_store_give_back(s->store, state, &check_error));
}

TEST(paging_keeps_to_the_budget_and_gives_back_the_same_bytes)
{
    FM_OWNED(shelf) s = {0};
    const size_t budget = (size_t)20 * STATE_BYTES;
    shelf_open(&s, budget);

    for (size_t number = 0; number < 3; number++) {
        for (size_t node = 1; node <= NODES; node++) {
            visit(&s, node, number);
            assert_in_range(fm_store_bytes(s.store), STATE_BYTES, budget);
        }
    }
}

TEST(within_the_budget_nothing_is_written_until_a_save)
{
    FM_OWNED(shelf) s = {0};
    shelf_open(&s, SIZE_MAX);
    for (size_t node = 1; node <= NODES; node++)
        visit(&s, node, 0);
    assert_rows("SELECT count(*) FROM state", "0");
    assert_true(fm_store_unsaved_bytes(s.store) >= (size_t)NODES * STATE_BYTES);

    assert_ok(fm_store_save(s.store, &check_error));
    assert_rows("SELECT count(DISTINCT node), sum(length(data)) FROM state", "300|3000000");
    assert_int_equal(fm_store_unsaved_bytes(s.store), 0);
}

TEST(a_node_with_nothing_to_remember_costs_nothing)
{
    FM_OWNED(shelf) s = {0};
    fm_state *empty;
    shelf_open(&s, SIZE_MAX);
    assert_ok(fm_store_lend(&empty, s.store, 1, &check_error));
    assert_ok(fm_store_give_back(s.store, empty, &check_error));
    assert_int_equal(fm_store_bytes(s.store), 0);
}

TEST(a_state_is_lent_to_one_at_a_time)
{
    FM_OWNED(shelf) s = {0};
    fm_state *lent;
    shelf_open(&s, SIZE_MAX);
    assert_ok(fm_store_lend(&lent, s.store, 1, &check_error));
    assert_failed(fm_store_lend(&lent, s.store, 1, &check_error), "while it has one");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(paging_keeps_to_the_budget_and_gives_back_the_same_bytes),
        sandboxed(within_the_budget_nothing_is_written_until_a_save),
        sandboxed(a_node_with_nothing_to_remember_costs_nothing),
        sandboxed(a_state_is_lent_to_one_at_a_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
