/* `fedmeme certs`, as an operator uses it. */
#include "base/file.h"
#include "base/text.h"
#include "tests/support/certs.h"
#include "tests/support/program.h"
#include "tests/support/records.h"

#include <string.h>
#include <sys/stat.h>

static unsigned mode_of(const char *path)
{
    struct stat found;
    require(stat(path, &found) == 0);
    return found.st_mode & ACCESSPERMS;
}

/* That column of `certs list`, with a space after each value. */
static fm_error listed(const char *key)
{
    FM_OWNED(json_t) *rows = json_of(fedmeme(0, "certs list --json"));
    FM_OWNED(fm_buffer) values = {0};
    for (size_t i = 0; i < json_array_size(rows); i++)
        fm_buffer_print(&values, "%s ", fm_json_string(json_array_get(rows, i), key));

    fm_error text;
    fm_error_set(&text, "%s", fm_buffer_text(&values));
    return text;
}

static void assert_same_files(const char *path, const char *other)
{
    FM_OWNED(fm_buffer) contents = {0};
    assert_ok(fm_file_read(&contents, other, SIZE_MAX, &check_error));
    assert_file_holds(path, fm_buffer_bytes(&contents));
}

TEST(keys_and_their_folders_are_private_whatever_the_umask)
{
    const mode_t before = umask(0);
    require(mkdir("empty", 0777) == 0);
    fedmeme(0, "certs init");
    fedmeme(0, "certs issue hub --host localhost --host ::1");
    assert_contains(errors_of(fedmeme(0, "certs issue alice -o empty")), "`fedmeme node`");
    umask(before);

    assert_int_equal(mode_of("ca"), 0700);
    assert_int_equal(mode_of("ca/hub"), 0700);
    assert_int_equal(mode_of("empty"), 0700);
    assert_int_equal(mode_of("ca/ca-key.pem"), 0600);
    assert_int_equal(mode_of("ca/hub/key.pem"), 0600);
    assert_int_equal(mode_of("empty/key.pem"), 0600);

    assert_same_files("empty/ca.pem", "ca/ca.pem");
    assert_same_files("ca/hub/crl.pem", "ca/crl.pem");
    assert_same_files("empty/crl.pem", "ca/crl.pem");
    assert_string_equal(listed("role").message, "aggregator node ");
}

TEST(nothing_is_overwritten)
{
    fedmeme(0, "certs init");
    fedmeme(0, "certs issue alice");
    copy_file("ca/ca-key.pem", "ca-key.before");
    copy_file("ca/alice/key.pem", "key.before");

    assert_usage_error("certs init", "ca is there already");
    assert_usage_error("certs issue alice", "name another folder with -o");
    assert_usage_error("certs issue bob -o ca/alice", "is there already");
    assert_usage_error("certs issue bob -o ca", "is there already");
    assert_usage_error("certs issue ca-key.pem", "is there already");

    assert_same_files("ca/ca-key.pem", "ca-key.before");
    assert_same_files("ca/alice/key.pem", "key.before");
    assert_string_equal(listed("name").message, "alice ");
}

TEST(revoking_takes_every_certificate_of_the_name_and_no_later_one)
{
    make_authority("ca");
    issue_node("ca", "bob");
    issue_dated("ca", "carol", "old", NULL, 2);
    fedmeme(0, "certs issue alice");
    fedmeme(0, "certs issue alice -o renewed");

    const program *p = fedmeme(0, "certs revoke alice");
    assert_contains(errors_of(p), "Revoked 2 certificates of alice");
    assert_contains(errors_of(p), "Updated crl.pem in ");
    assert_contains(errors_of(p), "Copy ca/crl.pem");
    assert_same_files("ca/hub/crl.pem", "ca/crl.pem");
    assert_same_files("ca/bob/crl.pem", "ca/crl.pem");
    assert_contains(errors_of(fedmeme(0, "certs revoke alice")), "revoked already");

    fedmeme(0, "certs issue alice -o again");
    assert_string_equal(listed("status").message, "valid valid expired revoked revoked valid ");
    assert_contains(output_of(fedmeme(0, "certs list")), "carol  node");
    assert_contains(output_of(fedmeme(0, "certs list --format csv")), "\ncarol,node,");
    assert_contains(errors_of(fedmeme(0, "certs revoke hub")), "nodes do not check an aggregator");
}

TEST(runs_at_the_same_time_lose_nothing)
{
    program runs[12] = {0};
    fedmeme(0, "certs init");
    for (size_t i = 0; i < FM_COUNT(runs); i += 2)
        issue_node("ca", fm_phrase_of("old-%zu", i).text);

    for (size_t i = 0; i < FM_COUNT(runs); i++)
        program_start(&runs[i], "certs %s-%zu", i % 2 == 0 ? "revoke old" : "issue new", i);
    for (size_t i = 0; i < FM_COUNT(runs); i++) {
        program_finish(&runs[i], 0);
        program_cleanup(&runs[i]);
    }
    assert_string_equal(listed("status").message, "revoked revoked revoked revoked revoked revoked "
                                                  "valid valid valid valid valid valid ");
}

TEST(a_certificate_does_not_outlast_its_authority)
{
    fedmeme(0, "certs init --days 5");
    fedmeme(0, "certs issue long --days 50");
    fedmeme(0, "certs issue longer --days 500");
    fedmeme(0, "certs issue short --days 1");

    const fm_error ends = listed("expires_at");
    const size_t width = strlen("2030-01-31T12:00:00Z ");
    assert_memory_equal(ends.message, ends.message + width, width);
    assert_true(strcmp(ends.message + 2 * width, ends.message) < 0);
}

TEST(bad_input_gets_one_line_and_leaves_nothing_behind)
{
    assert_usage_error("certs issue alice", "fedmeme certs init");
    assert_usage_error("certs init --ca nowhere/ca", "cannot make the folder nowhere/ca");
    fedmeme(0, "certs init");

    assert_usage_error("certs issue", "NAME is missing");
    assert_usage_error("certs issue ../alice", "cannot be a name");
    assert_usage_error("certs issue hub --host localhost:7000", "without a port");
    assert_usage_error("certs issue hub --host a,IP:127.0.0.1", "expected what nodes dial");
    assert_usage_error("certs issue hub --host 0.0.0.0", "expected what nodes dial");
    assert_usage_error("certs revoke alice", "has issued nothing to \"alice\"");
    assert_false(fm_file_exists("ca/hub"));
    assert_string_equal(listed("name").message, "");

    write_text("ca/crl.pem", "");
    assert_usage_error("certs issue alice", "ca/crl.pem is not a revocation list");
}

TEST(what_a_full_disk_cut_short_can_be_done_again)
{
    /* That is room for a key, and not for a certificate. */
    FM_OWNED(program) p = {.file_limit = 400};
    program_start(&p, "certs init");
    program_finish(&p, 1);
    assert_contains(errors_of(&p), "cannot write ca/");
    fedmeme(0, "certs init");
    fedmeme(0, "certs issue alice");
}

TEST(each_command_has_help_with_examples)
{
    static const char *const words[] = {"init", "issue", "revoke", "list"};
    for (size_t i = 0; i < FM_COUNT(words); i++) {
        assert_contains(output_of(fedmeme(0, "--help")), fm_phrase_of("certs %s ", words[i]).text);
        assert_contains(output_of(fedmeme(0, "certs %s --help", words[i])), "Examples:");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(keys_and_their_folders_are_private_whatever_the_umask),
        sandboxed(nothing_is_overwritten),
        sandboxed(revoking_takes_every_certificate_of_the_name_and_no_later_one),
        sandboxed(runs_at_the_same_time_lose_nothing),
        sandboxed(a_certificate_does_not_outlast_its_authority),
        sandboxed(bad_input_gets_one_line_and_leaves_nothing_behind),
        sandboxed(what_a_full_disk_cut_short_can_be_done_again),
        sandboxed(each_command_has_help_with_examples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
