/* The fixtures come from Pillow: tests/fixtures/make_pictures.py says what is in them. */
#include "base/file.h"
#include "base/random.h"
#include "data/data.h"
#include "tests/support/program.h"
#include "tests/support/sandbox.h"

#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define FIXTURE(name) FM_TEST_SOURCE "/tests/fixtures/pictures/" name

static const fm_image_settings AS_IT_IS = {0};

static void put_chunk(fm_buffer *file, const char *kind, fm_bytes body)
{
    fm_put_u32(file, __builtin_bswap32((uint32_t)body.size));
    const size_t start = file->size;
    fm_buffer_append(file, kind, 4);
    fm_buffer_append(file, body.data, body.size);
    const size_t sum = crc32_z(0, (uint8_t *)file->data + start, file->size - start);
    fm_put_u32(file, __builtin_bswap32((uint32_t)sum));
}

static void make_folders_above(const char *path)
{
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
        mkdir(fm_phrase_of("%.*s", (int)(slash - path), path).text, 0777);
}

/* A grey PNG that claims that size, whatever its `lines` are. Each line starts with a zero. */
static void write_png(const char *path, uint32_t width, uint32_t height, fm_bytes lines)
{
    FM_OWNED(fm_buffer) packed = {0};
    assert_ok(fm_buffer_resize(&packed, compressBound(lines.size), &check_error));
    require(compress(packed.data, &packed.size, lines.data, lines.size) == Z_OK);

    const uint32_t header[] = {__builtin_bswap32(width), __builtin_bswap32(height), 8, 0};
    FM_OWNED(fm_buffer) file = {0};
    fm_buffer_print(&file, "\x89PNG\r\n\x1a\n");
    put_chunk(&file, "IHDR", (fm_bytes){header, 13});
    put_chunk(&file, "IDAT", fm_buffer_bytes(&packed));
    put_chunk(&file, "IEND", (fm_bytes){"", 0});

    make_folders_above(path);
    write_bytes(path, fm_buffer_bytes(&file));
}

/* A picture of one pixel. */
static void write_dot(const char *path, uint8_t shade)
{
    write_png(path, 1, 1, (fm_bytes){(const uint8_t[]){0, shade}, 2});
}

static void copy(const char *from, const char *to)
{
    FM_OWNED(fm_buffer) file = {0};
    assert_ok(fm_file_read(&file, from, SIZE_MAX, &check_error));
    make_folders_above(to);
    write_bytes(to, fm_buffer_bytes(&file));
}

static fm_status view(fm_data **data, const char *path, fm_image_settings images)
{
    return fm_data_load_test(data, &(fm_data_settings){path, .images = images}, NULL, NULL,
                             &check_error);
}

static fm_status try_view(const char *path)
{
    FM_OWNED(fm_data) *data = NULL;
    return view(&data, path, AS_IT_IS);
}

static fm_status try_load(fm_data_settings settings)
{
    FM_OWNED(fm_data) *data = NULL;
    return fm_data_load(&data, &settings, &check_error);
}

static void assert_pixels(const char *path, const char *shape, const uint8_t *pixels)
{
    FM_OWNED(fm_data) *data = NULL;
    assert_ok(view(&data, path, AS_IT_IS));
    assert_string_equal(fm_shape_text(data->test.shape).text, shape);
    assert_memory_equal(data->test.values, pixels, fm_shape_size(data->test.shape));
}

static void assert_alike(const char *path, fm_image_settings images, const char *wanted, int slack)
{
    FM_OWNED(fm_data) *a = NULL;
    FM_OWNED(fm_data) *b = NULL;
    assert_ok(view(&a, path, images));
    assert_ok(view(&b, wanted, AS_IT_IS));
    require(fm_shape_equal(a->test.shape, b->test.shape));
    for (size_t i = 0; i < fm_shape_size(a->test.shape); i++)
        assert_near(((uint8_t *)a->test.values)[i], ((uint8_t *)b->test.values)[i], slack);
}

TEST(depth_palette_interlacing_notes_and_orientation_change_nothing)
{
    uint8_t ramp[3 * 30];
    for (size_t i = 0; i < FM_COUNT(ramp); i++)
        ramp[i] = (uint8_t)(8 * (i % 30) + 3 * (i / 30));

    glob_t found;
    require(glob(FIXTURE("ramp-*"), 0, NULL, &found) == 0 && found.gl_pathc == 13);
    for (size_t i = 0; i < found.gl_pathc; i++)
        assert_pixels(found.gl_pathv[i], "3x5x6", ramp);
    globfree(&found);
}

TEST(grey_has_one_channel_and_what_is_transparent_is_white)
{
    assert_pixels(FIXTURE("bits.png"), "1x1x3", (const uint8_t[]){255, 0, 255});
    assert_pixels(FIXTURE("shades.png"), "1x1x3", (const uint8_t[]){0, 100, 255});
    assert_pixels(FIXTURE("ink.png"), "1x1x3", (const uint8_t[]){255, 155, 0});
}

/* The standard lets decoders round differently. */
TEST(jpeg_gives_the_pixels_that_pillow_gives)
{
    assert_alike(FIXTURE("plain.jpg"), AS_IT_IS, FIXTURE("plain.jpg.png"), 2);
    assert_alike(FIXTURE("progressive.jpg"), AS_IT_IS, FIXTURE("progressive.jpg.png"), 2);
    assert_alike(FIXTURE("turned.jpg"), AS_IT_IS, FIXTURE("turned.jpg.png"), 2);
    assert_alike(FIXTURE("grey.jpg"), AS_IT_IS, FIXTURE("grey.jpg.png"), 2);
    assert_alike(FIXTURE("cmyk.jpg"), AS_IT_IS, FIXTURE("cmyk.jpg.png"), 2);
}

TEST(resizing_and_greying_give_the_bytes_that_pillow_gives)
{
    const char *noise = FIXTURE("noise.png");
    assert_alike(noise, (fm_image_settings){5, 7, 0}, FIXTURE("noise-smaller.png"), 0);
    assert_alike(noise, (fm_image_settings){9, 30, 1}, FIXTURE("noise-wider-grey.png"), 0);

    FM_OWNED(fm_data) *data = NULL;
    assert_refused(view(&data, noise, (fm_image_settings){.height = 5}), "both height and width");
    assert_refused(view(&data, noise, (fm_image_settings){.channels = 2}), "1 for grey or 3 for");
}

TEST(images_of_other_formats_are_resized_too)
{
    write_idx("images", (const size_t[]){2, 2, 2}, 3, (const uint8_t[]){0, 8, 16, 24, 9, 9, 9, 9});

    FM_OWNED(fm_data) *data = NULL;
    assert_ok(view(&data, "images", (fm_image_settings){1, 1, 3}));
    assert_string_equal(fm_shape_text(data->test.shape).text, "3x1x1");
    assert_memory_equal(data->test.values, ((const uint8_t[]){12, 12, 12, 9, 9, 9}), 6);
}

TEST(folders_are_classes_that_take_turns_and_other_files_are_passed_over)
{
    write_dot("pets/dog/b.PNG", 2);
    write_dot("pets/dog/a.jpg", 1);
    write_dot("pets/dog/more/no suffix", 4);
    write_dot("pets/dog/c.png", 3);
    write_dot("pets/é cat/1.png", 11);
    write_dot("pets/é cat/2.png", 12);
    write_dot("pets/.ipynb_checkpoints/1.png", 99);
    write_text("pets/dog/._a.jpg", "");
    write_text("pets/dog/Thumbs.db", "");
    write_text("pets/README.txt", "");
    require(mkdir("pets/empty", 0777) == 0);

    FM_OWNED(fm_data) *data = NULL;
    assert_ok(fm_data_load(&data, &(fm_data_settings){.source = "pets/"}, &check_error));
    assert_int_equal(data->classes, 2);
    assert_string_equal(data->class_names[1].text, "é cat");
    assert_int_equal(data->train.rows, 6);
    assert_memory_equal(data->train.values, ((const uint8_t[]){1, 11, 2, 3, 12, 4}), 6);
    assert_memory_equal(data->train.labels, ((const uint32_t[]){0, 1, 0, 0, 1, 0}), 24);
}

TEST(train_and_test_are_parts_unless_they_stand_among_classes)
{
    write_dot("set/train/a/1.png", 1);
    write_dot("set/train/b/1.png", 2);
    write_dot("set/val/b/1.png", 3);
    write_dot("set/test/unlabelled.png", 4);
    FM_OWNED(fm_data) *parts = NULL;
    assert_ok(fm_data_load(&parts, &(fm_data_settings){.source = "set"}, &check_error));
    assert_int_equal(parts->train.rows, 2);
    assert_int_equal(*(uint8_t *)parts->test.values, 3);
    assert_int_equal(parts->test.labels[0], 1);

    write_dot("vehicles/car/1.png", 1);
    write_dot("vehicles/train/1.png", 2);
    FM_OWNED(fm_data) *classes = NULL;
    assert_ok(fm_data_load(&classes, &(fm_data_settings){.source = "vehicles"}, &check_error));
    assert_string_equal(classes->class_names[1].text, "train");

    write_dot("photos/1.png", 1);
    write_dot("photos/train/1.png", 2);
    FM_OWNED(fm_data) *photos = NULL;
    assert_ok(view(&photos, "photos", AS_IT_IS));
    assert_int_equal(photos->test.rows, 2);
}

TEST(one_picture_in_colour_makes_all_so_even_past_the_limit)
{
    write_dot("set/train/a/1.png", 7);
    copy(FIXTURE("noise.png"), "set/train/b/1.png");
    write_dot("set/test/a/1.png", 9);
    assert_refused(try_load((fm_data_settings){.source = "set"}),
                   "b/1.png: it is 23 pixels wide and 17 high, but set/train/a/1.png is 1 by 1");

    FM_OWNED(fm_data) *data = NULL;
    assert_ok(fm_data_load(&data, &(fm_data_settings){"set", .limit = 1}, &check_error));
    assert_memory_equal(data->train.values, ((const uint8_t[]){7, 7, 7}), 3);
    assert_memory_equal(data->test.values, ((const uint8_t[]){9, 9, 9}), 3);
}

TEST(test_pictures_in_colour_are_made_grey_as_the_training_ones_are)
{
    write_dot("set/train/a/1.png", 7);
    write_dot("set/train/b/1.png", 8);
    copy(FIXTURE("noise.png"), "set/test/a/1.png");

    FM_OWNED(fm_data) *data = NULL;
    assert_ok(fm_data_load(&data, &(fm_data_settings){"set", .images = {1, 1, 0}}, &check_error));
    assert_int_equal(data->test.shape.channels, 1);
}

TEST(what_would_lose_repeat_or_mislabel_rows_is_refused)
{
    const fm_data_settings settings = {.source = "set"};
    write_dot("set/a/1.png", 1);
    write_dot("set/b/1.png", 2);

    static const char *const strays[][2] = {
        {"set/a/2.webp", "set/a/2.webp: only PNG and JPEG can be read"},
        {"set/a/2.png", "set/a/2.png: it is neither PNG nor JPEG"},
        {"set/2.png", "set/2.png has no label"},
    };
    for (size_t i = 0; i < FM_COUNT(strays); i++) {
        write_text(strays[i][0], "<html>");
        assert_refused(try_load(settings), strays[i][1]);
        require(unlink(strays[i][0]) == 0);
    }

    require(symlink("..", "set/a/up") == 0);
    assert_refused(try_load(settings), "set/a/up is the same folder as set;");
    require(unlink("set/a/up") == 0 && symlink("nowhere", "set/a/gone") == 0);
    assert_refused(try_load(settings), "set/a/gone is a link that leads nowhere");
    require(unlink("set/a/gone") == 0);

    assert_refused(try_load((fm_data_settings){"set", .task = FM_REGRESS}), "is a class");
    write_dot("set/a/2/3/4/5/6/7/8/1.png", 1);
    assert_ok(try_load(settings));
    write_dot("set/a/2/3/4/5/6/7/8/9/1.png", 1);
    assert_refused(try_load(settings), "8/9 lies more than 8 folders deep");
}

TEST(a_picture_that_lies_about_its_size_is_refused)
{
    static uint8_t lines[1 << 18];
    write_png("huge.png", 60000, 60000, (fm_bytes){lines, 10});
    assert_refused(try_view("huge.png"), "60000 high, and the limit is 134,217,728 in all");
    write_png("hollow.png", 10000, 10000, (fm_bytes){lines, 10});
    assert_refused(try_view("hollow.png"), "10000 high, more than the file can hold");
    write_png("short.png", 4, 4, (fm_bytes){lines, 10});
    assert_refused(try_view("short.png"), "short.png: the picture is damaged");
    write_png("long.png", 1, 1, (fm_bytes){lines, 10});
    assert_refused(try_view("long.png"), "long.png: the picture is damaged");

    fm_random random = fm_random_stream(1, FM_FOR_CHECKING, 0, 0);
    for (size_t i = 1; i < sizeof lines; i++)
        lines[i] = (uint8_t)fm_random_below(&random, 256);
    write_png("stuffed.png", 1, 1, (fm_bytes){lines, sizeof lines});
    assert_refused(try_view("stuffed.png"), "holds far more data than its size calls for");

    FM_OWNED(fm_buffer) file = {0};
    assert_ok(fm_file_read(&file, FIXTURE("plain.jpg"), SIZE_MAX, &check_error));
    uint8_t *frame = memmem(file.data, file.size, "\xff\xc0", 2);
    require(frame);
    frame[5] = frame[7] = 0x20;
    write_bytes("hollow.jpg", fm_buffer_bytes(&file));
    assert_refused(try_view("hollow.jpg"), "8209 high, more than the file can hold");
}

TEST(a_picture_that_is_cut_anywhere_is_refused)
{
    static const char *const paths[] = {FIXTURE("ramp-interlaced.png"), FIXTURE("plain.jpg"),
                                        FIXTURE("progressive.jpg")};
    for (size_t i = 0; i < FM_COUNT(paths); i++) {
        FM_OWNED(fm_buffer) file = {0};
        assert_ok(fm_file_read(&file, paths[i], SIZE_MAX, &check_error));
        for (size_t size = 4; size < file.size - 2; size += 3) {
            write_bytes("cut.png", (fm_bytes){file.data, size});
            assert_refused(try_view("cut.png"), "cut.png: the picture is cut off");
        }
    }
}

TEST(a_png_that_is_changed_anywhere_is_refused)
{
    FM_OWNED(fm_buffer) file = {0};
    assert_ok(fm_file_read(&file, FIXTURE("ramp-plain.png"), SIZE_MAX, &check_error));
    for (size_t at = 0; at < file.size; at++) {
        ((uint8_t *)file.data)[at] ^= 0x11;
        write_bytes("bad.png", fm_buffer_bytes(&file));
        ((uint8_t *)file.data)[at] ^= 0x11;
        assert_refused(try_view("bad.png"), "bad.png: ");
    }
}

static void write_sites(void)
{
    for (size_t i = 0; i < 24; i++)
        write_dot(fm_phrase_of("sites/%s/%s/%zu.png", i < 8 ? "north" : "south",
                               i % 2 ? "light" : "dark", i)
                      .text,
                  (uint8_t)(i % 2 * 200 + i));
    write_text("sites/README.md", "Two sites.");
    write_text("e.json", "{\"nodes\": 2, \"rounds\": 10, \"model\": \"linear\", \"algorithm\": "
                         "\"fedavg\", \"lr\": {\"base\": 1}, \"data\": {\"source\": \"sites\", "
                         "\"test_share\": 0, \"images\": {\"height\": 2, \"width\": 2}}}");
}

TEST(folders_of_nodes_are_not_taken_for_classes_unless_they_are_listed)
{
    write_sites();
    assert_usage_error("sim e.json", "If its folders are nodes, use the partition \"files\"");
    fedmeme(0, "sim e.json --set data.classes=['north','south']");
}

TEST(a_model_trained_on_a_folder_for_each_node_names_new_pictures)
{
    write_sites();
    fedmeme(0, "sim e.json --set data.partition=files");
    fedmeme(0, "export 1 -o model");
    assert_contains(output_of(fedmeme(0, "eval model sites/north")),
                    "100.00%, AUC 1.0000 and loss");

    write_dot("new/a,\n.png", 250);
    write_png("new/b.png", 3, 1, (fm_bytes){"\0\1\2\3", 4});
    assert_string_equal(output_of(fedmeme(0, "predict model new")),
                        "file,label\n\"new/a,\n.png\",light\nnew/b.png,dark\n");
    assert_contains(output_of(fedmeme(0, "predict model %s --give scores", FIXTURE("plain.jpg"))),
                    "file,dark,light\n");
    assert_usage_error("predict model new -o new/b.png", "new/b.png is part of the data");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        sandboxed(depth_palette_interlacing_notes_and_orientation_change_nothing),
        sandboxed(grey_has_one_channel_and_what_is_transparent_is_white),
        sandboxed(jpeg_gives_the_pixels_that_pillow_gives),
        sandboxed(resizing_and_greying_give_the_bytes_that_pillow_gives),
        sandboxed(images_of_other_formats_are_resized_too),
        sandboxed(folders_are_classes_that_take_turns_and_other_files_are_passed_over),
        sandboxed(train_and_test_are_parts_unless_they_stand_among_classes),
        sandboxed(one_picture_in_colour_makes_all_so_even_past_the_limit),
        sandboxed(test_pictures_in_colour_are_made_grey_as_the_training_ones_are),
        sandboxed(what_would_lose_repeat_or_mislabel_rows_is_refused),
        sandboxed(a_picture_that_lies_about_its_size_is_refused),
        sandboxed(a_picture_that_is_cut_anywhere_is_refused),
        sandboxed(a_png_that_is_changed_anywhere_is_refused),
        sandboxed(folders_of_nodes_are_not_taken_for_classes_unless_they_are_listed),
        sandboxed(a_model_trained_on_a_folder_for_each_node_names_new_pictures),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
