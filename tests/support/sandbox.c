#include "tests/support/sandbox.h"

#include "base/file.h"
#include "base/random.h"
#include "base/text.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static char sandbox[PATH_MAX];

/* No test can reach a real host. One that lifts the ban must still name a mirror of its own. */
static void cut_off_downloads(void)
{
    static const char *const proxies[] = {"http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy",
                                          "ALL_PROXY",  "no_proxy",    "NO_PROXY"};
    for (size_t i = 0; i < FM_COUNT(proxies); i++)
        unsetenv(proxies[i]);

    setenv("FEDMEME_OFFLINE", "1", 1);
    setenv("FEDMEME_MIRROR", "none", 1);
    setenv("XDG_CACHE_HOME", sandbox, 1);
    unsetenv("FEDMEME_DATA");
}

int sandbox_enter(void **state)
{
    (void)state;
    const char *parent = getenv("TMPDIR");
    snprintf(sandbox, sizeof sandbox, "%s/fedmeme-test-XXXXXX", parent ? parent : "/tmp");
    if (!mkdtemp(sandbox))
        return -1;

    cut_off_downloads();
    return chdir(sandbox);
}

static int remove_entry(const char *path, const struct stat *found, int kind, struct FTW *walk)
{
    (void)found;
    (void)kind;
    (void)walk;
    return remove(path);
}

int sandbox_leave(void **state)
{
    (void)state;
    return chdir("/") || nftw(sandbox, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void write_text(const char *path, const char *text)
{
    write_bytes(path, fm_bytes_of(text));
}

void write_bytes(const char *path, fm_bytes bytes)
{
    gzFile file = gzopen(path, fm_text_ends_with(path, ".gz") ? "wb" : "wbT");
    require(file != NULL);
    require(bytes.size == 0 || gzfwrite(bytes.data, 1, bytes.size, file) == bytes.size);
    require(gzclose(file) == Z_OK);
}

static size_t source_length;

static int copy_entry(const char *path, const struct stat *found, int kind, struct FTW *walk)
{
    (void)found;
    if (walk->level == 0)
        return 0;

    const char *name = path + source_length + 1;
    if (kind == FTW_D)
        return mkdir(name, 0777);

    FM_OWNED(fm_buffer) contents = {0};
    gzFile file = gzopen(path, "rb");
    require(file != NULL);
    char chunk[1 << 14];
    for (size_t size; (size = gzfread(chunk, 1, sizeof chunk, file)) > 0;)
        fm_buffer_append(&contents, chunk, size);
    require(gzclose(file) == Z_OK);

    const size_t length = strlen(name) - (fm_text_ends_with(name, ".gz") ? strlen(".gz") : 0);
    write_bytes(fm_phrase_of("%.*s", (int)length, name).text, fm_buffer_bytes(&contents));
    return 0;
}

void copy_folder(const char *source)
{
    source_length = strlen(source);
    require(nftw(source, copy_entry, 16, FTW_PHYS) == 0);
}

void write_idx(const char *path, const size_t *dims, size_t rank, const uint8_t *values)
{
    FM_OWNED(fm_buffer) file = {0};
    fm_buffer_append(&file, (const uint8_t[]){0, 0, 0x08, (uint8_t)rank}, 4);

    size_t count = 1;
    for (size_t i = 0; i < rank; i++) {
        fm_put_u32(&file, __builtin_bswap32((uint32_t)dims[i]));
        count *= dims[i];
    }
    fm_buffer_append(&file, values, count);
    write_bytes(path, fm_buffer_bytes(&file));
}

static void write_quarters_part(const char *folder, const char *part, size_t rows, fm_random random)
{
    FM_OWNED(fm_buffer) images = {0};
    FM_OWNED(fm_buffer) labels = {0};
    for (size_t row = 0; row < rows; row++) {
        fm_put_u8(&labels, row % 4);
        for (size_t pixel = 0; pixel < 64; pixel++) {
            const size_t quarter = pixel / 32 * 2 + pixel % 8 / 4;
            fm_put_u8(&images, fm_random_below(&random, 216) + (quarter == row % 4 ? 40 : 0));
        }
    }

    write_idx(fm_phrase_of("%s/%s-images-idx3-ubyte", folder, part).text,
              (const size_t[]){rows, 8, 8}, 3, images.data);
    write_idx(fm_phrase_of("%s/%s-labels-idx1-ubyte", folder, part).text, &rows, 1, labels.data);
}

void write_quarters(const char *folder, size_t train_rows, size_t test_rows)
{
    require(fm_file_is_folder(folder) || mkdir(folder, 0777) == 0);
    write_quarters_part(folder, "train", train_rows, fm_random_stream(1, FM_FOR_CHECKING, 0, 0));
    if (test_rows > 0)
        write_quarters_part(folder, "t10k", test_rows, fm_random_stream(2, FM_FOR_CHECKING, 0, 0));
}

void write_searches(const char *path, size_t queries)
{
    FM_OWNED(fm_buffer) text = {0};
    fm_buffer_print(&text, "qid,sample_weight,a,b,relevance\n");
    for (size_t query = 0, row = 0; query < queries; query++) {
        for (size_t left = 3 + query % 5; left > 0; left--, row++) {
            const size_t a = row * 37 % 101;
            fm_buffer_print(&text, "%zu,%zu.5,%zu,%zu,%zu\n", query, row % 3, a, row * row % 53,
                            (a + row * row * row % 89) / 48);
        }
    }
    write_text(path, fm_buffer_text(&text));
}
