/* Every fuzz target takes its seeds, what was once found in it, and the same few mutations. */
#include "base/file.h"
#include "base/random.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

enum {
    MUTATIONS = 200,
    MOST_TARGETS = 32,
};

/* Replaces `removed` bytes from `at` on. */
static void splice(fm_buffer *input, size_t at, size_t removed, fm_bytes added)
{
    const char *old = fm_buffer_text(input);
    const size_t end = fm_min(at + removed, input->size);
    fm_buffer changed = {0};
    fm_buffer_append(&changed, old, at);
    fm_buffer_append(&changed, added.data, added.size);
    fm_buffer_append(&changed, old + end, input->size - end);
    fm_buffer_cleanup(input);
    *input = changed;
}

static void mutate(fm_buffer *input, fm_random *random)
{
    static const uint32_t edges[] = {0, 1, INT32_MAX, UINT32_MAX, 0x7f800000, 0x7ff00000};
    static const char *const numbers[] = {"0", "-1", "1e39", "4294967296", "99999999999999999999"};
    const uint32_t *edge = &edges[fm_random_below(random, FM_COUNT(edges))];
    const char *number = numbers[fm_random_below(random, FM_COUNT(numbers))];

    const size_t at = fm_random_below(random, input->size + 1);
    const size_t length = fm_min(1 + fm_random_below(random, 16), input->size - at);
    const char *here = fm_buffer_text(input) + at;
    const size_t to_digit = strcspn(here, "0123456789");
    const uint8_t flipped = (uint8_t)(*here ^ (1 << fm_random_below(random, 8)));

    const struct {
        size_t at;
        size_t removed;
        fm_bytes added;
    } changes[] = {
        {at, 1, {&flipped, 1}},
        {at, sizeof *edge, {edge, sizeof *edge}},
        {at + to_digit, 1, {number, strlen(number)}},
        {at, 0, {here, length}},
        {at, length, {"", 0}},
        {at, input->size, {"", 0}},
    };
    const size_t chosen = fm_random_below(random, FM_COUNT(changes));
    splice(input, changes[chosen].at, changes[chosen].removed, changes[chosen].added);
}

static void replay_findings(const fuzz_target *target)
{
    FM_OWNED(fm_buffer) folder = {0};
    fm_buffer_print(&folder, "%s/tests/fuzz/findings/%s", FM_TEST_SOURCE, target->name);
    if (!fm_file_is_folder(folder.data))
        return;

    FM_OWNED(fm_listing) findings = {0};
    assert_ok(fm_file_list(&findings, folder.data, &check_error));
    for (size_t i = 0; i < findings.count; i++) {
        FM_OWNED(fm_buffer) input = {0};
        assert_ok(fm_file_read(&input, findings.paths[i], 1 << 20, &check_error));
        target->take(fm_buffer_bytes(&input));
    }
}

static void survives(void **state)
{
    const fuzz_target *target = *(const fuzz_target **)*state;
    const fm_list sown = fuzz_open(target);
    const fm_bytes *seeds = sown.items;
    for (size_t i = 0; i < sown.count; i++)
        if (!target->take(seeds[i]))
            check_fail(__FILE__, __LINE__, "seed %zu is refused: %s", i, fuzz_complaint.message);
    replay_findings(target);

    size_t accepted = 0;
    for (size_t i = 0; i < MUTATIONS; i++) {
        fm_random random = fm_random_stream(1, FM_FOR_CHECKING, 0, i);
        FM_OWNED(fm_buffer) input = {0};
        assert_ok(
            fm_buffer_assign(&input, seeds[fm_random_below(&random, sown.count)], &check_error));
        for (size_t left = 1 + i % 2; left > 0; left--)
            mutate(&input, &random);
        accepted += target->take(fm_buffer_bytes(&input));
    }
    fuzz_close(target);

    /* Or else the mutations stop at the parser's door, or never reach it. */
    assert_in_range(accepted, 1, MUTATIONS - 1);
}

int main(int count, char **arguments)
{
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);

    const fuzz_target *targets[MOST_TARGETS];
    struct CMUnitTest tests[MOST_TARGETS] = {0};
    for (size_t i = 0; (targets[i] = fuzz_targets[i]) != NULL; i++)
        tests[i] = (struct CMUnitTest){targets[i]->name, survives, .initial_state = &targets[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
