/* Data that lies on nodes: describing it, agreeing on it, and numbering labels by the agreement. */
#include "data/partition.h"
#include "data/schema.h"
#include "tests/support/sandbox.h"
#include "tests/support/specimen.h"

#include <string.h>

#define AS_TABLE                                                                                  \
    "{'pixels': false, 'columns': [{'name': 'a', 'categories': []}, {'name': 'b', 'categories': " \
    "[]}]}"

static void assert_json(const json_t *got, const char *wanted)
{
    FM_OWNED(json_t) *parsed = specimen_json(wanted);
    FM_OWNED(fm_buffer) text = {0};
    fm_json_print(&text, got);
    if (!json_equal(got, parsed))
        check_fail(__FILE__, __LINE__, "%s is not %s", fm_buffer_text(&text), wanted);
}

/* A sound description, with the members of `edit` put in. */
static json_t *described(const char *edit)
{
    json_t *object = specimen_json("{'input': '2', 'pixels': true, 'classes': ['2', '10'],"
                                   " 'train_rows': 5, 'test_rows': 0}");
    FM_OWNED(json_t) *changes = specimen_json(edit);
    json_object_update(object, changes);
    return object;
}

static fm_status admit(json_t *agreed, const char *edit, bool widens)
{
    FM_OWNED(json_t) *offered = described(edit);
    return fm_schema_admit(agreed, offered, widens, &check_error);
}

static void assert_turned_away(json_t *offered, bool widens, const char *words)
{
    FM_OWNED(json_t) *owned = offered;
    FM_OWNED(json_t) *agreed = described("{}");
    FM_OWNED(json_t) *before = described("{}");
    assert_refused(fm_schema_admit(agreed, owned, widens, &check_error), words);
    assert_true(json_equal(agreed, before));
    assert_true(strlen(check_error.message) < 200);
    assert_null(strchr(check_error.message, '\33'));
}

/* With classes "0" and on, of `width` digits each. */
static json_t *with_classes(size_t count, int width)
{
    json_t *object = described("{'classes': []}");
    for (size_t i = 0; i < count; i++)
        json_array_append_new(json_object_get(object, "classes"), json_sprintf("%0*zu", width, i));
    return object;
}

TEST(a_node_with_some_of_the_classes_or_none_fits)
{
    FM_OWNED(json_t) *agreed = described("{}");
    assert_ok(admit(agreed, "{'classes': ['10'], 'train_rows': 9}", false));
    assert_ok(admit(agreed, "{'classes': [], 'train_rows': 0}", false));

    FM_OWNED(json_t) *before = described("{}");
    assert_true(json_equal(agreed, before));
}

TEST(a_node_that_does_not_fit_is_told_what_differs)
{
    assert_turned_away(described("{'input': '1x1x2', 'classes': ['3']}"), true,
                       "rows of 1x1x2, but the run takes 2");
    assert_turned_away(described(AS_TABLE), true, "but the run takes 8-bit pixels");
    assert_turned_away(described("{'classes': ['2', 'cat']}"), false, "the class \"cat\"");
    assert_turned_away(with_classes(1, 95), false, "data.classes");
}

TEST(new_classes_are_sorted_as_numbers_until_one_is_not)
{
    FM_OWNED(json_t) *agreed = described("{'input': null, 'classes': [], 'other': 1}");
    assert_ok(admit(agreed, "{'input': '3x2x1', 'pixels': false, 'train_rows': 8}", true));
    assert_ok(admit(agreed, "{'input': '3x2x1', 'pixels': false, 'classes': ['9.5', '-1']}", true));
    assert_json(agreed, "{'input': '3x2x1', 'pixels': false, 'classes': ['-1', '2', '9.5', '10'],"
                        " 'train_rows': 5, 'test_rows': 0, 'other': 1}");

    assert_ok(admit(agreed, "{'input': '3x2x1', 'pixels': false, 'classes': ['nan']}", true));
    assert_json(json_object_get(agreed, "classes"), "['-1', '10', '2', '9.5', 'nan']");
}

TEST(a_run_with_fixed_classes_still_takes_its_shape_from_the_first_node)
{
    FM_OWNED(json_t) *agreed = described("{'input': null}");
    assert_refused(admit(agreed, "{'classes': ['3']}", false), "the class \"3\"");
    assert_true(json_is_null(json_object_get(agreed, "input")));

    assert_ok(admit(agreed, "{'input': '7'}", false));
    assert_string_equal(fm_json_string(agreed, "input"), "7");
}

TEST(a_damaged_description_is_refused)
{
    static const char *const edits[] = {
        "{'input': null}",
        "{'input': '\\u001b[2J'}",
        "{'input': '0'}",
        "{'input': '65536x65536x65536'}",
        "{'pixels': 1}",
        "{'classes': 'ab'}",
        "{'classes': [2]}",
        "{'classes': ['']}",
        "{'classes': ['2', '2']}",
        "{'classes': ['\\u001b']}",
        "{'classes': ['\\u009b']}",
        "{'classes': []}",
        "{'train_rows': -1}",
        "{'train_rows': 1.5}",
        "{'test_rows': 4294967296}",
    };
    for (size_t i = 0; i < FM_COUNT(edits); i++)
        assert_turned_away(described(edits[i]), true, "damaged");

    assert_turned_away(NULL, true, "damaged");
    assert_turned_away(json_array(), true, "damaged");
    assert_turned_away(with_classes(1, 96), true, "1 to 95 bytes");

    json_t *twice = with_classes(1, 95);
    json_t *classes = json_object_get(twice, "classes");
    json_array_append(classes, json_array_get(classes, 0));
    assert_turned_away(twice, true, "listed twice");
}

TEST(there_are_at_most_65536_classes_also_after_merging)
{
    FM_OWNED(json_t) *agreed = described("{}");
    FM_OWNED(json_t) *offered = with_classes(65536, 1);
    assert_ok(fm_schema_admit(agreed, offered, true, &check_error));
    assert_true(json_equal(agreed, offered));

    assert_refused(admit(agreed, "{'classes': ['cat']}", true), "at most 65,536 classes");
    assert_turned_away(with_classes(65537, 1), true, "at most 65,536 classes");
}

/* Rows of 2 pixels with the labels 10, 2 and 10. */
static void write_rows(void)
{
    write_idx("images", (const size_t[]){3, 2}, 2, (const uint8_t *)"aabbcc");
    write_idx("labels", (const size_t[]){3}, 1, (const uint8_t[]){10, 2, 10});
}

static fm_status relabel(fm_data *data, const char *edit)
{
    FM_OWNED(json_t) *schema = described(edit);
    return fm_data_relabel(data, schema, &check_error);
}

TEST(labels_follow_their_names_into_ever_wider_schemas)
{
    write_rows();
    FM_OWNED(fm_data) *data = NULL;
    assert_ok(fm_data_load(&data, &(fm_data_settings){.source = "images", .test = "images"},
                           &check_error));

    assert_ok(relabel(data, "{'classes': ['1', '2', '3', '10']}"));
    assert_memory_equal(data->train.labels, ((const uint32_t[]){3, 1, 3}), 12);
    assert_ok(relabel(data, "{'classes': ['1', '10', '2', '3', 'a']}"));

    assert_refused(relabel(data, "{'classes': ['1', '2', '3', 'a']}"), "the class \"10\"");
    assert_refused(relabel(data, "{'input': '3'}"), "rows of 2, but the run takes 3");
    assert_refused(relabel(data, AS_TABLE), "holds 8-bit pixels");
    assert_refused(relabel(data, "{'classes': ['2', '10', '2']}"), "damaged");

    assert_memory_equal(data->train.labels, ((const uint32_t[]){1, 2, 1}), 12);
    assert_memory_equal(data->test.labels, ((const uint32_t[]){1, 2, 1}), 12);
    assert_int_equal(data->classes, 5);
    assert_string_equal(data->class_names[4].text, "a");
}

static fm_status load(fm_data **out, const char *section)
{
    FM_OWNED(fm_arena) arena = {0};
    fm_data_settings settings = {0};
    FM_TRY(specimen_options(&settings, fm_data_options, &arena, section));
    return fm_data_load(out, &settings, &check_error);
}

static void assert_loads_as(const char *section, const char *edit)
{
    FM_OWNED(fm_data) *data = NULL;
    assert_ok(load(&data, section));
    FM_OWNED(json_t) *got = fm_schema_write(data);
    FM_OWNED(json_t) *wanted = described(edit);
    assert_true(json_equal(got, wanted));
}

TEST(data_on_nodes_has_only_what_the_experiment_gives)
{
    write_rows();
    assert_loads_as("{'source': 'nodes'}", "{'input': null, 'classes': [], 'train_rows': 0}");
    assert_loads_as("{'source': 'nodes', 'classes': [10, '2']}",
                    "{'input': null, 'train_rows': 0}");
    assert_loads_as("{'source': 'nodes', 'test': 'images'}", "{'train_rows': 0, 'test_rows': 3}");

    FM_OWNED(fm_data) *data = NULL;
    FM_OWNED(fm_partition) *partition = NULL;
    assert_ok(load(&data, "{'source': 'nodes'}"));
    assert_refused(fm_partition_create(&partition, data, &(fm_data_settings){.source = "nodes"}, 2,
                                       1, &check_error),
                   "only deployed nodes have the rows");

    assert_ok(relabel(data, "{}"));
    assert_string_equal(fm_shape_text(fm_schema_of(data).input).text, "2");
}

TEST(listed_classes_are_the_classes)
{
    write_rows();
    assert_loads_as("{'source': 'images', 'classes': [10, -3, 2.0]}",
                    "{'classes': ['-3', '2', '10'], 'train_rows': 3}");

    FM_OWNED(fm_data) *data = NULL;
    assert_refused(load(&data, "{'source': 'images', 'classes': [10, 3], 'limit': 1}"),
                   "labels: row 2 has the label \"2\", which is not in data.classes");
    assert_refused(load(&data, "{'source': 'images', 'classes': [2]}"),
                   "classes: expected a list of two");
    assert_refused(load(&data, "{'source': 'images', 'classes': [2, '2']}"), "listed twice");
    assert_refused(load(&data, "{'source': 'images', 'classes': [2, 0.5]}"),
                   "whole number or a text");
}

TEST(a_node_reads_all_of_its_own_file_and_nothing_that_the_settings_name)
{
    FM_OWNED(fm_arena) arena = {0};
    fm_data_settings settings = {0};
    assert_ok(
        specimen_options(&settings, fm_data_options, &arena,
                         "{'source': 'gone', 'test': 'gone', 'limit': 1, 'classes': [0, 1]}"));
    write_rows();
    write_idx("labels", (const size_t[]){3}, 1, (const uint8_t[]){5, 5, 5});

    FM_OWNED(fm_data) *data = NULL;
    assert_ok(fm_data_probe("images", &check_error));
    assert_ok(fm_data_load_own(&data, "images", &settings, NULL, &check_error));
    assert_int_equal(data->train.rows, 3);
    assert_int_equal(data->classes, 1);

    FM_OWNED(fm_partition) *whole = NULL;
    settings.holdout = 0.5;
    assert_ok(fm_partition_create_whole(&whole, data, &settings, 1, &check_error));
    assert_int_equal(fm_partition_size(whole, 1000000000).train, 2);
    assert_int_equal(fm_partition_size(whole, 1).holdout, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(a_node_with_some_of_the_classes_or_none_fits),
        sandboxed(a_node_that_does_not_fit_is_told_what_differs),
        sandboxed(new_classes_are_sorted_as_numbers_until_one_is_not),
        sandboxed(a_run_with_fixed_classes_still_takes_its_shape_from_the_first_node),
        sandboxed(a_damaged_description_is_refused),
        sandboxed(there_are_at_most_65536_classes_also_after_merging),
        sandboxed(labels_follow_their_names_into_ever_wider_schemas),
        sandboxed(data_on_nodes_has_only_what_the_experiment_gives),
        sandboxed(listed_classes_are_the_classes),
        sandboxed(a_node_reads_all_of_its_own_file_and_nothing_that_the_settings_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
