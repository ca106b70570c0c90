#include "data/arrays/npz.h"

#include <errno.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <zip.h>

static const char SUFFIX[] = ".npy";

enum {
    MOST_INFLATION = 1032 /* deflate cannot pack tighter */
};

static fm_status refuse_code(int code, fm_error *error)
{
    switch (code) {
    case ZIP_ER_MEMORY:
        return FM_FAIL(error, "out of memory");
    case ZIP_ER_OPEN:
    case ZIP_ER_READ:
        return FM_REFUSE(error, "cannot read it: %s", strerror(errno));
    case ZIP_ER_NOZIP:
        return FM_REFUSE(error, "it is cut off, or not a file from numpy.savez; get it again");
    case ZIP_ER_CRC:
        return FM_REFUSE(error, "it is damaged: its checksum is wrong; get the file again");
    case ZIP_ER_NOPASSWD:
    case ZIP_ER_ENCRNOTSUPP:
        return FM_REFUSE(error, "it is encrypted; save it with numpy.savez");
    default:
        return FM_REFUSE(error, "it is damaged or cut off; get the file again");
    }
}

fm_status fm_npz_open(fm_npz **out, const char *path, fm_error *error)
{
    /* A zip archive is read from its end, which a pipe does not allow. */
    struct stat found;
    if (stat(path, &found) == 0 && !S_ISREG(found.st_mode))
        return FM_REFUSE(error, "not a regular file");

    int code;
    *out = zip_open(path, ZIP_RDONLY, &code);
    return *out ? FM_OK : refuse_code(code, error);
}

void fm_npz_close(fm_npz *npz)
{
    zip_discard(npz);
}

size_t fm_npz_count(fm_npz *npz)
{
    return (size_t)zip_get_num_entries(npz, 0);
}

fm_phrase fm_npz_name(fm_npz *npz, size_t index)
{
    const char *name = zip_get_name(npz, index, 0);
    if (!name || !fm_text_ends_with(name, SUFFIX))
        return (fm_phrase){""};
    return fm_phrase_of("%.*s", (int)(strlen(name) - strlen(SUFFIX)), name);
}

size_t fm_npz_find(fm_npz *npz, const char *name)
{
    size_t found = FM_NO_ARRAY;
    for (size_t i = 0; i < fm_npz_count(npz); i++) {
        if (strcasecmp(fm_npz_name(npz, i).text, name) != 0)
            continue;
        if (found != FM_NO_ARRAY)
            return FM_NO_ARRAY;
        found = i;
    }
    return found;
}

static fm_status read_member(void *into, void *context, size_t size, fm_error *error)
{
    /* libzip hands sizes on to zlib, which counts in 32 bits. */
    for (size_t done = 0; done < size;) {
        const zip_int64_t got =
            zip_fread(context, (char *)into + done, fm_min(size - done, 1 << 30));
        if (got <= 0)
            return refuse_code(zip_error_code_zip(zip_file_get_error(context)), error);
        done += (size_t)got;
    }
    return FM_OK;
}

static fm_status check_claim(const zip_stat_t *member, const char *path, fm_error *error)
{
    const bool stored = member->comp_method == ZIP_CM_STORE;
    if (!stored && member->comp_method != ZIP_CM_DEFLATE)
        return FM_REFUSE(error, "it is packed in a way that NumPy does not write; save it with "
                                "numpy.savez_compressed");

    struct stat found;
    if (stat(path, &found) != 0)
        return refuse_code(ZIP_ER_READ, error);
    if (member->comp_size > (size_t)found.st_size ||
        member->size > fm_multiply(member->comp_size, stored ? 1 : MOST_INFLATION))
        return FM_REFUSE(error, "it claims %s, more than the file can hold; get the file again",
                         fm_text_bytes(fm_max(member->size, member->comp_size)).text);
    return FM_OK;
}

static fm_status open_member(fm_npz_array *array, fm_npz *npz, size_t index, const char *path,
                             fm_error *error)
{
    zip_stat_t member;
    if (zip_stat_index(npz, index, 0, &member) != 0)
        return refuse_code(zip_error_code_zip(zip_get_error(npz)), error);
    FM_TRY(check_claim(&member, path, error));

    array->source = (fm_npy_source){read_member, zip_fopen_index(npz, index, 0), member.size};
    if (!array->source.context)
        return refuse_code(zip_error_code_zip(zip_get_error(npz)), error);
    return fm_npy_read_header(&array->npy, array->source, error);
}

fm_status fm_npz_array_open(fm_npz_array *array, fm_npz *npz, size_t index, const char *path,
                            fm_error *error)
{
    array->name = fm_npz_name(npz, index);
    FM_TRY_IN(open_member(array, npz, index, path, error), error, "array %s", array->name.text);
    return FM_OK;
}

fm_status fm_npz_array_finish(const fm_npz_array *array, fm_error *error)
{
    char more;
    zip_file_t *file = array->source.context;
    const zip_int64_t got = zip_fread(file, &more, 1);
    if (got < 0)
        return refuse_code(zip_error_code_zip(zip_file_get_error(file)), error);
    return got == 0 ? FM_OK
                    : FM_REFUSE(error, "it unpacks to more than it claims; get the file again");
}

void fm_npz_array_cleanup(fm_npz_array *array)
{
    if (array->source.context)
        zip_fclose(array->source.context);
}

fm_status fm_npz_read_member(fm_buffer *contents, fm_npz *npz, const char *name, size_t limit,
                             fm_error *error)
{
    zip_stat_t member;
    fm_buffer_clear(contents);
    if (zip_stat(npz, name, 0, &member) != 0)
        return FM_OK;
    if (member.size > limit)
        return FM_REFUSE(error, "%s is over the limit of %s", name, fm_text_bytes(limit).text);
    FM_TRY(fm_buffer_resize(contents, member.size, error));

    /* Asking for the zero byte's place too reads to the end, where the checksum is checked. */
    zip_file_t *file = zip_fopen(npz, name, 0);
    const bool whole =
        file && zip_fread(file, contents->data, member.size + 1) == (zip_int64_t)member.size;
    if (file)
        zip_fclose(file);
    return whole ? FM_OK : FM_REFUSE(error, "%s is damaged", name);
}
