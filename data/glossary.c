#include "data/glossary.h"

#include "data/decimal.h"

#include <iconv.h>
#include <stdlib.h>
#include <strings.h>
#include <utf8proc.h>

/* Memory that utf8proc has allocated. */
typedef utf8proc_uint8_t mapped;
FM_DEFINE_CLEANUP(mapped, free)

bool fm_is_missing(const char *text, const fm_data_settings *settings)
{
    const char *const *words = settings->missing.items;
    for (size_t i = 0; *text && i < settings->missing.count; i++)
        if (strcasecmp(text, words[i]) == 0)
            return true;
    return !*text;
}

static fm_status convert(fm_buffer *utf8, const char *text, const char *encoding, fm_error *error)
{
    FM_OWNED(fm_buffer) copy = {0};
    FM_TRY(fm_buffer_assign(&copy, fm_bytes_of(text), error));
    FM_TRY(fm_buffer_zero(utf8, 3 * copy.size, error));

    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return FM_REFUSE(error, "this system cannot read %s; save the file as UTF-8", encoding);

    char *from = copy.data;
    char *to = utf8->data;
    size_t left = copy.size;
    size_t room = utf8->size;
    iconv(converter, &from, &left, &to, &room);
    iconv(converter, NULL, NULL, &to, &room);
    iconv_close(converter);
    return left == 0 ? FM_OK
                     : FM_REFUSE(error, "the text is neither UTF-8 nor %s; check data.csv.encoding",
                                 encoding);
}

static utf8proc_int32_t plain_space(utf8proc_int32_t character, void *unused)
{
    (void)unused;
    return character == 0xa0 ? ' ' : character;
}

/* NULL if `text` is not UTF-8. */
static mapped *compose(const char *text, int more_options)
{
    mapped *result = NULL;
    const int options = UTF8PROC_NULLTERM | UTF8PROC_STABLE | UTF8PROC_COMPOSE | more_options;
    utf8proc_map_custom((const mapped *)text, 0, &result, (utf8proc_option_t)options, plain_space,
                        NULL);
    return result;
}

fm_status fm_name_decode(fm_buffer *name, const char *text, const fm_data_settings *settings,
                         fm_error *error)
{
    FM_OWNED(mapped) *composed = compose(text, 0);
    if (!composed) {
        if (!settings->csv.encoding)
            return FM_REFUSE(error,
                             "the text is not UTF-8; set data.csv.encoding, which for Excel in "
                             "Western Europe and the Americas is \"windows-1252\"");
        FM_TRY(convert(name, text, fm_csv_stated_encoding(&settings->csv), error));
        composed = compose(name->data, 0);
    }
    if (!composed)
        return FM_FAIL(error, "out of memory");

    const char *start = (const char *)composed + strspn((const char *)composed, " ");
    size_t length = strlen(start);
    while (length > 0 && start[length - 1] == ' ')
        length--;
    return fm_buffer_assign(name, (fm_bytes){start, length}, error);
}

fm_phrase fm_name_gist(const char *name)
{
    FM_OWNED(mapped) *folded = compose(name, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_LUMP);
    fm_phrase gist = {{0}};
    size_t length = 0;
    for (const char *at = folded ? (const char *)folded : name; *at; at++)
        if (*at != ' ' && *at != '_' && (*at != '.' || at[1]) && length + 1 < sizeof gist.text)
            gist.text[length++] = *at;
    return gist;
}

/* A whole number gets its plain digits, unless it has only digits, as the code 007 does. */
static fm_status respell(fm_buffer *name, const fm_glossary *glossary, fm_error *error)
{
    const char *text = fm_buffer_text(name);
    uint32_t unused;
    if (fm_classes_find(&unused, glossary->names, text))
        return FM_OK;

    double number;
    fm_decimals seen = {.mark = fm_csv_stated_mark(&glossary->settings->csv),
                        .key = "data.csv.decimal"};
    fm_phrase plain = {{0}};
    if (strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0) {
        plain = fm_name_gist(text);
    } else if (text[strspn(text, "0123456789")] && fm_decimal_parse(&number, &seen, text)) {
        /* What may be a code, as 1e5 or 038.0, or have another value, as 1,000, stays. */
        const bool is_sure = !seen.has_doubts || !*seen.doubtful[1].text;
        const bool is_code = (!glossary->labels && strpbrk(text, "eE") && !strpbrk(text, ".,")) ||
                             (text[0] == '0' && strspn(text, "0123456789") > 1);
        if (number == floor(number) && fabs(number) < 0x1p53 && is_sure && !is_code)
            plain = fm_phrase_of("%.0f", number + 0);
        else if (number != floor(number) && glossary->labels && !glossary->literal)
            return FM_REFUSE(error,
                             "the label %.60s is not a whole number; set data.task to \"regress\", "
                             "or data.label to another column, or list this one in "
                             "data.categorical",
                             text);
    }
    return *plain.text ? fm_buffer_assign(name, fm_bytes_of(plain.text), error) : FM_OK;
}

static fm_status add_gist(fm_glossary *glossary, const char *name, fm_error *error)
{
    return json_object_set_new_nocheck(glossary->gists, fm_name_gist(name).text,
                                       json_string(name)) == 0
               ? FM_OK
               : FM_FAIL(error, "out of memory");
}

static fm_status add_name(fm_glossary *glossary, const char *name, fm_error *error)
{
    fm_classes *names = glossary->names;
    const char *alike = fm_json_string(glossary->gists, fm_name_gist(name).text);
    if (*alike && !glossary->literal)
        return FM_REFUSE(
            error,
            "\"%.95s\" is nearly \"%s\"; spell them alike, or if they differ, list the "
            "column in data.categorical",
            name, alike);
    if (names->fixed_by)
        return FM_REFUSE(error, "the label \"%.95s\" is not in %s", name, names->fixed_by);

    const fm_status status = fm_classes_add(names, fm_bytes_of(name), error);
    if (status == FM_INVALID && !glossary->labels) {
        const fm_error cause = *error;
        return FM_REFUSE(error, "%s; if this is free text, list it in data.ignore", cause.message);
    }
    FM_TRY(status);
    return add_gist(glossary, name, error);
}

static fm_status look_up(uint32_t *number, fm_glossary *glossary, const char *text, fm_error *error)
{
    *number = FM_NO_NAME;
    if (fm_is_missing(text, glossary->settings))
        return FM_OK;

    FM_OWNED(fm_buffer) name = {0};
    FM_TRY(fm_name_decode(&name, text, glossary->settings, error));
    FM_TRY(respell(&name, glossary, error));
    if (fm_is_missing(name.data, glossary->settings) ||
        fm_classes_find(number, glossary->names, name.data))
        return FM_OK;

    *number = (uint32_t)glossary->names->count;
    return add_name(glossary, name.data, error);
}

static fm_status start(fm_glossary *glossary, fm_error *error)
{
    glossary->numbers = json_object();
    glossary->gists = json_object();
    for (size_t i = 0; i < glossary->names->count; i++)
        FM_TRY(add_gist(glossary, fm_classes_names(glossary->names)[i].text, error));
    return FM_OK;
}

fm_status fm_glossary_take(uint32_t *number, fm_glossary *glossary, const char *text,
                           fm_error *error)
{
    const json_t *known = json_object_get(glossary->numbers, text);
    if (known) {
        *number = (uint32_t)json_integer_value(known);
        return FM_OK;
    }

    if (!glossary->gists)
        FM_TRY(start(glossary, error));
    FM_TRY(look_up(number, glossary, text, error));
    return json_object_set_new_nocheck(glossary->numbers, text, json_integer(*number)) == 0
               ? FM_OK
               : FM_FAIL(error, "out of memory");
}

void fm_glossary_cleanup(fm_glossary *glossary)
{
    json_decref(glossary->numbers);
    json_decref(glossary->gists);
}
