#include "protocol/refusals.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

/* A flood that never ends writes under 4 MB a day. */
static const double LINES_A_SECOND = 0.2;
static const double LINES_AT_ONCE = 50;

static bool may_log(fm_refusals *refusals, double now)
{
    return fm_allowance_take(&refusals->lines, LINES_A_SECOND, LINES_AT_ONCE, now);
}

void fm_refusals_add(fm_refusals *refusals, double now, const char *peer, const char *format, ...)
{
    refusals->total++;
    if (!may_log(refusals, now)) {
        refusals->unlogged++;
        return;
    }

    char reason[sizeof(fm_error) + sizeof(fm_phrase)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);

    const fm_phrase more =
        fm_phrase_of(" (and %s more, too many to log)", fm_text_count(refusals->unlogged).text);
    fm_log_write(refusals->log, FM_WARNING, "refused", peer, "%s%s", reason,
                 refusals->unlogged > 0 ? more.text : "");
    refusals->unlogged = 0;
}

void fm_refusals_catch_up(fm_refusals *refusals, double now)
{
    if (refusals->unlogged == 0 || !may_log(refusals, now))
        return;

    fm_log_write(refusals->log, FM_WARNING, "refused", NULL, "%s more, too many to log",
                 fm_text_count(refusals->unlogged).text);
    refusals->unlogged = 0;
}
