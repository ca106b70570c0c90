#include "base/file.h"
#include "data/arrays/idx.h"
#include "tests/support/sandbox.h"

#include <sys/stat.h>

/* The bytes of a string literal. */
#define BYTES(literal) ((fm_bytes){literal, sizeof(literal) - 1})

static const char *const PATHS[] = {"plain", "packed.gz"};

static fm_status read_path(const char *path, size_t limit)
{
    FM_OWNED(fm_idx) idx = {0};
    return fm_idx_read(&idx, path, limit, &check_error);
}

static void assert_file_refused(fm_bytes file, const char *words)
{
    for (size_t i = 0; i < FM_COUNT(PATHS); i++) {
        write_bytes(PATHS[i], file);
        assert_refused(read_path(PATHS[i], SIZE_MAX), words);
        assert_contains(check_error.message, PATHS[i]);
    }
}

static void assert_values(fm_bytes file, fm_encoding encoding, fm_bytes wanted)
{
    for (size_t i = 0; i < FM_COUNT(PATHS); i++) {
        FM_OWNED(fm_idx) idx = {0};
        write_bytes(PATHS[i], file);
        assert_ok(fm_idx_read(&idx, PATHS[i], SIZE_MAX, &check_error));
        assert_int_equal(idx.encoding, encoding);
        assert_int_equal(idx.values.size, wanted.size);
        assert_memory_equal(idx.values.data, wanted.data, wanted.size);
    }
}

static void assert_floats(fm_bytes file, float first, float second)
{
    assert_values(file, FM_FLOATS, (fm_bytes){(const float[]){first, second}, 2 * sizeof(float)});
}

TEST(every_value_type_is_read_big_endian)
{
    assert_values(BYTES("\0\0\x08\1\0\0\0\2\x01\xff"), FM_PIXELS, BYTES("\x01\xff"));
    assert_floats(BYTES("\0\0\x09\1\0\0\0\2\x7f\xff"), 127, -1);
    assert_floats(BYTES("\0\0\x0b\1\0\0\0\2\x01\x02\xff\xfe"), 258, -2);
    assert_floats(BYTES("\0\0\x0c\1\0\0\0\2\0\1\0\2\xff\xff\xff\xfd"), 65538, -3);
    assert_floats(BYTES("\0\0\x0d\1\0\0\0\2\x3f\xc0\0\0\xc1\x20\0\0"), 1.5F, -10);
    assert_floats(BYTES("\0\0\x0e\1\0\0\0\2\x3f\xf8\0\0\0\0\0\0\xc0\x24\0\0\0\0\0\0"), 1.5F, -10);
}

TEST(a_long_run_of_shorts_is_read_in_order_up_to_the_limit)
{
    FM_OWNED(fm_buffer) file = {0};
    fm_buffer_append(&file, "\0\0\x0b\2\0\0\x27\x10\0\0\0\2", 12);
    for (size_t i = 0; i < 20000; i++)
        fm_buffer_append(&file, (const uint8_t[]){(uint8_t)(i >> 8), (uint8_t)i}, 2);
    write_bytes("long.gz", fm_buffer_bytes(&file));

    FM_OWNED(fm_idx) idx = {0};
    assert_ok(fm_idx_read(&idx, "long.gz", 9001, &check_error));
    assert_int_equal(idx.rows, 10000);
    assert_int_equal(idx.values.size, 18002 * sizeof(float));
    for (size_t i = 0; i < 18002; i++)
        assert_near(((const float *)idx.values.data)[i], (double)i, 0);
}

TEST(the_rank_decides_the_shape_of_a_row)
{
    static const uint8_t zeros[2 * 3 * 4 * 5];
    static const char *const shapes[] = {"1", "3", "1x3x4", "3x4x5"};

    for (size_t rank = 1; rank <= 4; rank++) {
        FM_OWNED(fm_idx) idx = {0};
        write_idx("file", (const size_t[]){2, 3, 4, 5}, rank, zeros);
        assert_ok(fm_idx_read(&idx, "file", SIZE_MAX, &check_error));
        assert_int_equal(idx.rows, 2);
        assert_string_equal(fm_shape_text(idx.shape).text, shapes[rank - 1]);
    }

    write_idx("file", (const size_t[]){1, 5, 5, 3}, 4, zeros);
    assert_refused(read_path("file", SIZE_MAX), "channels last");
}

static void write_sample(fm_buffer *stored, const char *path)
{
    write_idx(path, (const size_t[]){3, 2, 4}, 3, (const uint8_t *)"three rows of 2 x 4 bytes");
    assert_ok(fm_file_read(stored, path, SIZE_MAX, &check_error));
}

TEST(a_file_cut_off_at_any_length_is_refused_even_past_the_limit)
{
    for (size_t i = 0; i < FM_COUNT(PATHS); i++) {
        FM_OWNED(fm_buffer) stored = {0};
        write_sample(&stored, PATHS[i]);

        for (size_t size = 0; size < stored.size; size++) {
            write_bytes("short", (fm_bytes){stored.data, size});
            assert_refused(read_path("short", SIZE_MAX), "short: the file is cut off");
            assert_refused(read_path("short", 1), "short: the file is cut off");
        }
    }
}

TEST(a_large_gzip_without_its_checksum_is_refused)
{
    /* zlib inflates a large read straight into the caller's memory, by another path. */
    static const uint8_t zeros[1 << 20];
    FM_OWNED(fm_buffer) stored = {0};
    write_idx("large.gz", (const size_t[]){1024, 1024}, 2, zeros);
    assert_ok(fm_file_read(&stored, "large.gz", SIZE_MAX, &check_error));

    for (size_t missing = 1; missing <= 12; missing++) {
        write_bytes("short", (fm_bytes){stored.data, stored.size - missing});
        assert_refused(read_path("short", SIZE_MAX), "cut off");
        assert_refused(read_path("short", 1), "cut off");
    }
}

TEST(damage_anywhere_after_the_gzip_header_is_noticed)
{
    FM_OWNED(fm_buffer) stored = {0};
    write_sample(&stored, "packed.gz");
    uint8_t *bytes = stored.data;

    for (size_t at = 10; at < stored.size; at++) {
        bytes[at] ^= 0xff;
        write_bytes("damaged", fm_buffer_bytes(&stored));
        assert_refused(read_path("damaged", 1), at < stored.size - 8 ? "damaged: " : "is damaged");
        bytes[at] ^= 0xff;
    }
}

TEST(trailing_bytes_are_refused)
{
    assert_file_refused(BYTES("\0\0\x08\1\0\0\0\2xyz"), "more than its header says");
}

TEST(a_lying_header_is_refused_before_memory_is_spent)
{
    assert_file_refused(BYTES("\0\0\x08\2\x7f\0\0\0\0\1\0\0xyz"), "its header promises");
    assert_file_refused(BYTES("\0\0\x0e\4\x80\0\0\0\x80\0\0\0\x80\0\0\0\x80\0\0\0"),
                        "over the limit");
}

TEST(other_formats_and_empty_rows_are_refused)
{
    assert_file_refused(BYTES("label,pixel\n"), "not an IDX file");
    assert_file_refused(BYTES("\0\0\x0a\1\0\0\0\1x"), "not an IDX file");
    assert_file_refused(BYTES("\0\0\x08\0"), "not an IDX file");
    assert_file_refused(BYTES("\0\0\x08\5"), "not an IDX file");
    assert_file_refused(BYTES("\0\0\x08\2\0\0\0\1\0\0\0\0"), "hold no values");
}

TEST(a_value_that_is_not_finite_is_refused_with_its_row)
{
    assert_file_refused(BYTES("\0\0\x0d\1\0\0\0\2\0\0\0\0\x7f\xc0\0\0"), "row 2 holds nan");
    assert_file_refused(BYTES("\0\0\x0e\1\0\0\0\1\x7f\0\0\0\0\0\0\0"), "row 1 holds 5.4");
}

TEST(a_missing_file_or_a_folder_is_refused)
{
    require(mkdir("folder", 0777) == 0);
    assert_refused(read_path("missing", 1), "cannot open missing");
    assert_refused(read_path("folder", 1), "folder: cannot read it");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(every_value_type_is_read_big_endian),
        sandboxed(a_long_run_of_shorts_is_read_in_order_up_to_the_limit),
        sandboxed(the_rank_decides_the_shape_of_a_row),
        sandboxed(a_file_cut_off_at_any_length_is_refused_even_past_the_limit),
        sandboxed(a_large_gzip_without_its_checksum_is_refused),
        sandboxed(damage_anywhere_after_the_gzip_header_is_noticed),
        sandboxed(trailing_bytes_are_refused),
        sandboxed(a_lying_header_is_refused_before_memory_is_spent),
        sandboxed(other_formats_and_empty_rows_are_refused),
        sandboxed(a_value_that_is_not_finite_is_refused_with_its_row),
        sandboxed(a_missing_file_or_a_folder_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
