#include "base/file.h"
#include "data/csv.h"
#include "data/decimal.h"
#include "data/lines.h"
#include "tests/support/sandbox.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Reads a file as "LINE:a|b LINE:c|d". */
static fm_status read_rows(fm_buffer *rows, const char *path)
{
    FM_OWNED(fm_csv) *csv = NULL;
    FM_TRY(fm_csv_create(&csv, path, (fm_csv_options){0}, &check_error));

    fm_csv_row row;
    do {
        FM_TRY(fm_csv_next(&row, csv, &check_error));
        if (row.count > 0)
            fm_buffer_print(rows, "%s%zu:", rows->size ? " " : "", row.line);
        for (size_t i = 0; i < row.count; i++)
            fm_buffer_print(rows, "%s%s", i ? "|" : "", row.fields[i]);
    } while (row.count > 0);
    return FM_OK;
}

static void assert_file_reads_as(const char *wanted)
{
    FM_OWNED(fm_buffer) rows = {0};
    assert_ok(read_rows(&rows, "t.csv"));
    assert_string_equal(fm_buffer_text(&rows), wanted);
}

static void assert_reads_as(const char *text, const char *wanted)
{
    write_text("t.csv", text);
    assert_file_reads_as(wanted);
}

static fm_status read_bytes(const char *data, size_t size)
{
    FM_OWNED(fm_buffer) rows = {0};
    write_bytes("t.csv", (fm_bytes){data, size});
    return read_rows(&rows, "t.csv");
}

#define read_literal(text) read_bytes(text, sizeof(text) - 1)

TEST(every_line_end_counts_as_one)
{
    assert_reads_as("a,b\n1,2\n", "1:a|b 2:1|2");
    assert_reads_as("a,b\r\n1,2\r\n", "1:a|b 2:1|2");
    assert_reads_as("a,b\r1,2", "1:a|b 2:1|2");
}

TEST(blank_rows_are_skipped_and_still_counted)
{
    assert_reads_as("", "");
    assert_reads_as("\n ;\na;b\n  \n;\n1;\n\n", "3:a|b 6:1|");
}

TEST(the_first_rows_decide_the_separator)
{
    assert_reads_as("a;b\n1,5;2", "1:a|b 2:1,5|2");
    assert_reads_as("a\tb\tc\n\t1 \t", "1:a|b|c 2:|1|");
    assert_reads_as("\"a;b;c\",d\n1,2", "1:a;b;c|d 2:1|2");
    assert_reads_as("sep=;\r\na,b,c;d", "2:a,b,c|d");
    assert_reads_as("1,5;2,5\n3,5;4", "1:1,5|2,5 2:3,5|4");
    assert_reads_as("a,b\nx;y,1\nz;w,2", "1:a|b 2:x;y|1 3:z;w|2");
    assert_reads_as("a b|c\n1|2", "1:a b|c 2:1|2");
    assert_reads_as("  1   \"a b\" \n-2 c", "1:1|a b 2:-2|c");
}

TEST(quotes_protect_separators_quotes_and_line_ends)
{
    assert_reads_as(" a b , \"c,\"\"d\"\"\" \n\"1\n2\",5\"\n3,\"\"",
                    "1:a b|c,\"d\" 2:1\n2|5\" 4:3|");
}

TEST(a_byte_order_mark_names_the_encoding)
{
    assert_reads_as("\xef\xbb\xbfx,y", "1:x|y");

    write_bytes("t.csv", (fm_bytes){"\xff\xfex\0\t\0\xe9\0", 8});
    assert_file_reads_as("1:x|\xc3\xa9");
    write_bytes("t.csv", (fm_bytes){"\xfe\xff\0x\0\t\0\xe9", 8});
    assert_file_reads_as("1:x|\xc3\xa9");
}

TEST(a_broken_file_is_refused_with_its_line)
{
    assert_refused(read_literal("a,b\n\"1,2\n3,4\n"), "t.csv, line 2: a quote is opened");
    assert_refused(read_literal("a,b\n\"1\"x,2\n"), "line 2: a field goes on after");
    assert_refused(read_literal("a,b\n\n1\n"), "line 3: this row has 1 field, and line 1 has 2");
    assert_refused(read_literal("a,b\n1,5,\n"), "decimal comma");
    assert_refused(read_literal("PK\3\4\0\0"), "t.csv is not plain text");
    assert_refused(read_literal("\xff\xfex\0y"), "starts as UTF-16");
}

static void append_times(fm_buffer *text, fm_bytes piece, size_t times)
{
    for (size_t i = 0; i < times; i++)
        fm_buffer_append(text, piece.data, piece.size);
}

/* Pieces of an odd length, or of twice that, so that a chunk ends at every place in one. */
static void assert_lines_repeat(const char *path, fm_bytes mark, fm_bytes piece, const char *wanted)
{
    const size_t times = 1 << 16;
    FM_OWNED(fm_buffer) text = {0};
    append_times(&text, mark, 1);
    append_times(&text, piece, times);
    write_bytes(path, fm_buffer_bytes(&text));

    FM_OWNED(fm_lines) *lines = NULL;
    fm_line line;
    assert_ok(fm_lines_create(&lines, path, &check_error));
    for (size_t number = 1; number <= times; number++) {
        assert_ok(fm_lines_next(&line, lines, &check_error));
        require(line.text && line.number == number && strcmp(line.text, wanted) == 0);
    }
    assert_ok(fm_lines_next(&line, lines, &check_error));
    assert_null(line.text);
}

TEST(a_line_end_or_a_character_may_lie_across_two_chunks)
{
    assert_lines_repeat("t.csv", (fm_bytes){0}, (fm_bytes){"a,b\r\n", 5}, "a,b");
    assert_lines_repeat("t.csv.gz", (fm_bytes){0}, (fm_bytes){"ab\r", 3}, "ab");
    assert_lines_repeat("t.csv", (fm_bytes){"\xff\xfe", 2},
                        (fm_bytes){"x\0\x3d\xd8\x00\xde\r\0\n\0", 10}, "x\U0001f600");
}

static fm_status read_repeated(const char *path, const char *start, const char *piece, size_t times)
{
    FM_OWNED(fm_buffer) block = {0};
    FM_OWNED(fm_buffer) text = {0};
    append_times(&block, fm_bytes_of(piece), 1024);
    fm_buffer_print(&text, "%s", start);
    append_times(&text, fm_buffer_bytes(&block), times / 1024);
    write_bytes(path, fm_buffer_bytes(&text));

    FM_OWNED(fm_csv) *csv = NULL;
    fm_csv_row row = {.count = 1};
    FM_TRY(fm_csv_create(&csv, path, (fm_csv_options){.separator = ','}, &check_error));
    while (row.count > 0)
        FM_TRY(fm_csv_next(&row, csv, &check_error));
    return FM_OK;
}

TEST(what_is_past_a_limit_is_refused)
{
    assert_ok(read_repeated("t.csv", "", "x", 1 << 20));
    assert_refused(read_repeated("t.csv", "x", "x", 1 << 20), "line 1: a field is longer than");
    assert_refused(read_repeated("t.csv", "x", "x", 16 << 20), "line 1: it is longer than");
    assert_refused(read_repeated("t.csv", "x", ",x", 1 << 16), "limit of 65,536 columns");

    FM_OWNED(fm_buffer) rows = {0};
    require(truncate("t.csv", ((off_t)64 << 30) + 1) == 0);
    assert_refused(read_rows(&rows, "t.csv"), "the limit is 64.0 GiB");
    require(mkfifo("pipe.csv", 0600) == 0);
    assert_refused(read_rows(&rows, "pipe.csv"), "not a plain file");
}

TEST(gzip_that_is_cut_off_damaged_or_unpacks_to_too_much_is_refused)
{
    FM_OWNED(fm_buffer) packed = {0};
    FM_OWNED(fm_buffer) rows = {0};
    write_text("t.csv.gz", "a,b\n1,2\n3,4\n");
    assert_ok(fm_file_read(&packed, "t.csv.gz", SIZE_MAX, &check_error));
    assert_refused(read_bytes(packed.data, packed.size - 4), "t.csv is cut off");
    ((char *)packed.data)[packed.size - 6] ^= 1;
    assert_refused(read_bytes(packed.data, packed.size), "t.csv is damaged");

    /* 64 members of 1 MiB each. */
    assert_ok(fm_buffer_zero(&rows, 1 << 20, &check_error));
    memset(rows.data, 'x', rows.size - 1);
    ((char *)rows.data)[rows.size - 1] = '\n';
    write_bytes("t.csv.gz", fm_buffer_bytes(&rows));
    assert_ok(fm_file_read(&packed, "t.csv.gz", SIZE_MAX, &check_error));
    fm_buffer_clear(&rows);
    append_times(&rows, fm_buffer_bytes(&packed), 64);
    write_bytes("t.csv", fm_buffer_bytes(&rows));

    FM_OWNED(fm_lines) *lines = NULL;
    assert_ok(fm_lines_create(&lines, "t.csv", &check_error));
    assert_refused(fm_lines_seek(lines, 65, &check_error), "unpacks to over 300 times its size");
}

static double number_of(const char *text)
{
    double number = 0;
    assert_ok(fm_decimal_read(&number, &(fm_decimals){0}, text, &check_error));
    return number;
}

TEST(a_number_has_a_decimal_point_or_comma)
{
    assert_near(number_of("1.500"), 1.5, 0);
    assert_near(number_of("-2,5"), -2.5, 0);
    assert_near(number_of("0,125"), 0.125, 0);
    assert_near(number_of("1234,500"), 1234.5, 0);
    assert_near(number_of("+2,5E-01"), 0.25, 0);

    static const char *const wrong[] = {"",      "nan",   "inf",     "0x10",
                                        "1e999", "1.2.3", "1,200.5", "5s"};
    for (size_t i = 0; i < FM_COUNT(wrong); i++)
        assert_refused(fm_decimal_read(&(double){0}, &(fm_decimals){0}, wrong[i], &check_error),
                       "expected a plain number");
}

TEST(a_mark_that_may_group_thousands_is_not_guessed_at)
{
    fm_decimals seen = {0};
    double number;
    assert_refused(fm_decimal_read(&number, &seen, "1,500", &check_error), "write 1.5000 or 1500");
    seen = (fm_decimals){0};
    assert_ok(fm_decimal_read(&number, &seen, "3.600", &check_error));
    assert_refused(fm_decimal_read(&number, &seen, "2,5", &check_error), "point in \"3.600\"");
}

TEST(numbers_are_those_of_strtod_to_one_unit_in_the_last_place)
{
    for (int i = 0; i < 6000; i++) {
        const double value = sin(i) * pow(10, i % 61 - 30);
        const fm_phrase text =
            i % 2 ? fm_phrase_of("%.*f", i % 27, value) : fm_phrase_of("%.*e", i % 23, value);
        const double wanted = strtod(text.text, NULL);
        assert_near(number_of(text.text), wanted,
                    strlen(text.text) < 16 ? 0 : fabs(wanted) * 0x1p-52);
    }
}

TEST(with_a_stated_mark_thousands_may_be_grouped_by_threes)
{
    static const struct {
        const char *text;
        char mark;
        double value;
    } cases[] = {
        {"1,500", '.', 1500},
        {"1,500", ',', 1.5},
        {"-1.234.567,5", ',', -1234567.5},
        {"1\u00a0234,5", ',', 1234.5},
        {"12'345.25", '.', 12345.25},
        {"1,50", '.', NAN},
        {"2.5", ',', NAN},
        {"0,500", '.', NAN},
        {"1234,567", '.', NAN},
        {"1,234,5678", '.', NAN},
        {"1,234.567,890", '.', NAN},
    };
    for (size_t i = 0; i < FM_COUNT(cases); i++) {
        double number;
        const bool parsed =
            fm_decimal_parse(&number, &(fm_decimals){.mark = cases[i].mark}, cases[i].text);
        assert_int_equal(parsed, !isnan(cases[i].value));
        if (parsed)
            assert_near(number, cases[i].value, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(every_line_end_counts_as_one),
        sandboxed(blank_rows_are_skipped_and_still_counted),
        sandboxed(the_first_rows_decide_the_separator),
        sandboxed(quotes_protect_separators_quotes_and_line_ends),
        sandboxed(a_byte_order_mark_names_the_encoding),
        sandboxed(a_broken_file_is_refused_with_its_line),
        sandboxed(a_line_end_or_a_character_may_lie_across_two_chunks),
        sandboxed(what_is_past_a_limit_is_refused),
        sandboxed(gzip_that_is_cut_off_damaged_or_unpacks_to_too_much_is_refused),
        sandboxed(numbers_are_those_of_strtod_to_one_unit_in_the_last_place),
        sandboxed(with_a_stated_mark_thousands_may_be_grouped_by_threes),
        sandboxed(a_number_has_a_decimal_point_or_comma),
        sandboxed(a_mark_that_may_group_thousands_is_not_guessed_at),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
