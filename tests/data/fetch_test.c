/* Every request goes to the server of tests/support/web.h. */
#include "base/file.h"
#include "base/hash.h"
#include "data/data.h"
#include "data/downloads/cache.h"
#include "data/downloads/unpack.h"
#include "data/fetch.h"
#include "tests/support/program.h"
#include "tests/support/sandbox.h"
#include "tests/support/web.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NPZ(name) FM_TEST_SOURCE "/tests/fixtures/npz/" name ".npz"
#define served(test) cmocka_unit_test_setup_teardown(test, enter, leave)

/* An example of FIPS 180, with its digest. */
static const char TEXT[] = "abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq";
static const char SHA256[] = "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1";

static const fm_fetcher QUICK = {.stall = 60, .pause = 0.001};

static int enter(void **state)
{
    if (sandbox_enter(state) != 0 || mkdir("site", 0777) != 0 || mkdir("site/set", 0777) != 0)
        return -1;
    write_text("site/f", TEXT);
    web_start();
    return 0;
}

static int leave(void **state)
{
    web_stop();
    return sandbox_leave(state);
}

static void assert_holds(const char *path, const char *text)
{
    FM_OWNED(fm_buffer) file = {0};
    assert_ok(fm_file_read(&file, path, SIZE_MAX, &check_error));
    assert_string_equal(fm_buffer_text(&file), text);
}

static void assert_file_count(const char *folder, size_t count)
{
    FM_OWNED(fm_listing) listing = {0};
    assert_ok(fm_file_list(&listing, folder, &check_error));
    assert_int_equal(listing.count, count);
}

/* Into out/f, anew. */
static fm_status fetch(const char *name, const char *sha256)
{
    FM_OWNED(fm_buffer) path = {0};
    unlink("out/f");
    return fm_fetch_url(&path, web_url(name).text, sha256, "out/f", &QUICK, &check_error);
}

static void assert_fetched_by(const char *sha256, const char *requests)
{
    assert_ok(fetch("f", sha256));
    assert_holds("out/f", TEXT);
    assert_file_count("out", 1);
    assert_string_equal(web_requests(), requests);
}

/* One file, named f. Its own sites are never asked, since there is a mirror. */
static fm_status fetch_set(const char *sha256, const char *const *members, size_t most_bytes)
{
    const fm_remote_file files[] = {{"f", sha256}, {0}};
    const fm_phrase site = web_url("replaced/");
    const fm_collection set = {"set", (const char *const[]){site.text, NULL}, files, most_bytes,
                               .members = members};
    FM_OWNED(fm_buffer) folder = {0};
    return fm_fetch_collection(&folder, &set, NULL, &QUICK, &check_error);
}

TEST(a_download_goes_on_where_it_broke_off)
{
    web_plan(WEB_DROP, WEB_BUSY, WEB_DROP);
    assert_fetched_by(SHA256, "/f /f@28 /f@28 /f@42 ");
    web_plan(WEB_DROP);
    assert_fetched_by(NULL, "/f /f@28 ");
    web_plan(WEB_DROP, WEB_NO_RANGE);
    assert_fetched_by(NULL, "/f /f@28 ");
}

static void leave_start_of(const char *text)
{
    write_text("site/f", text);
    web_plan(WEB_DROP, WEB_BUSY, WEB_BUSY, WEB_BUSY, WEB_BUSY, WEB_BUSY);
    assert_failed(fetch("f", NULL), "/f: the server answered with HTTP status 503");
    assert_false(fm_file_exists("out/f"));

    write_text("site/f", TEXT);
    web_plan(WEB_WELL);
}

TEST(the_start_of_an_older_file_is_never_joined_to_the_rest_of_a_newer_one)
{
    leave_start_of("old text");
    assert_fetched_by(NULL, "/f@4 ");
    leave_start_of("old text");
    assert_fetched_by(SHA256, "/f@4 /f ");

    write_text("out/f.partial", fm_phrase_of("%s and more", TEXT).text);
    web_plan(WEB_WELL);
    assert_fetched_by(SHA256, "/f@65 /f ");
}

TEST(what_another_try_cannot_mend_is_tried_once_and_leaves_nothing)
{
    write_text("site/other", "other");
    assert_refused(fetch("other", SHA256), "06c1, so it was thrown away");
    assert_refused(fetch("gone", NULL), "/gone: the server answered with HTTP status 404");
    assert_string_equal(web_requests(), "/other /gone ");
    assert_file_count("out", 0);
}

TEST(a_silent_server_is_given_up_on)
{
    FM_OWNED(fm_buffer) path = {0};
    const fm_fetcher impatient = {.stall = 0.2, .pause = 0.05};
    web_plan(WEB_STALL);
    assert_ok(fm_fetch_url(&path, web_url("f").text, SHA256, NULL, &impatient, &check_error));
    assert_contains(web_requests(), "/f@28 ");
}

TEST(redirects_are_followed_but_only_on_the_web)
{
    write_text("site/moved", web_url("f").text);
    web_plan(WEB_REDIRECT);
    assert_ok(fetch("moved", SHA256));

    write_text("site/moved", fm_phrase_of("file://%s/site/f", getenv("XDG_CACHE_HOME")).text);
    web_plan(WEB_REDIRECT);
    assert_refused(fetch("moved", SHA256), "only http and https are followed");
}

TEST(a_proxy_in_the_environment_is_used)
{
    setenv("http_proxy", web_url("").text, 1);
    assert_fetched_by(SHA256, fm_phrase_of("%s ", web_url("f").text).text);
}

TEST(mirrors_are_tried_in_turn_and_the_cache_spares_the_next_request)
{
    require(mkdir("site/wrong", 0777) == 0 && mkdir("site/wrong/set", 0777) == 0);
    write_text("site/wrong/set/f", "wrong");
    write_text("site/set/f", TEXT);
    const fm_phrase mirrors =
        fm_phrase_of("%s %s  %s", web_url("gone/").text, web_url("wrong").text, web_url("").text);
    setenv("FEDMEME_MIRROR", mirrors.text, 1);

    assert_ok(fetch_set(SHA256, NULL, 100));
    assert_ok(fetch_set(SHA256, NULL, 100));
    assert_holds("fedmeme/set/f", TEXT);
    assert_string_equal(web_requests(), "/gone/set/f /wrong/set/f /set/f ");
}

TEST(a_file_over_its_limit_is_refused_whether_or_not_it_says_so)
{
    write_text("site/set/f", TEXT);
    assert_refused(fetch_set(SHA256, NULL, 55), "over the limit of 55 B");
    web_plan(WEB_ENDLESS);
    assert_refused(fetch_set(SHA256, NULL, 1 << 20), "over the limit of 1");
    assert_file_count("fedmeme/set", 0);
}

/* A member of a tar archive with one block of `text`, whatever size it claims. */
static void put_member(fm_buffer *tar, const char *name, char type, size_t size, const char *text)
{
    char header[512] = {0};
    snprintf(header, 100, "%s", name);
    snprintf(header + 100, 48, "0000644 0000000 0000000 %011zo 00000000000", size);
    snprintf(header + 148, 10, "        %c", type);
    snprintf(header + 157, 100, "%s", type == '0' ? "" : text);

    unsigned sum = 0;
    for (size_t i = 0; i < sizeof header; i++)
        sum += (uint8_t)header[i];
    snprintf(header + 148, 8, "%06o", sum & 0777777);
    fm_buffer_append(tar, header, sizeof header);
    if (type == '0')
        fm_buffer_print(tar, "%-512s", text);
}

static fm_status fetch_archive(const fm_buffer *tar)
{
    fm_digest digest;
    write_bytes("archive.gz", fm_buffer_bytes(tar));
    assert_ok(fm_hash_file(&digest, "archive.gz", &check_error));
    require(rename("archive.gz", "site/set/f") == 0);
    return fetch_set(digest.hex, (const char *const[]){"a", "b", NULL}, 1 << 20);
}

TEST(an_archive_gives_only_the_wanted_files_and_no_paths)
{
    FM_OWNED(fm_buffer) tar = {0};
    put_member(&tar, "inner/a", '0', 3, "one");
    put_member(&tar, "inner/readme", '0', 2, "no");
    assert_refused(fetch_archive(&tar), "it has no b");
    assert_false(fm_file_exists("fedmeme/set/a"));

    put_member(&tar, "../b", '0', 3, "two");
    assert_ok(fetch_archive(&tar));
    assert_holds("fedmeme/set/a", "one");
    assert_holds("fedmeme/set/b", "two");
    assert_file_count("fedmeme/set", 2);
    assert_file_count("fedmeme", 1);
}

static fm_status unpack(const char *archive, const char *member, size_t most_bytes)
{
    const fm_unpacking request = {archive, "site/set", (const char *const[]){member, NULL},
                                  .most_bytes = most_bytes};
    return fm_unpack(request, &check_error);
}

TEST(an_archive_with_links_or_too_much_in_it_is_refused)
{
    FM_OWNED(fm_buffer) tar = {0};
    put_member(&tar, "a", '2', 0, "../f");
    assert_refused(fetch_archive(&tar), "its a is not a regular file");
    fm_buffer_clear(&tar);
    put_member(&tar, "unwanted", '0', (size_t)1 << 32, "");
    assert_refused(fetch_archive(&tar), "it unpacks to more than the limit of 1");

    assert_refused(unpack("site/f", "x.npy", 1 << 20), "neither tar.gz nor zip");
    assert_refused(unpack(NPZ("deflated"), "x.npy", 600), "more than the limit of 600 B");
    assert_refused(unpack(NPZ("overfull"), "x.npy", 1 << 30), "more than the 200 B that it claims");
    assert_file_count("site/set", 1);
    assert_ok(unpack(NPZ("deflated"), "x.npy", 1 << 20));
    assert_true(fm_file_exists("site/set/x.npy"));
}

TEST(an_experiment_fetches_what_it_names_but_a_node_never_does)
{
    require(symlink(NPZ("keras"), "site/rows.npz") == 0);
    const fm_phrase url = web_url("rows.npz?version=2");
    FM_OWNED(fm_data) *data = NULL;
    assert_refused(fm_data_load_own(&data, url.text, &(fm_data_settings){0}, NULL, &check_error),
                   "get it first with `fedmeme data fetch`");

    write_text("e.json", "{\"nodes\": 1, \"rounds\": 1, \"model\": \"linear\"}");
    setenv("FEDMEME_OFFLINE", "1", 1);
    assert_contains(errors_of(fedmeme(2, "sim e.json --set data.source=%s", url.text)),
                    "FEDMEME_OFFLINE forbids");
    assert_string_equal(web_requests(), "");

    setenv("FEDMEME_OFFLINE", "0", 1);
    assert_contains(errors_of(fedmeme(0, "sim e.json --set data.source=%s", url.text)), "Fetching");
    setenv("FEDMEME_OFFLINE", "1", 1);
    fedmeme(0, "sim e.json --set data.source=%s", url.text);
    assert_string_equal(web_requests(), "/rows.npz ");

    const char *host = url.text + strlen("http://");
    assert_contains(errors_of(fedmeme(2, "sim e.json --set data.source=http://a:b@%s", host)),
                    "may hold no name or password");
}

/* With --output, so that a copy that is installed on this machine does not count. */
TEST(each_public_set_is_asked_of_the_mirror_and_checked)
{
    require(mkdir("site/cifar-10", 0777) == 0);
    write_text("site/cifar-10/cifar-10-binary.tar.gz", TEXT);
    assert_contains(errors_of(fedmeme(2, "data fetch cifar-10 -o out")), "and not c4a38c50a1bc");
    fedmeme(2, "data fetch cifar-100 -o out");
    fedmeme(2, "data fetch mnist -o out");
    fedmeme(2, "data fetch fashion-mnist -o out");
    fedmeme(2, "data fetch emnist -o out");
    assert_string_equal(web_requests(),
                        "/cifar-10/cifar-10-binary.tar.gz /cifar-100/cifar-100-binary.tar.gz "
                        "/mnist/train-images-idx3-ubyte.gz "
                        "/fashion-mnist/train-images-idx3-ubyte.gz /emnist/gzip.zip ");
}

TEST(the_command_shows_a_bar_and_goes_on_after_ctrl_c)
{
    FM_OWNED(program) p = {.on_terminal = true};
    web_plan(WEB_STALL);
    program_start(&p, "data fetch %s#sha256=%s", web_url("f").text, SHA256);
    program_await(&p, "[############------------]  50%");
    program_signal(&p, SIGINT);
    program_finish(&p, 130);

    const char *path = output_of(fedmeme(0, "data fetch %s", web_url("f").text));
    const char *cached = strstr(path, "fedmeme/urls/");
    require(cached);
    assert_holds(fm_phrase_of("%.*s", (int)strcspn(cached, "\n"), cached).text, TEXT);
    assert_string_equal(web_requests(), "/f /f@28 ");
}

TEST(a_second_process_waits_for_the_first_and_takes_its_file)
{
    FM_OWNED(program) p = {0};
    {
        FM_OWNED(fm_turn) turn = {0};
        assert_ok(fm_turn_take(&turn, "f", &QUICK, &check_error));
        program_start(&p, "data fetch %s -o f --sha256 %s", web_url("f").text, SHA256);
        program_await(&p, "Waiting for another process");
        write_text("f", TEXT);
    }
    program_finish(&p, 0);
    assert_string_equal(web_requests(), "");
}

TEST(mistakes_in_the_command_are_refused_before_any_request)
{
    const fm_phrase url = web_url("f");
    assert_usage_error("data fetch cifar10", "did you mean \"cifar-10\"?");
    assert_usage_error("data fetch mnist --sha256 00", "--sha256 is for a URL");
    assert_usage_error("data fetch file://site/f", "must start with http:// or https://");
    assert_usage_error(fm_phrase_of("data fetch %s --sha256 0a", url.text).text, "is no SHA-256");
    assert_usage_error(fm_phrase_of("data fetch %s -o site", url.text).text, "not a regular file");
    assert_string_equal(web_requests(), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        served(a_download_goes_on_where_it_broke_off),
        served(the_start_of_an_older_file_is_never_joined_to_the_rest_of_a_newer_one),
        served(what_another_try_cannot_mend_is_tried_once_and_leaves_nothing),
        served(a_silent_server_is_given_up_on),
        served(redirects_are_followed_but_only_on_the_web),
        served(a_proxy_in_the_environment_is_used),
        served(mirrors_are_tried_in_turn_and_the_cache_spares_the_next_request),
        served(a_file_over_its_limit_is_refused_whether_or_not_it_says_so),
        served(an_archive_gives_only_the_wanted_files_and_no_paths),
        served(an_archive_with_links_or_too_much_in_it_is_refused),
        served(an_experiment_fetches_what_it_names_but_a_node_never_does),
        served(each_public_set_is_asked_of_the_mirror_and_checked),
        served(the_command_shows_a_bar_and_goes_on_after_ctrl_c),
        served(a_second_process_waits_for_the_first_and_takes_its_file),
        served(mistakes_in_the_command_are_refused_before_any_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
