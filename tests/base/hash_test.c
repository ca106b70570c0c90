/* The vectors are those of FIPS 180. */
#include "base/hash.h"
#include "tests/support/check.h"

static const char ABC[] = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

static void assert_digest(const fm_bytes *pieces, size_t count, const char *wanted)
{
    fm_digest digest;
    assert_ok(fm_hash(&digest, pieces, count, &check_error));
    assert_string_equal(digest.hex, wanted);
}

TEST(digests_are_sha256_in_lower_case)
{
    assert_digest(NULL, 0, "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
    assert_digest(&(fm_bytes){"abc", 3}, 1, ABC);
}

TEST(pieces_are_laid_end_to_end)
{
    assert_digest((const fm_bytes[]){{"a", 1}, {0}, {"bc", 2}}, 3, ABC);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(digests_are_sha256_in_lower_case),
        cmocka_unit_test(pieces_are_laid_end_to_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
