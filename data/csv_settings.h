/* The keys under `data.csv`. Each is 0 where the file itself decides. */
#ifndef FM_DATA_CSV_SETTINGS_H
#define FM_DATA_CSV_SETTINGS_H

#include "base/options.h"

typedef enum fm_csv_header {
    FM_CSV_HEADER = 1,
    FM_CSV_NO_HEADER,
} fm_csv_header;

typedef struct fm_csv_settings {
    fm_csv_header header;
    size_t skip;
    int separator; /* these three are choices, from 1 */
    int decimal;
    int encoding;
} fm_csv_settings;

extern const fm_option fm_csv_keys[];

/* What was chosen, or 0. The encoding is a name that iconv knows. */
char fm_csv_stated_separator(const fm_csv_settings *settings);
char fm_csv_stated_mark(const fm_csv_settings *settings);
const char *fm_csv_stated_encoding(const fm_csv_settings *settings);

#endif
