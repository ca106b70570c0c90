#include "data/csv.h"
#include "data/decimal.h"
#include "tests/support/sandbox.h"

/* Reads t.csv as "LINE:a|b LINE:c|d". */
static fm_status read_rows(fm_buffer *rows)
{
    FM_OWNED(fm_csv) *csv = NULL;
    FM_TRY(fm_csv_create(&csv, "t.csv", 1 << 20, &check_error));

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
    assert_ok(read_rows(&rows));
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
    return read_rows(&rows);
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

TEST(the_first_row_decides_the_separator)
{
    assert_reads_as("a;b\n1,5;2", "1:a|b 2:1,5|2");
    assert_reads_as("a\tb\tc\n\t1 \t", "1:a|b|c 2:|1|");
    assert_reads_as("\"a;b;c\",d\n1,2", "1:a;b;c|d 2:1|2");
    assert_reads_as("sep=;\r\na,b,c;d", "2:a,b,c|d");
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
    assert_refused(read_literal("a,b\n\n1\n"), "line 3: this row has 1 field, and the first has 2");
    assert_refused(read_literal("a,b\n1,5,\n"), "decimal comma");
    assert_refused(read_literal("PK\3\4\0\0"), "t.csv is not plain text");
    assert_refused(read_literal("\xff\xfex\0y"), "starts as UTF-16");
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
    assert_refused(fm_decimal_read(&number, &seen, "1,500", &check_error), "write 1.500 or 1500");
    assert_ok(fm_decimal_read(&number, &seen, "3.600", &check_error));
    assert_refused(fm_decimal_read(&number, &seen, "2,5", &check_error), "point in \"3.600\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(every_line_end_counts_as_one),
        sandboxed(blank_rows_are_skipped_and_still_counted),
        sandboxed(the_first_row_decides_the_separator),
        sandboxed(quotes_protect_separators_quotes_and_line_ends),
        sandboxed(a_byte_order_mark_names_the_encoding),
        sandboxed(a_broken_file_is_refused_with_its_line),
        sandboxed(a_number_has_a_decimal_point_or_comma),
        sandboxed(a_mark_that_may_group_thousands_is_not_guessed_at),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
