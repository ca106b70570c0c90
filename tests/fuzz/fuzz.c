#include "tests/fuzz/fuzz.h"

#include "base/file.h"
#include "tests/fuzz/scarcity.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* An input may ask for any amount of memory, and must then do without. */
static const size_t LARGEST_BLOCK = 64 << 20;

const fuzz_target *const fuzz_targets[] = {
    &fuzz_addresses,
    &fuzz_answers,
    &fuzz_requests,
    &fuzz_slips,
    &fuzz_pages,
    &fuzz_experiments,
    &fuzz_descriptions,
    &fuzz_lists,
    &fuzz_csv,
    &fuzz_libsvm,
    &fuzz_numpy,
    &fuzz_idx,
    &fuzz_pictures,
    &fuzz_networks,
    &fuzz_forests,
    &fuzz_network_payloads,
    &fuzz_tree_payloads,
    &fuzz_checkpoints,
    NULL,
};

fm_error fuzz_complaint;

static fm_buffer seed;
static fm_buffer seeds;
static fm_arena arena;

fm_list fuzz_open(const fuzz_target *target)
{
    require(sandbox_enter(NULL) == 0);
    scarcity_limit_blocks(LARGEST_BLOCK);
    fm_buffer_clear(&seeds);
    target->open();
    return (fm_list){seeds.size / sizeof(fm_bytes), seeds.data};
}

void fuzz_close(const fuzz_target *target)
{
    if (target->close)
        target->close();
    fm_buffer_cleanup(&seeds);
    fm_arena_cleanup(&arena);
    require(sandbox_leave(NULL) == 0);
}

fm_bytes fuzz_part(fm_bytes *rest)
{
    const char *start = rest->data;
    const char *end = rest->size > 0 ? memmem(start, rest->size, AND, strlen(AND)) : NULL;
    const fm_bytes part = {start, end ? (size_t)(end - start) : rest->size};
    *rest = end ? (fm_bytes){end + strlen(AND), rest->size - part.size - strlen(AND)}
                : (fm_bytes){"", 0};
    return part;
}

const char *fuzz_text(fm_buffer *room, fm_bytes *rest)
{
    fm_buffer_cleanup(room);
    assert_ok(fm_buffer_assign(room, fuzz_part(rest), &check_error));
    return fm_buffer_text(room);
}

json_t *fuzz_json(fm_bytes *rest)
{
    json_t *value;
    return went_well(fm_json_parse(&value, fuzz_part(rest), &check_error)) ? value : NULL;
}

bool fuzz_file(const char *path, fm_bytes *rest)
{
    const fm_bytes contents = fuzz_part(rest);
    unlink(path);
    if (contents.size == 0)
        return false;

    FILE *file = fopen(path, "wbe");
    require(file != NULL);
    const size_t written = fwrite(contents.data, 1, contents.size, file);
    require(fclose(file) == 0 && written == contents.size);
    return true;
}

bool fuzz_edit(json_t *object, fm_bytes *rest)
{
    FM_OWNED(fm_buffer) settings = {0};
    fuzz_text(&settings, rest);
    for (char *quote = settings.data; (quote = strchr(quote, '\''));)
        *quote = '"';

    for (char *left = settings.data, *word; (word = strsep(&left, " "));)
        if (*word && !went_well(fm_json_assign(object, word, &check_error)))
            return false;
    return true;
}

void *fuzz_copy(fm_bytes bytes)
{
    void *copy = fm_alloc(bytes.size, 1, &check_error);
    require(copy != NULL);
    return bytes.size > 0 ? memcpy(copy, bytes.data, bytes.size) : copy;
}

bool went_well(fm_status status)
{
    if (status != FM_OK) {
        require(*check_error.message != '\0');
        fuzz_complaint = check_error;
    }
    *check_error.message = '\0';
    return status == FM_OK;
}

void seed_bytes(fm_bytes bytes)
{
    fm_buffer_append(&seed, bytes.data, bytes.size);
}

void seed_text(const char *text)
{
    seed_bytes(fm_bytes_of(text));
}

void seed_json(const json_t *value)
{
    fm_json_print(&seed, value);
}

void seed_file(const char *path)
{
    FM_OWNED(fm_buffer) found = {0};
    FM_OWNED(fm_buffer) contents = {0};
    fm_buffer_print(&found, "%s%s", fm_file_exists(path) ? "" : FM_TEST_SOURCE "/tests/fixtures/",
                    path);
    assert_ok(fm_file_read(&contents, fm_buffer_text(&found), 1 << 20, &check_error));
    seed_bytes(fm_buffer_bytes(&contents));
}

void sow(void)
{
    char *kept;
    assert_ok(fm_buffer_check(&seed, &check_error));
    assert_ok(FM_ARENA_NEW(kept, seed.size, &arena, &check_error));
    memcpy(kept, fm_buffer_text(&seed), seed.size);
    fm_buffer_append(&seeds, &(fm_bytes){kept, seed.size}, sizeof(fm_bytes));
    fm_buffer_cleanup(&seed);
}

void sow_text(const char *text)
{
    seed_text(text);
    sow();
}
