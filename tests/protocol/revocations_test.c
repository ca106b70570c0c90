/* Names in certificates, and the list of the revoked ones. */
#include "protocol/authority.h"
#include "protocol/revocations.h"
#include "tests/support/certs.h"

#include <stdlib.h>
#include <unistd.h>

TEST(a_name_is_safe_as_a_file_and_in_a_log)
{
    static const char *const bad[] = {"",    ".hidden", "-flag",    "a/b", "a b",
                                      "a:b", "a\n",     "\xc3\xa9", ".."};
    for (size_t i = 0; i < FM_COUNT(bad); i++)
        assert_refused(fm_name_check(bad[i], &check_error), "cannot be a name");

    assert_ok(fm_name_check("_Clinic-7.east", &check_error));
    assert_ok(fm_name_check(fm_phrase_of("%040d", 0).text, &check_error));
    assert_refused(fm_name_check(fm_phrase_of("%041d", 0).text, &check_error), "1 to 40");
}

TEST(a_common_name_holds_a_name_and_perhaps_a_serial)
{
    fm_identity identity;
    assert_ok(fm_identity_parse(&identity, "alice:40000000000000ff", &check_error));
    assert_string_equal(identity.name, "alice");
    assert_int_equal(identity.serial, 0x40000000000000ff);
    assert_string_equal(fm_identity_text(&identity).text, "alice:40000000000000ff");

    assert_ok(fm_identity_parse(&identity, "bob", &check_error));
    assert_int_equal(identity.serial, 0);
    assert_refused(fm_identity_parse(&identity, "bob:12", &check_error), "cannot be a name");
    assert_refused(fm_identity_parse(&identity, "bob, O=x", &check_error), "cannot be a name");
}

static uint64_t serial_at(size_t row)
{
    FM_OWNED(fm_authority) *authority = NULL;
    FM_OWNED(json_t) *rows = NULL;
    assert_ok(fm_authority_create(&authority, "ca", time(NULL), &check_error));
    assert_ok(fm_authority_list(&rows, authority, &check_error));
    return strtoull(fm_json_string(json_array_get(rows, row), "serial"), NULL, 16);
}

static void keep_last(void *last, const fm_log_entry *entry)
{
    fm_error_set(last, "%s", entry->message);
}

/* What it logs. */
static fm_error refresh(fm_revocations *list)
{
    fm_error last = {""};
    fm_revocations_refresh(list, (fm_log){keep_last, &last});
    return last;
}

TEST(a_missing_broken_foreign_or_older_list_changes_nothing)
{
    make_authority("ca");
    make_authority("other");
    issue_node("ca", "alice");
    issue_node("ca", "bob");
    copy_file("ca/crl.pem", "first.pem");
    revoke_name("ca", "alice");

    FM_OWNED(fm_revocations) *list = NULL;
    assert_ok(fm_revocations_create(&list, "ca/hub", &check_error));
    assert_string_equal(refresh(list).message, "");

    copy_file("first.pem", "ca/hub/crl.pem");
    assert_contains(refresh(list).message, "older than the list in use");
    write_text("ca/hub/crl.pem", "rubbish");
    assert_contains(refresh(list).message, "not a revocation list");
    copy_file("other/crl.pem", "ca/hub/crl.pem");
    assert_contains(refresh(list).message, "not signed by the authority");
    unlink("ca/hub/crl.pem");
    assert_contains(refresh(list).message, "cannot open ca/hub/crl.pem");
    assert_string_equal(refresh(list).message, "");
    assert_true(fm_revocations_has(list, serial_at(1)));
    assert_false(fm_revocations_has(list, serial_at(2)));

    revoke_name("ca", "bob");
    assert_contains(refresh(list).message, "2 certificates revoked");
    assert_true(fm_revocations_has(list, serial_at(2)));
}

TEST(an_aggregator_does_not_start_without_its_list)
{
    FM_OWNED(fm_revocations) *list = NULL;
    make_authority("ca");
    unlink("ca/hub/crl.pem");
    assert_refused(fm_revocations_create(&list, "ca/hub", &check_error), "copy crl.pem");
}

TEST(a_certificate_that_hides_its_serial_is_revoked_once_any_is)
{
    FM_OWNED(fm_revocations) *list = NULL;
    make_authority("ca");
    issue_node("ca", "alice");
    assert_ok(fm_revocations_create(&list, "ca/hub", &check_error));
    assert_false(fm_revocations_has(list, 0));

    revoke_name("ca", "alice");
    refresh(list);
    assert_true(fm_revocations_has(list, 0));
}

static fm_error restart(fm_revocations **list, const char *folder)
{
    fm_error last = {""};
    fm_revocations_destroy(FM_MOVE(*list));
    assert_ok(fm_revocations_create(list, folder, &check_error));
    assert_ok(fm_revocations_keep(*list, "copy.pem", (fm_log){keep_last, &last}, &check_error));
    return last;
}

TEST(the_newest_list_outlasts_a_restart_but_not_its_authority)
{
    make_authority("ca");
    issue_node("ca", "alice");
    copy_file("ca/crl.pem", "first.pem");

    FM_OWNED(fm_revocations) *list = NULL;
    assert_string_equal(restart(&list, "ca/hub").message,
                        "read ca/hub/crl.pem: 0 certificates revoked");
    revoke_name("ca", "alice");
    refresh(list);

    copy_file("first.pem", "ca/hub/crl.pem");
    assert_string_equal(restart(&list, "ca/hub").message, "read copy.pem: 1 certificate revoked");
    assert_true(fm_revocations_has(list, serial_at(1)));

    make_authority("other");
    assert_string_equal(restart(&list, "other/hub").message,
                        "read other/hub/crl.pem: 0 certificates revoked");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_is_safe_as_a_file_and_in_a_log),
        cmocka_unit_test(a_common_name_holds_a_name_and_perhaps_a_serial),
        sandboxed(a_missing_broken_foreign_or_older_list_changes_nothing),
        sandboxed(an_aggregator_does_not_start_without_its_list),
        sandboxed(a_certificate_that_hides_its_serial_is_revoked_once_any_is),
        sandboxed(the_newest_list_outlasts_a_restart_but_not_its_authority),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
