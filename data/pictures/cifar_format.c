/*
 * The binary versions of CIFAR-10 and CIFAR-100: one batch, or the folder that they unpack to.
 *
 * A batch has no header. Each record is a label byte (in CIFAR-100 a coarse and then a fine one)
 * and 3 x 32 x 32 pixels. A text file beside the batches names the classes, one a line.
 */
#include "base/file.h"
#include "base/text.h"
#include "data/format.h"
#include "data/pictures/images.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

FM_DEFINE_CLEANUP(FILE, fclose)

enum {
    SIDE = 32,
    PIXELS = 3 * SIDE * SIDE,
    MOST_BATCHES = 5,
};

typedef struct edition {
    const char *title;
    size_t record; /* in bytes; the label is the last one before the pixels */
    size_t classes;
    const char *names;
    const char *test[2]; /* each list ends with NULL */
    const char *train[MOST_BATCHES + 1];
} edition;

static const edition editions[] = {
    {"CIFAR-10",
     1 + PIXELS,
     10,
     "batches.meta.txt",
     {"test_batch.bin"},
     {"data_batch_1.bin", "data_batch_2.bin", "data_batch_3.bin", "data_batch_4.bin",
      "data_batch_5.bin"}},
    {"CIFAR-100", 2 + PIXELS, 100, "fine_label_names.txt", {"test.bin"}, {"train.bin"}},
};

static bool has_file(const char *folder, const char *name)
{
    FM_OWNED(fm_buffer) path = {0};
    fm_buffer_print(&path, "%s/%s", folder, name);
    return fm_file_exists(fm_buffer_text(&path));
}

/* NULL if it is neither. */
static const edition *edition_of(const char *path)
{
    const edition *ten = &editions[0];
    const edition *hundred = &editions[1];
    if (fm_file_is_folder(path))
        return has_file(path, ten->train[0])       ? ten
               : has_file(path, hundred->train[0]) ? hundred
                                                   : NULL;

    /* Anyone may call a file train.bin, so there the size says more than the name. */
    const char *name = fm_file_name(path);
    const bool fits_ten = fm_file_size(path) % ten->record == 0;
    const bool fits_hundred = fm_file_size(path) % hundred->record == 0;
    if (fm_text_is_among(name, ten->train, strcmp) || fm_text_is_among(name, ten->test, strcmp))
        return ten;
    if (fm_text_ends_with(name, ".bin") && fits_ten != fits_hundred)
        return fits_ten ? ten : hundred;
    return fm_text_is_among(name, hundred->train, strcmp) ||
                   fm_text_is_among(name, hundred->test, strcmp)
               ? hundred
               : NULL;
}

/* The batches to read, and what their classes are called. Starts as {0}, with `edition`. */
typedef struct batches {
    const edition *edition;
    size_t count;
    fm_buffer paths[MOST_BATCHES];
    fm_classes names; /* none if there is no file of them */
} batches;

static void batches_cleanup(batches *b)
{
    for (size_t i = 0; i < b->count; i++)
        fm_buffer_cleanup(&b->paths[i]);
    fm_classes_cleanup(&b->names);
}

static fm_status list_batches(batches *b, const char *path, bool test, fm_error *error)
{
    if (!fm_file_is_folder(path))
        return fm_buffer_assign(&b->paths[b->count++], fm_bytes_of(path), error);

    const edition *e = b->edition;
    const char *const *names = test && has_file(path, e->test[0]) ? e->test : e->train;
    for (; *names; names++) {
        fm_buffer *joined = &b->paths[b->count++];
        fm_buffer_print(joined, "%s/%s", path, *names);
        FM_TRY(fm_buffer_check(joined, error));
    }
    return FM_OK;
}

static fm_status parse_names(batches *b, const char *text, fm_error *error)
{
    static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";
    static const char BLANKS[] = " \t\r\n";
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);

    for (text += strspn(text, BLANKS); *text; text += strspn(text, BLANKS)) {
        size_t length = strcspn(text, "\r\n");
        while (strchr(BLANKS, text[length - 1]))
            length--;
        FM_TRY(fm_classes_add(&b->names, (fm_bytes){text, length}, error));
        text += length;
    }
    if (b->names.count != b->edition->classes)
        return FM_REFUSE(error, "it has %s, and %s has %zu; get it again",
                         fm_text_amount(b->names.count, "name").text, b->edition->title,
                         b->edition->classes);
    return FM_OK;
}

static fm_status read_names(batches *b, fm_error *error)
{
    FM_OWNED(fm_buffer) path = {0};
    FM_TRY(fm_file_folder(&path, b->paths[0].data, error));
    fm_buffer_print(&path, "/%s", b->edition->names);
    FM_TRY(fm_buffer_check(&path, error));
    if (!fm_file_exists(path.data))
        return FM_OK;

    FM_OWNED(fm_buffer) text = {0};
    FM_TRY(fm_file_read(&text, path.data, 1 << 16, error));
    FM_TRY_IN(parse_names(b, fm_buffer_text(&text), error), error, "%s", fm_buffer_text(&path));
    return FM_OK;
}

static fm_status count_rows(size_t *rows, const char *path, const edition *e, fm_error *error)
{
    if (!fm_file_exists(path))
        return FM_REFUSE(error, "there is no file %s; unpack %s again", path, e->title);

    const size_t size = fm_file_size(path);
    if (size == 0 || size % e->record != 0)
        return FM_REFUSE(error, "%s is cut off, or no batch of %s with records of %s bytes", path,
                         e->title, fm_text_count(e->record).text);
    *rows = size / e->record;
    return FM_OK;
}

static fm_status take_label(uint32_t *number, fm_classes *classes, const batches *b, size_t label,
                            size_t row, fm_error *error)
{
    if (label >= b->edition->classes)
        return FM_REFUSE(error, "row %zu has the label %zu, so this is no batch of %s", row + 1,
                         label, b->edition->title);
    if (!classes)
        return FM_OK;
    if (b->names.count == 0)
        return fm_classes_take_number(number, classes, label, row, error);
    return fm_classes_take_text(number, classes, fm_classes_names(&b->names)[label].text, row,
                                error);
}

/* Its rows follow the `first` that came before it. */
static fm_status read_batch(fm_dataset *dataset, fm_classes *classes, const batches *b,
                            const char *path, size_t first, size_t rows, fm_error *error)
{
    FM_OWNED(FILE) *file = fopen(path, "rbe");
    if (!file)
        return FM_REFUSE(error, "cannot open it: %s", strerror(errno));

    uint8_t record[2 + PIXELS];
    const uint8_t *pixels = record + b->edition->record - PIXELS;
    for (size_t row = 0; row < rows; row++) {
        uint32_t number = 0;
        if (fread(record, b->edition->record, 1, file) != 1)
            return FM_REFUSE(error, "cannot read row %zu", row + 1);
        FM_TRY(take_label(&number, classes, b, pixels[-1], row, error));

        if (first + row < dataset->rows) {
            dataset->labels[first + row] = number;
            memcpy((uint8_t *)dataset->values + (first + row) * PIXELS, pixels, PIXELS);
        }
    }
    return FM_OK;
}

static fm_status read_cifar(fm_dataset *dataset, const fm_excerpt *excerpt, fm_error *error)
{
    const char *path = excerpt->files.values;
    FM_OWNED(batches) b = {.edition = edition_of(path)};
    if (!b.edition)
        return FM_REFUSE(error, "%s changed while it was read", path);
    FM_TRY(list_batches(&b, path, excerpt->test, error));
    FM_TRY(read_names(&b, error));

    size_t rows[MOST_BATCHES] = {0};
    size_t total = 0;
    for (size_t i = 0; i < b.count; total += rows[i++])
        FM_TRY(count_rows(&rows[i], b.paths[i].data, b.edition, error));

    dataset->rows = fm_min(total, excerpt->limit);
    dataset->shape = fm_shape_image(3, SIDE, SIDE);
    dataset->encoding = FM_PIXELS;
    FM_TRY_IN(fm_images_allocate(dataset, error), error, "%s", path);
    FM_TRY(FM_NEW(dataset->labels, dataset->rows, error));

    for (size_t i = 0, first = 0; i < b.count; first += rows[i++])
        FM_TRY_IN(read_batch(dataset, excerpt->classes, &b, b.paths[i].data, first, rows[i], error),
                  error, "%s", fm_buffer_text(&b.paths[i]));
    return FM_OK;
}

static bool claims(const char *path)
{
    return edition_of(path) != NULL;
}

static bool holds_test(const char *path)
{
    const edition *e = edition_of(path);
    return e && has_file(path, e->test[0]);
}

const fm_data_format fm_data_format_cifar = {
    .name = "CIFAR binary", .claims = claims, .read = read_cifar, .holds_test = holds_test};
