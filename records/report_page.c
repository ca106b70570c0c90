/*
 * Users' text reaches the page only inside one block of JSON, and the script puts it only into text
 * nodes. Should that ever slip, the page's policy runs no script and no style but these two.
 */
#include "base/build.h"
#include "records/report.h"

#include <openssl/evp.h>
#include <string.h>

extern const char fm_embedded_frame[];
extern const char fm_embedded_style[];

extern const char fm_embedded_elements[];
extern const char fm_embedded_numbers[];
extern const char fm_embedded_groups[];
extern const char fm_embedded_drawing[];
extern const char fm_embedded_chart[];
extern const char fm_embedded_partition[];
extern const char fm_embedded_figures[];
extern const char fm_embedded_card[];
extern const char fm_embedded_tables[];
extern const char fm_embedded_main[];

/* Each after those that it imports. */
static const char *const modules[] = {
    fm_embedded_elements, fm_embedded_numbers,   fm_embedded_groups,  fm_embedded_drawing,
    fm_embedded_chart,    fm_embedded_partition, fm_embedded_figures, fm_embedded_card,
    fm_embedded_tables,   fm_embedded_main,
};

/* Laid end to end the modules are one, and need no imports. */
static void append_module(fm_buffer *script, const char *text)
{
    for (const char *import; (import = strstr(text, "\nimport ")) != NULL;) {
        fm_buffer_append(script, text, (size_t)(import - text));
        text = strchr(import, ';') + 1;
    }
    fm_buffer_append(script, text, strlen(text));
}

/* Only a "<" can end a script element or open a comment in it, and JSON has it only in strings. */
static fm_status write_data(fm_buffer *data, json_t *runs, const char *version, fm_error *error)
{
    FM_OWNED(json_t) *all =
        json_pack("{sO ss? ss}", "runs", runs, "version", version, "build", fm_build);
    FM_OWNED(fm_buffer) json = {0};
    fm_json_print(&json, all);
    FM_TRY(fm_buffer_check(&json, error));

    for (const char *rest = json.data; *rest;) {
        const size_t length = strcspn(rest, "<");
        fm_buffer_append(data, rest, length);
        rest += length;
        if (*rest) {
            fm_buffer_print(data, "\\u003c");
            rest++;
        }
    }
    return fm_buffer_check(data, error);
}

/* SHA-256 in base64, which is how a Content-Security-Policy names what it allows. */
typedef struct policy_hash {
    unsigned char text[48];
} policy_hash;

static fm_status hash_for_policy(policy_hash *hash, const char *text, fm_error *error)
{
    unsigned char digest[32];
    if (!EVP_Digest(text, strlen(text), digest, NULL, EVP_sha256(), NULL))
        return FM_FAIL(error, "libcrypto cannot compute SHA-256");
    EVP_EncodeBlock(hash->text, digest, sizeof digest);
    return FM_OK;
}

typedef struct blank {
    const char *mark;
    const void *text;
} blank;

/* `blanks` are in the frame's order. What is filled in is never searched for marks. */
static void fill_frame(fm_buffer *page, const blank *blanks, size_t count)
{
    const char *rest = fm_embedded_frame;
    for (size_t i = 0; i < count; i++) {
        const char *mark = strstr(rest, blanks[i].mark);
        FM_ASSERT(mark);
        fm_buffer_append(page, rest, (size_t)(mark - rest));
        fm_buffer_append(page, blanks[i].text, strlen(blanks[i].text));
        rest = mark + strlen(blanks[i].mark);
    }
    fm_buffer_append(page, rest, strlen(rest));
}

fm_status fm_report_page(fm_buffer *page, json_t *runs, const char *version, fm_error *error)
{
    FM_OWNED(fm_buffer) script = {0};
    for (size_t i = 0; i < FM_COUNT(modules); i++)
        append_module(&script, modules[i]);
    FM_TRY(fm_buffer_check(&script, error));

    FM_OWNED(fm_buffer) data = {0};
    policy_hash script_hash;
    policy_hash style_hash;
    FM_TRY(write_data(&data, runs, version, error));
    FM_TRY(hash_for_policy(&script_hash, fm_buffer_text(&script), error));
    FM_TRY(hash_for_policy(&style_hash, fm_embedded_style, error));

    const blank blanks[] = {
        {"{{script hash}}", script_hash.text},     {"{{style hash}}", style_hash.text},
        {"{{server}}", version ? "self" : "none"}, {"{{style}}", fm_embedded_style},
        {"{{data}}", fm_buffer_text(&data)},       {"{{script}}", fm_buffer_text(&script)},
    };
    fill_frame(page, blanks, FM_COUNT(blanks));
    return fm_buffer_check(page, error);
}
