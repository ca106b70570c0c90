/* JSON laid out as a person would: what fits in a line stays in one. */
#include "base/json.h"

enum {
    LINE_WIDTH = 100,
    INDENT = 2,
};

static void lay_out(fm_buffer *out, json_t *value, size_t indent, size_t column);

/* `key` is NULL for an item of a list. */
static void lay_out_item(fm_buffer *out, const char *key, json_t *value, size_t indent)
{
    const size_t start = out->size;
    fm_buffer_print(out, "\n%*s", (int)indent, "");
    if (key) {
        FM_OWNED(json_t) *quoted = json_string(key);
        fm_json_print(out, quoted);
        fm_buffer_print(out, ": ");
    }
    lay_out(out, value, indent, out->size - start);
}

static void lay_out(fm_buffer *out, json_t *value, size_t indent, size_t column)
{
    FM_OWNED(fm_buffer) line = {0};
    fm_json_print(&line, value);
    out->failed |= line.failed;

    const size_t count = json_object_size(value) + json_array_size(value);
    if (count == 0 || (indent > 0 && column + line.size <= LINE_WIDTH)) {
        fm_buffer_append(out, line.data, line.size);
        return;
    }

    void *member = json_object_iter(value);
    fm_buffer_print(out, "%c", json_is_object(value) ? '{' : '[');
    for (size_t i = 0; i < count; i++, member = json_object_iter_next(value, member)) {
        lay_out_item(out, json_object_iter_key(member),
                     member ? json_object_iter_value(member) : json_array_get(value, i),
                     indent + INDENT);
        fm_buffer_print(out, "%s", i + 1 < count ? "," : "");
    }
    fm_buffer_print(out, "\n%*s%c", (int)indent, "", json_is_object(value) ? '}' : ']');
}

void fm_json_lay_out(fm_buffer *out, json_t *value)
{
    lay_out(out, value, 0, 0);
    fm_buffer_print(out, "\n");
}
