/* Data files. An input is settings of `data`, and then the contents of the target's files. */
#include "data/guess.h"
#include "data/inspection.h"
#include "data/picture.h"
#include "data/schema.h"
#include "data/survey.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

enum {
    NODES = 2,
    MOST_VALUES = 1 << 18, /* more are only slower */
};

static void check_rows(const fm_dataset *rows, const fm_data *data)
{
    for (size_t row = 0; row < rows->rows; row++) {
        require(data->regression || rows->labels[row] < data->classes);
        require(!rows->weights || (rows->weights[row] >= 0 && isfinite(rows->weights[row])));
    }
    for (size_t i = 0; rows->encoding == FM_FLOATS && i < rows->rows * fm_shape_size(rows->shape);
         i++)
        require(!isinf(((const float *)rows->values)[i]));
}

/* As `data inspect` and a simulation do; and then as a node and `predict` read the same file. */
static void use(fm_data *data, const fm_data_settings *settings)
{
    fm_error *error = &check_error;
    check_rows(&data->train, data);
    check_rows(&data->test, data);

    fm_digest digest;
    FM_OWNED(json_t) *facts = NULL;
    FM_OWNED(json_t) *spread = NULL;
    FM_OWNED(fm_partition) *partition = NULL;
    assert_ok(fm_data_hash(&digest, data, error));
    went_well(fm_inspect_data(&facts, data, settings, error));
    if (!went_well(fm_partition_create(&partition, data, settings, NODES, 1, error)))
        return;
    went_well(fm_inspect_spread(&spread, (fm_spread_request){partition, data, NODES, 2, 4}, error));
    if (!went_well(fm_survey_settle(data, partition, NODES, settings->standardize, error)))
        return;

    fm_schema schema;
    FM_OWNED(json_t) *description = fm_schema_write(data);
    assert_ok(fm_schema_read(&schema, description, error));

    FM_OWNED(fm_data) *own = NULL;
    FM_OWNED(fm_data) *unlabelled = NULL;
    const json_t *columns = json_object_get(description, "columns");
    if (went_well(fm_data_load_own(&own, settings->source, settings, columns, error)))
        went_well(fm_data_relabel(own, description, error));
    went_well(fm_data_load_test(&unlabelled, settings, columns, NULL, error));
}

/* The settings can name no file. `test` may be NULL. */
static bool load(fm_bytes edits, const char *source, const char *test)
{
    FM_OWNED(fm_arena) arena = {0};
    FM_OWNED(json_t) *object = json_pack("{ss}", "source", "nodes");
    fm_data_settings settings = {0};
    fm_reading reading = {.arena = &arena, .error = &check_error, .foreign = true};
    if (!fuzz_edit(object, &edits) ||
        !went_well(fm_options_read(&settings, fm_data_options, object, &reading)) ||
        settings.images.height * settings.images.width > MOST_VALUES)
        return false;

    settings.source = source;
    settings.test = test;
    went_well(fm_data_probe(source, &check_error));

    FM_OWNED(fm_data) *data = NULL;
    if (!went_well(fm_data_load(&data, &settings, &check_error)))
        return false;
    if (data->train.rows * fm_shape_size(data->train.shape) <= MOST_VALUES)
        use(data, &settings);
    return true;
}

static bool take_table(fm_bytes input, const char *source, const char *test)
{
    const fm_bytes edits = fuzz_part(&input);
    fuzz_file(source, &input);
    const bool has_test = fuzz_file(test, &input);
    fuzz_file(fm_phrase_of("%s.weight", source).text, &input);
    fuzz_file(fm_phrase_of("%s.query", source).text, &input);
    return load(edits, source, has_test ? test : NULL);
}

#define TABLE "a,b,site,y\n1,x,p,0\n2.5,\"q,\"\"r\",p,1\nNA,x,q,1\n-1e3,,q,0\n7,z,r,1\n8,x,r,0\n"

static void open_csv(void)
{
    static const char wide[] = "\xff\xfe"
                               "a\0\t\0y\0\n\0"
                               "1\0\t\0p\0\n\0"
                               "2\0\t\0q\0\n\0";
    sow_text(AND TABLE);
    sow_text("ignore=['site'] categorical=[1] missing=[7] limit=4" AND TABLE AND TABLE);
    sow_text("partition={'kind':'column','name':'site','test':'r'} label=y" AND TABLE);
    sow_text("task=rank query=site partition=dirichlet" AND TABLE AND AND "1\n2\n0.5\n1\n1\n0\n");
    sow_text("task=rank" AND "1 2 0\n3 4 1\n5 6 2\n7 8 0\n" AND AND AND "2\n2\n");
    sow_text("task=regress weight=w csv={'decimal':'comma','encoding':'windows-1252'}" AND
             "A title\r\n\r\n;w;caf\xe9;y\r\n0;1;1.200,5;3\r\n1;2;7;4,5\r\n2;1;8;1\r\n");
    sow_text("csv.skip=1 csv.header=false" AND
             "\xef\xbb\xbf# a\n2020-01-02|true|5|a\n2020-01-03|false|7|b\n");
    seed_text(AND);
    seed_bytes((fm_bytes){wide, sizeof wide - 1});
    sow();

    write_text("packed.gz", TABLE);
    seed_text(AND);
    seed_file("packed.gz");
    sow();
}

static bool take_csv(fm_bytes input)
{
    const bool is_accepted = take_table(input, "./rows.csv", "./test.csv");

    FM_OWNED(fm_data) *data = NULL;
    FM_OWNED(json_t) *section = json_pack("{ss}", "source", "rows.csv");
    FM_OWNED(json_t) *notes = json_array();
    went_well(fm_guess_data(&data, section, notes, ".", (fm_hints){0}, &check_error));
    return is_accepted;
}

const fuzz_target fuzz_csv = {"csv", open_csv, .take = take_csv};

#define SPARSE "1 1:0.5 3:-2 # a\n-1 2:1e3\n\n+1 1:1 2:2 3:nan\n-1\n1 3:4\n"

static void open_libsvm(void)
{
    sow_text(AND SPARSE);
    sow_text("highest_index=5 task=regress limit=3" AND SPARSE AND "2.5 5:1\n" AND
             "1\n2\n3\n4\n5\n");
    sow_text("task=rank" AND "0 qid:1 0:1\n2 qid:1 1:2\n1 qid:7 0:3\n0 qid:7 1:1\n");
    sow_text("partition={'kind':'column','name':'qid'}" AND "0 qid:1 1:1\n2 qid:2 1:2\n");
    sow_text("task=rank" AND "0 1:1\n2 1:2\n1 1:3\n0 1:1\n" AND AND AND "3\n1\n");
}

static bool take_libsvm(fm_bytes input)
{
    return take_table(input, "./rows.svm", "./test.svm");
}

const fuzz_target fuzz_libsvm = {"libsvm", open_libsvm, .take = take_libsvm};

static void sow_files(const char *settings, const char *first, const char *second)
{
    seed_text(settings);
    seed_text(AND);
    seed_file(first);
    seed_text(AND);
    if (second)
        seed_file(second);
    sow();
}

static void open_numpy(void)
{
    static const char *const names[] = {"plain", "deflated", "fortran",    "versions",
                                        "zip64", "sklearn",  "keras",      "channels-last",
                                        "f2",    "f4-big",   "i8",         "bools",
                                        "words", "unnamed",  "f8-fortran", "negative"};
    for (size_t i = 0; i < FM_COUNT(names); i++)
        sow_files("", fm_phrase_of("npz/%s.npz", names[i]).text, NULL);
    sow_files("task=rank", "npz/ranked.npz", NULL);
    sow_files("", "npz/values.npy", "npz/labels.npy");
    sow_files("label=1 task=regress", "npz/table.npy", NULL);
}

static size_t number_at(fm_bytes file, size_t at, size_t size)
{
    fm_reader reader = {.rest = file};
    size_t number = 0;
    fm_get_bytes(&reader, at);
    fm_get_copy(&reader, &number, size);
    return number;
}

/* Of a zip's members that are stored as they are, or no change to an array would get past them. */
static void mend_zip_checksums(uint8_t *data, size_t size)
{
    const fm_bytes file = {data, size};
    for (size_t entry = 0; entry + 46 <= size; entry++) {
        if (memcmp(data + entry, "PK\1\2", 4) != 0 || number_at(file, entry + 10, 2) != 0)
            continue;

        const size_t head = number_at(file, entry + 42, 4);
        const size_t start =
            head + 30 + number_at(file, head + 26, 2) + number_at(file, head + 28, 2);
        const size_t length = number_at(file, entry + 20, 4);
        if (start + length <= size) {
            const uint32_t sum = (uint32_t)crc32_z(0, data + start, length);
            memcpy(data + head + 14, &sum, sizeof sum);
            memcpy(data + entry + 16, &sum, sizeof sum);
        }
    }
}

static void mend_png_checksums(uint8_t *data, size_t size)
{
    const fm_bytes file = {data, size};
    for (size_t chunk = 8; number_at(file, 0, 4) == 0x474e5089;) {
        const size_t length = __builtin_bswap32((uint32_t)number_at(file, chunk, 4));
        if (chunk + 12 + length > size)
            return;

        const uint32_t sum = __builtin_bswap32((uint32_t)crc32_z(0, data + chunk + 4, length + 4));
        memcpy(data + chunk + 8 + length, &sum, sizeof sum);
        chunk += 12 + length;
    }
}

static void write_mended(const char *path, fm_bytes *rest, void (*mend)(uint8_t *, size_t))
{
    fm_bytes part = fuzz_part(rest);
    FM_OWNED_MEMORY uint8_t *copy = fuzz_copy(part);
    mend(copy, part.size);
    part.data = copy;
    fuzz_file(path, &part);
}

/* The format goes by the contents. */
static bool take_numpy(fm_bytes input)
{
    const fm_bytes edits = fuzz_part(&input);
    const char *source = number_at(input, 0, 1) == 'P' ? "./rows.npz" : "./x.npy";
    write_mended(source, &input, mend_zip_checksums);
    fuzz_file("y.npy", &input);
    return load(edits, source, NULL);
}

const fuzz_target fuzz_numpy = {"numpy", open_numpy, .take = take_numpy};

static void open_idx(void)
{
    static const uint8_t values[3 * 3 * 2 * 2] = {0, 1, 0, 200, 7, 9};
    static const uint8_t records[2 * 3073] = {1};
    write_idx("grey", (const size_t[]){3, 2, 2}, 3, values);
    write_idx("colour.gz", (const size_t[]){3, 3, 2, 2}, 4, values);
    write_idx("flat", (const size_t[]){3, 5}, 2, values);
    write_idx("labels", (const size_t[]){3}, 1, values);
    sow_files("partition=rotated", "grey", "labels");
    sow_files("images={'height':3,'width':1,'channels':1}", "colour.gz", "labels");
    sow_files("task=regress limit=2", "flat", "labels");

    require(mkdir("cifar", 0777) == 0);
    seed_text(AND AND AND "a\nb\nc\nd\ne\nf\ng\nh\ni\nj\n" AND);
    seed_bytes((fm_bytes){records, sizeof records});
    sow();
}

/* And CIFAR, if there is a batch of that. */
static bool take_idx(fm_bytes input)
{
    const fm_bytes edits = fuzz_part(&input);
    fuzz_file("train-images-idx3-ubyte", &input);
    fuzz_file("train-labels-idx1-ubyte", &input);
    fuzz_file("cifar/batches.meta.txt", &input);
    const bool is_cifar = fuzz_file("cifar/rows.bin", &input);
    return load(edits, is_cifar ? "./cifar/rows.bin" : "./train-images-idx3-ubyte", NULL);
}

const fuzz_target fuzz_idx = {"idx", open_idx, .take = take_idx};

#define RESIZED "images={'height':5,'width':7}"

static void open_pictures(void)
{
    require(mkdir("album", 0777) == 0 && mkdir("album/a", 0777) == 0 &&
            mkdir("album/b", 0777) == 0);
    sow_files("", "pictures/ramp-deep.png", "pictures/ramp-palette.png");
    sow_files("images.channels=1", "pictures/ramp-interlaced.png", "pictures/ramp-notes.png");
    sow_files(RESIZED, "pictures/bits.png", "pictures/ink.png");
    sow_files(RESIZED, "pictures/ramp-turned-6.png", "pictures/ramp-turned-3.png");
    sow_files(RESIZED, "pictures/turned.jpg", "pictures/grey.jpg");
    sow_files(RESIZED, "pictures/cmyk.jpg", "pictures/progressive.jpg");
}

static bool take_pictures(fm_bytes input)
{
    const fm_bytes edits = fuzz_part(&input);
    write_mended("album/a/one.png", &input, mend_png_checksums);
    write_mended("album/b/two.png", &input, mend_png_checksums);
    return load(edits, "./album", NULL);
}

const fuzz_target fuzz_pictures = {"pictures", open_pictures, .take = take_pictures};
