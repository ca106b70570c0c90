/* From CSV and LibSVM files to tables. */
#include "base/bits.h"
#include "data/data.h"
#include "tests/support/sandbox.h"
#include "tests/support/specimen.h"

/* A file, more keys of `data`, and what the table is or what the refusal says. */
typedef const char *const trial[3];

static const char PEOPLE[] = "age,city>ill 30.5,Zürich>no -,Lyon>yes -2,->no";

static void print_cell(fm_buffer *out, const fm_table_column *column, float value)
{
    if (isnan(value))
        fm_buffer_print(out, "-");
    else if (column->categories)
        fm_buffer_print(out, "%s", fm_classes_names(column->categories)[(size_t)value].text);
    else
        fm_buffer_print(out, "%.7g", value);
}

/* As "COLUMN,COLUMN>LABEL", and then each row in the same way, with "-" for what is missing. */
static void print_table(fm_buffer *out, const fm_data *data, const fm_dataset *rows)
{
    const size_t count = data->columns.count;
    for (size_t i = 0; i < count; i++)
        fm_buffer_print(out, "%s%s", i ? "," : "", fm_columns_at(&data->columns, i)->name.text);
    fm_buffer_print(out, ">%s", data->columns.label.text);

    for (size_t row = 0; row < rows->rows; row++) {
        for (size_t i = 0; i < count; i++) {
            fm_buffer_print(out, i ? "," : " ");
            print_cell(out, fm_columns_at(&data->columns, i),
                       ((float *)rows->values)[row * count + i]);
        }
        if (data->regression)
            fm_buffer_print(out, ">%g", fm_float_from_bits(rows->labels[row]));
        else
            fm_buffer_print(out, ">%s", data->class_names[rows->labels[row]].text);
    }
}

/* Prints the test rows if there are any, and else the training rows. */
static fm_status load(fm_buffer *out, const char *source, const char *keys)
{
    FM_OWNED(fm_buffer) text = {0};
    FM_OWNED(fm_arena) arena = {0};
    fm_data_settings settings = {0};
    fm_buffer_print(&text, "{'source': '%s', 'test_share': 0%s%s}", source, *keys ? "," : "", keys);
    assert_ok(specimen_options(&settings, fm_data_options, &arena, text.data));

    FM_OWNED(fm_data) *data = NULL;
    FM_TRY(fm_data_load(&data, &settings, &check_error));
    print_table(out, data, data->test.rows > 0 ? &data->test : &data->train);
    return FM_OK;
}

/* Each trial's file is written to `path`, which is the source or else named by the keys. */
static void run_trials(const char *source, const char *path, trial *trials, size_t count,
                       fm_status wanted)
{
    for (size_t i = 0; i < count; i++) {
        FM_OWNED(fm_buffer) table = {0};
        write_text(path, trials[i][0]);
        const fm_status status = load(&table, source, trials[i][1]);
        const char *got = status == FM_OK ? fm_buffer_text(&table) : check_error.message;
        if (status != wanted ||
            (status == FM_OK ? strcmp(got, trials[i][2]) != 0 : !strstr(got, trials[i][2])))
            check_fail(__FILE__, __LINE__, "trial %zu gave %s\nand not %s", i + 1, got,
                       trials[i][2]);
    }
}

#define assert_read(path, trials) run_trials(path, path, trials, FM_COUNT(trials), FM_OK)
#define assert_not_read(path, trials) run_trials(path, path, trials, FM_COUNT(trials), FM_INVALID)

TEST(a_table_is_the_same_however_it_was_saved)
{
    static trial trials[] = {
        {"age,city,ill\n30.5,Zürich,no\n,Lyon,yes\n-2,,no\n", "", PEOPLE},
        {"\xef\xbb\xbf\"age\";city;ill\r\n30,5;Zürich;no\r\n\r\nNA;Lyon;yes\r\n-2;n/a;no\r\n;;", "",
         PEOPLE},
        {"age\tcity\till\t\n3.05E+01\t Zu\u0308rich \tno\t\nnan\tLyon\u00a0\tyes\t\n-2.0\t?\tno\t",
         "", PEOPLE},
        {"Ward 3, May;;\n;;\nage;city;ill\n30,5;Zürich;no\n;Lyon;yes\n-2;;no", "", PEOPLE},
        {"# Exported: today\nSource,ward 3\nage,city,ill\n30.5,Zürich,no\n,Lyon,yes\n-2,,no", "",
         PEOPLE},
        {"\"a,b,c\nd,e,f\nage,city,ill\n30.5,Zürich,no\n,Lyon,yes\n-2,,no", "'csv':{'skip':2}",
         PEOPLE},
        {",age,city,ill\n7,30.5,Zürich,no\n3,,Lyon,yes\n5,-2,,no", "", PEOPLE},
        {"# age city ill\n30.5 Zürich no\n NA  Lyon yes\n-2 NA no", "'csv':{'separator':'space'}",
         PEOPLE},
        {"age,city,ill\n30.5,Z\xfcrich,no\n,Lyon,yes\n-2,,no", "'csv':{'encoding':'windows-1252'}",
         PEOPLE},
        {"age,city,ill\n30.5,Zürich,no\n,Lyon,yes\n-2,,no", "'csv':{'encoding':'windows-1252'}",
         PEOPLE},
        {"age,city,ill\n30.5,Zürich,no\n-999.0,Lyon,yes\n-2,NONE,no", "'missing':[-999,'none']",
         PEOPLE},
        {"ill,id,age,Note,city\nno,1,30.5,\"a\nb\",Zürich\nyes,2,,\xff,Lyon\nno,3,-2,,",
         "'label':'ILL','ignore':[2,'note']", PEOPLE},
    };
    assert_read("t.csv", trials);
    assert_read("t.TSV.gz", trials);
}

TEST(the_header_the_label_and_the_kinds_are_found)
{
    static trial trials[] = {
        {"5.1,a,x\n4.9,b,y", "", "1,2>3 5.1,a>x 4.9,b>y"},
        {"Iris\n5.1,x,\n4.9,y,", "", "1>2 5.1>x 4.9>y"},
        {"x,5\ny,7", "'label':1", "2>1 5>x 7>y"},
        {"a,x\nb,y\na,x", "", "1>2 a>x b>y a>x"},
        {"cap,kind\na,x\nb,y", "", "cap>kind a>x b>y"},
        {"0,1,label\n5,6,x\n7,8,y", "'csv':{'header':true}", "0,1>label 5,6>x 7,8>y"},
        {"0,1,2\n5,6,0", "'csv':{'header':false}", "1,2>3 0,1>2 5,6>0"},
        {"class,Target,a\n1,0,5\n2,1,6", "", "class,a>Target 1,5>0 2,6>1"},
        {"x,y,kind\n1,0,a\n2,1,b", "", "x,y>kind 1,0>a 2,1>b"},
        {"a,\"b\n(kg)\",y\n1,2,+1\n3,4,-1.0", "", "a,b (kg)>y 1,2>1 3,4>-1"},
        {"zip,y\n01234,TRUE\n7.0,false\n7,True", "'categorical':['zip']",
         "zip>y 01234>true 7>false 7>true"},
        {"age,y\n10-19,a\n65+,A\n5,1.5", "'categorical':['y']", "age>y 10-19>a 65+>A 5>1.5"},
        {"a;y\n1,500;2,5\n2;-1", "'task':'regress'", "a>y 1.5>2.5 2>-1"},
        {"a;y\n1.500;x\n2.000,5;z", "'csv':{'decimal':'comma'}", "a>y 1500>x 2000.5>z"},
        {"a,y\n1.500,x\n2.250,z", "", "a>y 1.5>x 2.25>z"},
        {"a,y\n1,NA\n2,EU", "'missing':[]", "a>y 1>NA 2>EU"},
        {"a,y\n1,x\nbroken,z\n2,z", "'limit':1", "a>y 1>x"},
    };
    assert_read("t.csv", trials);
}

TEST(what_is_ambiguous_is_refused_with_the_key_that_settles_it)
{
    static trial trials[] = {
        {"a;y\n2;x\n1,500;z", "",
         "t.csv, from line 3: the comma in \"1,500\" may mark decimals or thousands; set "
         "data.csv.decimal"},
        {"a;y\n1.500;x\n750;z", "", "the point in \"1.500\" may mark"},
        {"a,b,y\n\"1,500\",2.5,x\n\"2,5\",1,z", "", "\"2.5\" has a decimal point, so the comma in"},
        {"a,y\n\"1,234.5\",x\n2,z", "",
         "line 2, column \"a\": \"1,234.5\" is not a plain number; to read it as one, set "
         "data.csv.decimal to \"point\""},
        {"0,1,2\n5,6,0\n7,8,1", "",
         "line 1: this row may be a header or data; set data.csv.header"},
        {"land,2023,2024\nx,1,2\nz,3,4", "", "may be a header or data"},
        {"oops,2.5,x\n1,3,z\n2,4,z", "", "may be a header or data"},
        {"a,y\n1,Z\xfcrich\n2,x", "",
         "line 2, column \"y\": the text is not UTF-8; set data.csv.encoding"},
        {"a,y\n1,x\nabout 2,z\n3,z", "",
         "line 3, column \"a\": \"about 2\" is not a plain number; correct it, or list it in "
         "data.missing"},
        {"a,y\n70 kg,x\n81 kg,z", "", "\"70 kg\" is not a plain number"},
        {"a,y\n$5,x\n12%,z", "", "\"$5\" is not a plain number"},
        {"a,y\nMale,0\nmale,1", "", "line 3, column \"a\": \"male\" is nearly \"Male\""},
        {"a,y\n1,0\n2,2.5", "",
         "line 3, column \"y\": the label 2.5 is not a whole number; set data.task"},
        {"a,y\n1,NA\n2,EU", "", "the label is \"NA\", which counts as missing"},
    };
    assert_not_read("t.csv", trials);
}

TEST(what_is_broken_is_refused_with_its_line_and_cause)
{
    static trial trials[] = {
        {"", "", "t.csv is empty"},
        {"a,y\n", "", "t.csv has no rows"},
        {"y\nx\nz", "", "no column to learn from"},
        {"a,y\n1,x\n2,x", "", "the column \"y\" has one value in all rows"},
        {"a,y\n1,5,x\n2,5,z\n3,5,z", "", "line 2: this row has 3 fields, and line 1 has 2"},
        {"1,x\n1,2,z\n3,4,x", "", "line 2: this row has 3 fields"},
        {"a,y\n1,x\n2,", "", "line 3, column \"y\": the label is empty"},
        {"a,y\n1,x\n2,z", "'task':'regress'",
         "\"x\" is not a plain number; data.task is \"regress\""},
        {"a,y\n1e39,x\n2,z", "", "too large for a 32-bit float"},
        {"a,y\n1,x\n2,z\ninf,z", "", "\"inf\" is not a plain number"},
        {"a,y\n1,x\n2,z\na,y", "", "line 4: this row repeats the header"},
        {"a,y\nx,1\nz,2\nTotal,3", "", "line 4: the last row seems to be a total"},
        {"a,a,y\n1,2,x", "", "columns 1 and 2 are both called \"a\""},
        {"a,,y\n1,2,x", "", "column 2 has values and no name"},
        {"a,y\n1,x", "'label':'why'",
         "line 1: data.label: there is no column \"why\"; the header has \"a\", \"y\""},
        {"1,5\n2,7", "'ignore':[3]", "data.ignore: there is no column \"3\""},
        {"a,y\n1,x", "'label':'y','ignore':['y']", "cannot be both ignored and the label"},
        {"a,y\n1,x\n2,w", "'classes':['x','z']",
         "line 3, column \"y\": the label \"w\" is not in data.classes"},
        {"a,y\n1,\x1b[31mx", "", "without control characters"},
    };
    assert_not_read("t.csv", trials);
}

/* In each row: `before`, its number modulo `period`, `between`, that modulo 2, and `after`. */
typedef struct pattern {
    const char *before;
    const char *between;
    const char *after;
} pattern;

static fm_status load_long(fm_buffer *out, const char *header, pattern row, size_t rows,
                           size_t period, const char *last)
{
    FM_OWNED(fm_buffer) text = {0};
    fm_buffer_print(&text, "%s\n", header);
    for (size_t i = 0; i < rows; i++)
        fm_buffer_print(&text, "%s%zu%s%zu%s\n", row.before, i % period, row.between, i % 2,
                        row.after);
    fm_buffer_print(&text, "%s", last);
    write_text("t.csv", text.data);
    return load(out, "t.csv", "");
}

TEST(rows_past_the_sample_are_held_to_what_it_showed)
{
    FM_OWNED(fm_buffer) table = {0};
    assert_ok(load_long(&table, "a,b,y", (pattern){"", ",,", ""}, 30000, 30000, "5,late,1"));
    assert_contains(table.data, "a,b>y 0,->0 1,->1 ");
    assert_contains(table.data, " 29999,->1 5,late>1");

    assert_refused(load_long(&table, "a,y", (pattern){"", ",", ""}, 2000, 9, "x,1"),
                   "line 2002, column \"a\"");
    assert_refused(load_long(&table, "a,y,", (pattern){"", ",", ","}, 2000, 9, "1,1,0"),
                   "line 2002, column \"3\": it has no name");
}

TEST(identifiers_are_not_taken_for_categories_or_classes)
{
    FM_OWNED(fm_buffer) table = {0};
    assert_ok(load_long(&table, "id,y", (pattern){"p", ",", ""}, 3000, 1000, ""));
    assert_refused(load_long(&table, "id,y", (pattern){"p", ",", ""}, 3000, 1001, ""),
                   "line 1002, column \"id\": it has more than the limit of 1,000 categories");
    assert_refused(load_long(&table, "id,y", (pattern){"p", ",", ""}, 40, 40, ""),
                   "\"id\" has 40 different texts in 40 rows");
    assert_refused(load_long(&table, "y,a", (pattern){"", ",", ""}, 90, 40, ""),
                   "\"y\" has 40 different values in 90 rows; set data.task");
}

TEST(a_header_of_numbers_and_a_common_word_for_missing_are_not_misread)
{
    FM_OWNED(fm_buffer) table = {0};
    assert_refused(load_long(&table, "400.5,kind", (pattern){"", ",k", ""}, 30, 9, ""),
                   "line 1: this row may be a header or data");
    assert_refused(load_long(&table, "a,y", (pattern){"-,0\n-,1\n", ",", ""}, 30, 10, ""),
                   "10 different numbers, and also \"-\"; list that in data.missing");
}

TEST(a_second_file_is_matched_to_the_first_by_name)
{
    static const char TEST[] = "'test':'u.csv'";
    static trial read[] = {
        {"ILL;City;extra;age\nyes;Rome;x;1,5", TEST, "age,city>ill 1.5,Rome>yes"},
        {"age,city,ill\n1,75,no", TEST, "age,city>ill 1,75>no"},
        {"age,city,smoker,ill\n1,Rome,yes,no", "'test':'u.csv','label':3",
         "age,city>ill 1,Rome>no"},
        {"age,city,ill\n1,038.0,no\n2,38.0,no", TEST, "age,city>ill 1,038.0>no 2,38>no"},
    };
    static trial refused[] = {
        {"age,ill\n1,no", TEST, "u.csv, line 1: there is no column \"city\""},
        {"age,city,sick\n1,Lyon,no", TEST, "there is no column \"ill\""},
        {"age,city,ill\nold,Lyon,no", TEST, "\"old\" is not a plain number"},
        {"age,city,ill\n1,LYON,no", TEST, "\"LYON\" is nearly \"Lyon\""},
        {"7,Lyon,no", TEST, "set data.csv.header to false"},
    };
    write_text("t.csv", "age,city,ill\n1,Lyon,no\n2,Bern,yes");
    run_trials("t.csv", "u.csv", read, FM_COUNT(read), FM_OK);
    run_trials("t.csv", "u.csv", refused, FM_COUNT(refused), FM_INVALID);

    static trial shifted[] = {{"9,1,5,1", TEST, "column 4 is one too many"}};
    write_text("t.csv", "1,5,0\n2,7,1");
    run_trials("t.csv", "u.csv", shifted, FM_COUNT(shifted), FM_INVALID);
}

TEST(libsvm_is_known_by_its_lines_and_leaves_out_zeros)
{
    static trial trials[] = {
        {"# note\n+1 1:0.5 3:-2 # doc 7\r\n\n-1\t2:1e2\n1.0", "",
         "1,2,3> 0.5,0,-2>1 0,100,0>-1 0,0,0>1"},
        {"0 0:1\n1 1:2.5 2:nan", "", "0,1,2> 1,0,0>0 0,2.5,->1"},
        {"2.5 qid:7 1:1\n0 qid:8 1:2", "'task':'regress','highest_index':2", "1,2> 1,0>2.5 2,0>0"},
        {"2 qid:7 1:1\n0 qid:8 1:2\n1 qid:7 1:3",
         "'partition':{'kind':'column','name':'qid','test':7}", "1> 1>2 3>1"},
        {"0 1:1\n1 2:1", "'limit':1", "1,2> 1,0>0"},
        {"0 1:-999.0 2:-9.99e2\n1 1:-999", "'missing':[-999]", "1,2> -,->0 -,0>1"},
        {"1 1:0 2:5\n2 2:6", "'missing':[0]", "1,2> -,5>1 -,6>2"},
    };
    assert_read("a1a.t", trials);
    assert_read("train.txt.gz", trials);

    static trial misnamed[] = {{"0 1:1 2:3\n1 2:1", "", "1,2> 1,3>0 0,1>1"}};
    assert_read("t.csv", misnamed);

    static trial wider[] = {{"1 2:4 9:1", "'test':'u.svm'", "1,2> 0,4>1"}};
    write_text("t.svm", "0 1:1\n1 2:1");
    run_trials("t.svm", "u.svm", wider, FM_COUNT(wider), FM_OK);
}

TEST(broken_libsvm_is_refused_with_its_line)
{
    static trial trials[] = {
        {"0 1:1\n1 2:1 2:3", "", "t.svm, line 2: index 2 follows 2"},
        {"0 1:1\n1 2:", "", "line 2: expected INDEX:VALUE"},
        {"0 1:1,5", "", "line 1: \"1,5\" is not a number"},
        {"0,3 1:1", "", "the labels 0,3, and can have only one"},
        {"0 1:1\n1:1", "", "line 2: the row has no label"},
        {"0 65537:1", "", "the limit is 65,536 columns"},
        {"0 99999999999999999999999:1", "", "the limit is 65,536 columns"},
        {"0 3:1", "'highest_index':2", "set data.highest_index"},
        {"0 1:1", "'ignore':[1]", "are for CSV files"},
        {"0 1:1", "'partition':{'kind':'column','name':'qid'}", "line 1: the row has no qid"},
    };
    assert_not_read("t.svm", trials);

    static trial from_zero[] = {{"1 0:4", "'test':'u.svm'", "u.svm: its indices count from 0"}};
    write_text("t.svm", "0 1:1\n1 2:1");
    run_trials("t.svm", "u.svm", from_zero, FM_COUNT(from_zero), FM_INVALID);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(a_table_is_the_same_however_it_was_saved),
        sandboxed(the_header_the_label_and_the_kinds_are_found),
        sandboxed(what_is_ambiguous_is_refused_with_the_key_that_settles_it),
        sandboxed(what_is_broken_is_refused_with_its_line_and_cause),
        sandboxed(rows_past_the_sample_are_held_to_what_it_showed),
        sandboxed(identifiers_are_not_taken_for_categories_or_classes),
        sandboxed(a_header_of_numbers_and_a_common_word_for_missing_are_not_misread),
        sandboxed(a_second_file_is_matched_to_the_first_by_name),
        sandboxed(libsvm_is_known_by_its_lines_and_leaves_out_zeros),
        sandboxed(broken_libsvm_is_refused_with_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
