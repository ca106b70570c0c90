#include "data/csv_settings.h"

static const char *const separators[] = {"comma", "semicolon", "tab", "bar", "space", NULL};
static const char *const marks[] = {"point", "comma", NULL};

/* All agree with ASCII, so that a file is cut into fields before any of it is converted. */
static const char *const encodings[] = {
    "windows-1250", "windows-1251", "windows-1252", "windows-1253", "windows-1254", "windows-1255",
    "windows-1256", "windows-1257", "iso-8859-2",   "iso-8859-15",  "macintosh",    NULL,
};

const fm_option fm_csv_keys[] = {
    {FM_OPTION(fm_csv_settings, header, maybe),
     .help = "whether the first row names the columns; unset, the rows show it"},
    {FM_OPTION(fm_csv_settings, skip, count), .min = 1, .max = 1e6,
     .help = "the lines above the table; unset, a title and comments are found"},
    {FM_OPTION(fm_csv_settings, separator, choice), .choices = separators,
     .help = "what parts the fields; unset, the rows show it"},
    {FM_OPTION(fm_csv_settings, decimal, choice), .choices = marks,
     .help = "the decimal mark; if it is set, thousands may be grouped"},
    {FM_OPTION(fm_csv_settings, encoding, choice), .choices = encodings,
     .help = "of any text that is neither UTF-8 nor UTF-16"},
    {0},
};

char fm_csv_stated_separator(const fm_csv_settings *settings)
{
    return "\0,;\t| "[settings->separator];
}

char fm_csv_stated_mark(const fm_csv_settings *settings)
{
    return "\0.,"[settings->decimal];
}

const char *fm_csv_stated_encoding(const fm_csv_settings *settings)
{
    return settings->encoding ? encodings[settings->encoding - 1] : NULL;
}
