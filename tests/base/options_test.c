#include "base/options.h"
#include "tests/support/specimen.h"

typedef struct size {
    size_t width;
    size_t height;
} size;

typedef struct drawing {
    bool framed;
    size_t copies;
    double opacity;
    const char *title;
    const char *file;
    unsigned colour;
    size paper;
    fm_list margins;
    fm_part figure;
} drawing;

static const fm_option size_options[] = {
    {FM_OPTION(size, width, count), .fallback = "3", .min = 1, .max = 1000},
    {FM_OPTION(size, height, count), .fallback = "4", .min = 1, .max = 1000},
    {0},
};

static fm_status check_box(const void *settings, fm_error *error)
{
    const size *box = settings;
    return box->width != box->height ? FM_OK : FM_REFUSE(error, "that is a square");
}

static const fm_kind box = {"box", "", size_options, sizeof(size), .check = check_box};
static const fm_kind dot = {.name = "dot"};
static const fm_family figures = {"figure", .kinds = (const fm_kind *const[]){&box, &dot, NULL}};
static const fm_option margin = {.type = &fm_type_real, .min = -1, .max = 1};

static const fm_option options[] = {
    {FM_OPTION(drawing, framed, flag), .fallback = "true"},
    {FM_OPTION(drawing, copies, count), .min = 1, .max = 5000},
    {FM_OPTION(drawing, opacity, real), .fallback = "0.5", .min = 0, .max = 1, .above_min = true,
     .below_max = true},
    {FM_OPTION(drawing, title, text)},
    {FM_OPTION(drawing, file, path)},
    {FM_OPTION(drawing, colour, choice), .choices = (const char *const[]){"red", "green", NULL}},
    {FM_OPTION(drawing, paper, group), .members = size_options},
    {FM_OPTION(drawing, margins, list), .fallback = "[]", .item = &margin,
     .item_size = sizeof(double)},
    {FM_OPTION(drawing, figure, part), .fallback = "{\"kind\": \"box\", \"width\": 9}",
     FM_FAMILY(figures)},
    {0},
};

static void assert_written(const drawing *d, const char *text)
{
    FM_OWNED(json_t) *written = fm_options_write(options, d);
    FM_OWNED(json_t) *wanted = specimen_json(text);
    assert_true(json_equal(written, wanted));
}

TEST(defaults_fill_in_and_null_means_the_default)
{
    FM_OWNED(fm_arena) arena = {0};
    drawing d = {0};
    assert_ok(specimen_options(&d, options, &arena, "{'opacity': null, 'copies': null}"));
    assert_written(&d, "{'framed': true, 'copies': null, 'opacity': 0.5, 'title': null,"
                       " 'file': null, 'colour': null, 'paper': {'width': 3, 'height': 4},"
                       " 'margins': [], 'figure': {'kind': 'box', 'width': 9, 'height': 4}}");
}

TEST(every_type_lands_in_its_field_and_writes_back_as_it_was_read)
{
    const char *text = "{'framed': false, 'copies': 5000, 'opacity': 0.1, 'title': 'Sea',"
                       " 'file': 'a.png', 'colour': 'green', 'paper': {'width': 1, 'height': 2},"
                       " 'margins': [-1.0, 0.0, 1.0], 'figure': {'kind': 'dot'}}";
    FM_OWNED(fm_arena) arena = {0};
    drawing d = {0};
    assert_ok(specimen_options(&d, options, &arena, text));

    assert_false(d.framed);
    assert_int_equal(d.copies, 5000);
    assert_near(d.opacity, 0.1, 0);
    assert_string_equal(d.title, "Sea");
    assert_int_equal(d.colour, 2);
    assert_int_equal(d.paper.height, 2);
    assert_memory_equal(d.margins.items, ((const double[]){-1, 0, 1}), 3 * sizeof(double));
    assert_ptr_equal(d.figure.kind, &dot);
    assert_written(&d, text);
}

static void assert_text_refused(const char *text, const char *words)
{
    FM_OWNED(fm_arena) arena = {0};
    assert_refused(specimen_options(&(drawing){0}, options, &arena, text), words);
}

TEST(every_type_refuses_with_the_path_and_what_is_allowed)
{
    static const char *const cases[][2] = {
        {"[]", "expected a JSON object"},
        {"{'framed': 1}", "framed: expected true or false, not 1"},
        {"{'copies': 0}", "copies: expected a whole number from 1 to 5,000, not 0"},
        {"{'copies': 5001}", "not 5001"},
        {"{'copies': 1.5}", "not 1.5"},
        {"{'copies': '2'}", "not \"2\""},
        {"{'opacity': 0}", "opacity: expected a number above 0 and below 1, not 0"},
        {"{'opacity': 1}", "not 1"},
        {"{'title': ''}", "title: expected a text"},
        {"{'file': 3}", "file: expected a path, not 3"},
        {"{'colour': 1}", "colour: expected \"red\" or \"green\", not 1"},
        {"{'paper': 4}", "paper: expected an object with the keys width, height, not 4"},
        {"{'paper': {'height': -1}}", "paper.height: expected a whole number"},
        {"{'margins': 0}", "margins: expected a list, each item a number from -1 to 1, not 0"},
        {"{'margins': [0, null]}", "margins.1: expected a number from -1 to 1, not null"},
        {"{'figure': {'kind': 2}}", "figure: expected a kind of figure (box, dot)"},
        {"{'figure': {'height': 9}}", "figure: that is a square"},
    };
    for (size_t i = 0; i < FM_COUNT(cases); i++)
        assert_text_refused(cases[i][0], cases[i][1]);
}

TEST(an_unknown_name_gets_its_path_and_the_nearest_known_one)
{
    assert_text_refused("{'paper': {'hieght': 1}}",
                        "paper.hieght: unknown key \"hieght\"; did you mean \"height\"?");
    assert_text_refused("{'colour': 'gren'}",
                        "colour: unknown choice \"gren\"; did you mean \"green\"?");
    assert_text_refused("{'figure': 'dott'}",
                        "figure: unknown figure \"dott\"; did you mean \"dot\"?");
    assert_text_refused("{'figure': {'kind': 'dot', 'width': 1}}",
                        "figure.width: unknown key \"width\"; it is an option of box");
}

TEST(a_misplaced_key_gets_each_of_its_places_though_one_ends_as_another_does)
{
    static const fm_option places[] = {
        {"wallpaper", .type = &fm_type_group, .members = size_options},
        {"paper", .type = &fm_type_group, .members = size_options},
        {0},
    };
    FM_OWNED(fm_arena) arena = {0};
    size ignored;
    assert_refused(specimen_options(&ignored, places, &arena, "{'width': 1}"),
                   "did you mean wallpaper.width or paper.width?");
}

TEST(a_missing_group_names_its_required_key)
{
    static const fm_option inner[] = {
        {FM_OPTION(size, height, count), .required = true, .help = "how tall"}, {0}};
    static const fm_option outer[] = {
        {FM_OPTION(drawing, paper, group), .required = true, .members = inner}, {0}};

    FM_OWNED(fm_arena) arena = {0};
    assert_refused(specimen_options(&(drawing){0}, outer, &arena, "{}"),
                   "paper.height: this key is required: how tall");
}

static void apply(drawing *d, fm_arena *arena, const char *text)
{
    FM_OWNED(json_t) *object = specimen_json(text);
    fm_reading reading = {.arena = arena, .folder = "/home", .error = &check_error};
    assert_ok(fm_options_apply(d, options, object, &reading));
}

TEST(a_part_is_edited_without_a_kind_and_replaced_with_one)
{
    FM_OWNED(fm_arena) arena = {0};
    drawing common = {0};
    assert_ok(specimen_options(&common, options, &arena, "{}"));

    drawing copy = common;
    apply(&copy, &arena, "{'figure': {'height': 7}}");
    assert_memory_equal(copy.figure.settings, (&(size){9, 7}), sizeof(size));
    assert_memory_equal(common.figure.settings, (&(size){9, 4}), sizeof(size));

    apply(&copy, &arena, "{'figure': 'box'}");
    assert_memory_equal(copy.figure.settings, (&(size){3, 4}), sizeof(size));
}

TEST(only_a_relative_path_starts_at_the_folder)
{
    FM_OWNED(fm_arena) arena = {0};
    drawing d = {0};
    apply(&d, &arena, "{'file': 'a.png'}");
    assert_string_equal(d.file, "/home/a.png");
    apply(&d, &arena, "{'file': '/a.png'}");
    assert_string_equal(d.file, "/a.png");
}

TEST(nesting_is_bounded)
{
    static const fm_option tree[] = {
        {.name = "t", .type = &fm_type_list, .item = tree, .item_size = sizeof(fm_list)}, {0}};

    FM_OWNED(fm_arena) arena = {0};
    FM_OWNED(fm_buffer) text = {0};
    fm_buffer_print(&text, "{'t': ");
    for (size_t i = 0; i < 200; i++)
        fm_buffer_print(&text, i < 100 ? "[" : "]");
    fm_buffer_print(&text, "}");
    assert_refused(specimen_options(&(fm_list){0}, tree, &arena, fm_buffer_text(&text)),
                   "values nest more than 32 deep");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_fill_in_and_null_means_the_default),
        cmocka_unit_test(every_type_lands_in_its_field_and_writes_back_as_it_was_read),
        cmocka_unit_test(every_type_refuses_with_the_path_and_what_is_allowed),
        cmocka_unit_test(an_unknown_name_gets_its_path_and_the_nearest_known_one),
        cmocka_unit_test(a_misplaced_key_gets_each_of_its_places_though_one_ends_as_another_does),
        cmocka_unit_test(a_missing_group_names_its_required_key),
        cmocka_unit_test(a_part_is_edited_without_a_kind_and_replaced_with_one),
        cmocka_unit_test(only_a_relative_path_starts_at_the_folder),
        cmocka_unit_test(nesting_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
