#include "protocol/name.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    SERIAL_DIGITS = 16
};

static const char ALLOWED[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-";

fm_status fm_name_check(const char *name, fm_error *error)
{
    const size_t length = strlen(name);
    if (length == 0 || length > FM_LONGEST_NAME || strspn(name, ALLOWED) < length ||
        name[0] == '.' || name[0] == '-')
        return FM_REFUSE(error,
                         "\"%.64s\" cannot be a name; use 1 to %d letters, digits, '.', '_' and "
                         "'-', and start with neither '.' nor '-'",
                         name, FM_LONGEST_NAME);
    return FM_OK;
}

fm_status fm_identity_parse(fm_identity *identity, const char *common_name, fm_error *error)
{
    const char *colon = strrchr(common_name, ':');
    const bool numbered = colon && strlen(colon + 1) == SERIAL_DIGITS &&
                          strspn(colon + 1, "0123456789abcdef") == SERIAL_DIGITS;
    const size_t length = numbered ? (size_t)(colon - common_name) : strlen(common_name);

    const fm_phrase name = fm_phrase_of("%.*s", (int)length, common_name);
    FM_TRY(fm_name_check(name.text, error));

    *identity = (fm_identity){.serial = numbered ? strtoull(colon + 1, NULL, 16) : 0};
    memcpy(identity->name, name.text, length);
    return FM_OK;
}

fm_phrase fm_identity_text(const fm_identity *identity)
{
    return fm_phrase_of("%s:%0*" PRIx64, identity->name, SERIAL_DIGITS, identity->serial);
}
