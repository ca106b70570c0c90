#include "base/json.h"

#include "base/file.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const size_t LARGEST_FILE = (size_t)16 << 20;

/* Text that Jansson allocated. */
typedef char dumped;
FM_DEFINE_CLEANUP(dumped, free)

static bool starts_with(fm_bytes text, const char *mark)
{
    return text.size >= strlen(mark) && memcmp(text.data, mark, strlen(mark)) == 0;
}

fm_status fm_json_parse(json_t **out, fm_bytes text, fm_error *error)
{
    if (starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff"))
        return FM_REFUSE(error, "the text is UTF-16; save it as UTF-8");
    if (starts_with(text, "\xef\xbb\xbf"))
        text = (fm_bytes){(const char *)text.data + 3, text.size - 3};
    if (text.size == 0)
        return FM_REFUSE(error, "expected JSON, and found nothing");

    json_error_t cause;
    *out = json_loadb(text.data, text.size, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &cause);
    if (!*out)
        return FM_REFUSE(error, "broken JSON at line %d, column %d: %s", cause.line, cause.column,
                         cause.text);
    return FM_OK;
}

fm_status fm_json_parse_text(json_t **out, const char *text, fm_error *error)
{
    return fm_json_parse(out, fm_bytes_of(text), error);
}

fm_status fm_json_load(json_t **out, const char *path, fm_error *error)
{
    FM_OWNED(fm_buffer) text = {0};
    FM_TRY(fm_file_read(&text, path, LARGEST_FILE, error));
    FM_TRY_IN(fm_json_parse(out, fm_buffer_bytes(&text), error), error, "%s", path);
    return FM_OK;
}

void fm_json_print(fm_buffer *out, const json_t *value)
{
    /* At Jansson's own 17 digits, 0.1 comes out as 0.10000000000000001. */
    for (size_t digits = 15; digits <= 17; digits++) {
        FM_OWNED(dumped) *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(digits));
        FM_OWNED(json_t) *again = text ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
        if (again && json_equal(value, again)) {
            fm_buffer_print(out, "%s", text);
            return;
        }
    }
    out->failed = true;
}

size_t fm_json_count(const json_t *object, const char *key)
{
    return (size_t)json_integer_value(json_object_get(object, key));
}

double fm_json_real(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *fm_json_string(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

json_t *fm_json_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *fm_json_text(const char *text)
{
    json_t *string = json_string(text);
    if (string || !text)
        return string;

    FM_OWNED(fm_buffer) plain = {0};
    for (const char *at = text; *at; at++)
        fm_buffer_append(&plain, *at & 0x80 ? "?" : at, 1);
    return plain.failed ? NULL : json_string(fm_buffer_text(&plain));
}

static fm_status assign(json_t **edited, json_t *old, char *path, json_t *value, fm_error *error);

static fm_status assign_item(json_t *list, const char *key, char *rest, json_t *value,
                             fm_error *error)
{
    char *end;
    const size_t index = strtoull(key, &end, 10);
    if (*end || index >= json_array_size(list))
        return FM_REFUSE(error, "\"%s\" is no place in a list of %zu; places count from 0", key,
                         json_array_size(list));

    json_t *item;
    FM_TRY(assign(&item, json_array_get(list, index), rest, value, error));
    return json_array_set_new(list, index, item) == 0 ? FM_OK : FM_FAIL(error, "out of memory");
}

/* `edited` becomes a reference to `old`, or to what replaces it, with `value` at `path`. */
static fm_status assign(json_t **edited, json_t *old, char *path, json_t *value, fm_error *error)
{
    if (!path) {
        *edited = json_incref(value);
        return FM_OK;
    }

    const char *key = strsep(&path, ".");
    if (!*key)
        return FM_REFUSE(error, "the key has an empty part");
    if (isdigit((unsigned char)*key) && !json_is_array(old))
        return FM_REFUSE(error, "there is no list for place %s to be in; set the whole list", key);

    FM_OWNED(json_t) *parent = json_is_object(old) || json_is_array(old) ? json_incref(old)
                               : json_is_string(old) ? json_pack("{sO}", "kind", old)
                                                     : json_object();
    if (json_is_array(parent)) {
        FM_TRY(assign_item(parent, key, path, value, error));
    } else {
        json_t *member;
        FM_TRY(assign(&member, json_object_get(parent, key), path, value, error));
        if (json_object_set_new(parent, key, member) != 0)
            return FM_REFUSE(error, "the key is not UTF-8");
    }

    *edited = FM_MOVE(parent);
    return FM_OK;
}

static fm_status parse_value(json_t **value, const char *text, fm_error *error)
{
    const fm_status status = fm_json_parse_text(value, text, error);
    if (status == FM_OK || *text == '{' || *text == '[')
        return status;

    *value = json_string(text);
    return *value ? FM_OK : FM_REFUSE(error, "the value is not UTF-8");
}

fm_status fm_json_assign(json_t *root, const char *assignment, fm_error *error)
{
    enum {
        LONGEST_KEY = 256
    };
    FM_ASSERT(json_is_object(root));

    const char *equals = strchr(assignment, '=');
    if (!equals || equals - assignment >= LONGEST_KEY)
        return FM_REFUSE(error, "expected KEY=VALUE, such as train.batch=10");

    char path[LONGEST_KEY] = {0};
    memcpy(path, assignment, (size_t)(equals - assignment));

    FM_OWNED(json_t) *value = NULL;
    FM_OWNED(json_t) *edited = NULL;
    FM_TRY(parse_value(&value, equals + 1, error));
    return assign(&edited, root, path, value, error);
}
