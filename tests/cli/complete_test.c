/* Completion and the man page, which the program makes from its tables. */
#include "tests/support/program.h"
#include "tests/support/rig.h"

#include <string.h>

/* `expected` has a space after each word that is offered. */
static void assert_offers(const char *line, const char *expected)
{
    FM_OWNED(fm_buffer) words = {0};
    for (const char *at = output_of(fedmeme(0, "complete -- %s", line)); *at;
         at = strchr(at, '\n') + 1)
        fm_buffer_print(&words, "%.*s ", (int)strcspn(at, "\t\n"), at);
    assert_string_equal(fm_buffer_text(&words), expected);
}

TEST(commands_are_completed_word_by_word)
{
    assert_offers("ru", "runs ");
    assert_offers("runs s", "show serve sql ");
    assert_offers("help certs r", "revoke ");
    assert_offers("--v", "--version ");
    assert_offers("nothing --d", "");
    assert_contains(output_of(fedmeme(0, "complete -- keys")), "keys\tlist every key");
}

TEST(a_command_has_its_own_flags)
{
    assert_offers("sim small.json --thr", "--threads ");
    assert_offers("sim --conn", "");
    assert_offers("node --conn", "--connect ");
}

TEST(a_value_is_completed_after_a_space_or_an_equals_sign)
{
    assert_offers("runs list --format m", "markdown ");
    assert_offers("runs list --format=m", "--format=markdown ");
    assert_offers("runs list --status f", "finished failed ");
    assert_offers("export 1 -o m", ":files ");
    assert_offers("node --state s", ":folders ");
    assert_offers("sim --threads 1", "");
    assert_offers("sim --json s", ":files ");
    assert_offers("data fetch cifar", "cifar-10 cifar-100 ");
}

TEST(keys_are_completed_part_by_part)
{
    assert_offers("sim --set tra", "train. ");
    assert_offers("sim --set algo", "algorithm= algorithm. ");
    assert_offers("sim --set nodes", "nodes= nodes_per_round= ");
    assert_offers("sim --set train.optimizer.mom", "train.optimizer.momentum= ");
    assert_offers("sim --set algorithm.alpha.f", "algorithm.alpha.from= ");
    assert_offers("sim --set=train.ba", "--set=train.batch= ");
    assert_offers("sim --set rounds.x", "");
}

TEST(a_kind_on_the_line_narrows_the_keys)
{
    assert_offers("sim --set algorithm=fml --set algorithm.bet",
                  "algorithm.beta= algorithm.beta. ");
    assert_offers("sim --set algorithm=fml --set algorithm=fedavg --set algorithm.bet", "");
}

TEST(a_key_has_its_choices)
{
    assert_offers("sim --set data.task=r", "data.task=regress data.task=rank ");
    assert_offers("sim --set train.shuffle=", "train.shuffle=true train.shuffle=false ");
    assert_offers("sim --set route.topology=to", "route.topology=torus ");
    assert_offers("sim --set model=le", "model=lenet5 ");
    assert_offers("sim --set model=gb", "model=gbdt ");
    assert_offers("sim --set local_model=gb", "");
    assert_offers("sim --set data.source=fa", "data.source=fashion-mnist :files ");
    assert_offers("sweep --vary algorithm=fml,fedav", "algorithm=fml,fedavg ");
}

TEST(a_plugin_on_the_line_is_not_loaded)
{
    assert_offers("sim --plugin absent.so --thr", "--threads ");
}

/* Of the first `length` characters of `name`. */
static void assert_bold(const char *page, const char *name, size_t length)
{
    FM_OWNED(fm_buffer) bold = {0};
    fm_buffer_print(&bold, "\\fB");
    for (size_t i = 0; i < length; i++)
        fm_buffer_print(&bold, "%s%c", name[i] == '-' ? "\\" : "", name[i]);
    fm_buffer_print(&bold, "\\fR");
    assert_contains(page, fm_buffer_text(&bold));
}

TEST(the_man_page_has_the_flags_of_help_and_every_key)
{
    FM_OWNED(fm_buffer) page = {0};
    fm_buffer_print(&page, "%s", output_of(fedmeme(0, "manual")));
    assert_contains(page.data, "\n.SS fedmeme runs sql SQL\n");
    assert_contains(page.data, "fedmeme checkgrad \\(aq{\\(dqlayers\\(dq");

    size_t flags = 0;
    const char *help = output_of(fedmeme(0, "aggregator --help"));
    for (const char *at = help; (at = strstr(at + 1, "\n  --")) != NULL; flags++)
        assert_bold(page.data, at + 3, strcspn(at + 3, " "));
    assert_true(flags > 10);

    size_t keys = 0;
    const char *reference = output_of(fedmeme(0, "keys"));
    for (const char *at = reference; (at = strstr(at + 1, "\n| `")) != NULL; keys++)
        assert_bold(page.data, at + 4, strcspn(at + 4, "`"));
    assert_true(keys > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        rigged(commands_are_completed_word_by_word),
        rigged(a_command_has_its_own_flags),
        rigged(a_value_is_completed_after_a_space_or_an_equals_sign),
        rigged(keys_are_completed_part_by_part),
        rigged(a_kind_on_the_line_narrows_the_keys),
        rigged(a_key_has_its_choices),
        rigged(a_plugin_on_the_line_is_not_loaded),
        rigged(the_man_page_has_the_flags_of_help_and_every_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
