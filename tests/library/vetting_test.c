/* Algorithms from outside that are wrong. Each must be refused in words, before it can do harm. */
#include "algorithms/algorithm.h"
#include "tests/support/rig.h"

#include <math.h>

typedef struct settings {
    double real;
    size_t count;
    float narrow;
    unsigned choice;
    fm_list list;
    struct pair {
        double first;
        double second;
    } pair;
} settings;

static fm_plan next_plan;

static void plan(fm_plan *out, const void *unused)
{
    (void)unused;
    *out = next_plan;
}

static fm_algorithm algorithm_with(const char *name, const fm_option *options)
{
    return (fm_algorithm){{name, "help", options, .settings_size = sizeof(settings)}, .plan = plan};
}

static void assert_wrong(fm_algorithm algorithm, const char *words)
{
    assert_refused(fm_algorithm_add(&algorithm, &check_error), words);
    assert_false(fm_algorithm_is_known("wrong"));
}

#define REAL FM_OPTION(settings, real, real), .help = "help"
#define OF(field, type) FM_OPTION(settings, field, type), .help = "help"

TEST(an_entry_that_lacks_something_is_refused)
{
    assert_refused(fm_algorithm_add(NULL, &check_error), "needs a name");
    assert_wrong(algorithm_with(NULL, NULL), "needs a name");
    assert_wrong(algorithm_with("My Own", NULL), "needs a name");
    assert_wrong(algorithm_with("12", NULL), "starts with a letter");
    assert_wrong(algorithm_with("fedavg", NULL), "called fedavg already");
    assert_wrong((fm_algorithm){.kind = {.name = "wrong"}, .plan = plan}, "needs a help text");
    assert_wrong((fm_algorithm){.kind = {.name = "wrong", .help = "help"}}, "and a plan");

    fm_algorithm algorithm = algorithm_with("wrong", (const fm_option[]){{REAL, .max = 1}, {0}});
    const fm_plugin newer = {FM_PLUGIN_VERSION + 1, &algorithm};
    assert_refused(fm_plugin_add(&newer, &check_error), "build it again");
    algorithm.reserved[7] = &algorithm;
    assert_wrong(algorithm, "wrong must leave `reserved` zero");
    algorithm.reserved[7] = NULL;
    algorithm.kind.settings_size = 0;
    assert_wrong(algorithm, "the option real: its field lies outside the 0 bytes");
}

TEST(a_wrong_option_is_refused_by_name)
{
    static const fm_option real_item = {.type = &fm_type_real, .max = 1};
    static const fm_option too_far[] = {{OF(list, list), .item = &real_item}, {0}};
    static const fm_option endless = {.type = &fm_type_list, .item = &endless, .item_size = 16};
    static const char *const none[] = {NULL};
    static const struct {
        fm_option options[3];
        const char *words;
    } cases[] = {
        {{{.name = "real", .help = "help"}}, "wrong: the option real: it has no type"},
        {{{FM_OPTION(settings, real, real), .max = 1}}, "needs a help text"},
        {{{FM_OPTION(settings, real, real), .max = 1, .help = "\xe9"}}, "in UTF-8"},
        {{{.name = "kind", .type = &fm_type_flag, .help = "help"}}, "is not \"kind\""},
        {{{.name = "a.b", .type = &fm_type_flag, .help = "help"}}, "needs a name"},
        {{{REAL, .max = 1}, {REAL, .max = 1}}, "in the table twice"},
        {{{OF(narrow, real), .max = 1}}, "its field has 4 bytes; declare it as double"},
        {{{REAL}}, "needs a finite range"},
        {{{REAL, .max = INFINITY}}, "needs a finite range"},
        {{{OF(count, count), .min = -1, .max = 1}}, "within 0 to 2^53"},
        {{{REAL, .max = 1, .fallback = "2"}}, "its default, read as JSON: expected a number"},
        {{{REAL, .max = 1, .fallback = ".5"}}, "its default, read as JSON"},
        {{{REAL, .max = 1, .members = too_far}}, "no other type takes them"},
        {{{REAL, .max = 1, .reserved = {NULL, none}}}, "must leave `reserved` zero"},
        {{{OF(choice, choice)}}, "a choice needs `choices`"},
        {{{OF(choice, choice), .choices = none}}, "a choice needs `choices`"},
        {{{OF(pair, group)}}, "a group needs `members`"},
        {{{OF(pair, group), .members = too_far}}, "pair: the option list: its field lies outside"},
        {{{OF(list, list)}}, "a list needs an `item`"},
        {{{OF(list, list), .item = &real_item}}, "its item: its field lies outside the 0 bytes"},
        {{{OF(list, list), .item = &endless, .item_size = 16}}, "nest only 8 deep"},
    };
    for (size_t i = 0; i < FM_COUNT(cases); i++)
        assert_wrong(algorithm_with("wrong", cases[i].options), cases[i].words);
}

static fm_status refuse_in_silence(const void *values, fm_error *error)
{
    (void)error;
    return ((const settings *)values)->pair.second == 1 ? FM_INVALID : FM_OK;
}

TEST(sound_options_of_every_shape_are_read)
{
    static const char *const choices[] = {"a", "b", NULL};
    static const fm_option item = {.type = &fm_type_count, .min = 1, .max = 9};
    static const fm_option members[] = {
        {FM_OPTION(struct pair, second, real), .fallback = "0.5", .max = 1, .help = "help"}, {0}};
    static const fm_option options[] = {
        {OF(choice, choice), .choices = choices, .fallback = "\"b\""},
        {OF(list, list), .item = &item, .item_size = sizeof(size_t), .fallback = "[3, 4]"},
        {FM_OPTION(settings, pair, group), .members = members},
        {0},
    };
    static const fm_algorithm sound = {
        {"sound", "help", options, sizeof(settings), .check = refuse_in_silence}, .plan = plan};
    assert_ok(fm_algorithm_add(&sound, &check_error));

    FM_OWNED(fm_experiment) *experiment = NULL;
    next_plan = (fm_plan){.has_meme = true};
    assert_refused(load_experiment(&experiment, "algorithm=sound algorithm.pair.second=1"),
                   "algorithm: its settings do not go together");
    assert_ok(load_experiment(&experiment, "algorithm=sound"));

    const settings *got = experiment->algorithm.settings;
    assert_int_equal(got->choice, 2);
    assert_int_equal(((const size_t *)got->list.items)[1], 4);
    assert_near(got->pair.second, 0.5, 0);
}

TEST(a_plan_without_meaning_is_refused)
{
    static const fm_algorithm planner = {{.name = "planner", .help = "help"}, .plan = plan};
    static const struct {
        fm_plan plan;
        const char *words;
    } cases[] = {
        {{0}, "the plan of planner is wrong: it needs has_meme"},
        {{.local = FM_ANY_LOCAL, .has_memory = true}, "it needs has_meme"},
        {{.has_meme = true, .local = (fm_local_kind)3}, "no fm_local_kind"},
        {{.has_meme = true, .head_epochs = 1}, "head_epochs needs a head"},
        {{.has_meme = true, .sends_guide = true}, "sends_guide needs has_guide"},
        {{.has_meme = true, .numbers = FM_NUMBERS + 1}, "more numbers than FM_NUMBERS"},
    };
    assert_ok(fm_algorithm_add(&planner, &check_error));

    for (size_t i = 0; i < FM_COUNT(cases); i++) {
        FM_OWNED(fm_experiment) *experiment = NULL;
        next_plan = cases[i].plan;
        assert_refused(load_experiment(&experiment, "algorithm=planner"), cases[i].words);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_entry_that_lacks_something_is_refused),
        cmocka_unit_test(a_wrong_option_is_refused_by_name),
        rigged(sound_options_of_every_shape_are_read),
        rigged(a_plan_without_meaning_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
