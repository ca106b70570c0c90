#include "tests/support/certs.h"

#include "base/file.h"
#include "protocol/authority.h"

static const time_t DAY = (time_t)24 * 3600;

static void issue(const char *ca, fm_issue_request request, int days_ago)
{
    FM_OWNED(fm_authority) *authority = NULL;
    FM_OWNED(json_t) *issued = NULL;
    assert_ok(fm_authority_create(&authority, ca, time(NULL) - days_ago * DAY, &check_error));
    assert_ok(fm_authority_issue(&issued, authority, request, &check_error));
}

void make_authority(const char *ca)
{
    const char *hosts[] = {"localhost", "127.0.0.1", "::1"};
    assert_ok(fm_authority_init(ca, time(NULL), 100, &check_error));
    issue(ca, (fm_issue_request){"hub", {FM_COUNT(hosts), hosts}, .days = 10}, 0);
}

void issue_node(const char *ca, const char *name)
{
    issue(ca, (fm_issue_request){name, .days = 10}, 0);
}

void issue_dated(const char *ca, const char *name, const char *folder, const char *host,
                 int days_ago)
{
    issue(ca, (fm_issue_request){name, {host != NULL, &host}, 1, folder}, days_ago);
}

void revoke_name(const char *ca, const char *name)
{
    FM_OWNED(fm_authority) *authority = NULL;
    FM_OWNED(json_t) *report = NULL;
    assert_ok(fm_authority_create(&authority, ca, time(NULL), &check_error));
    assert_ok(fm_authority_revoke(&report, authority, name, &check_error));
}

void copy_file(const char *from, const char *to)
{
    FM_OWNED(fm_buffer) contents = {0};
    assert_ok(fm_file_read(&contents, from, SIZE_MAX, &check_error));
    write_bytes(to, fm_buffer_bytes(&contents));
}
