#include "protocol/gauges.h"

#include "base/text.h"

#include <math.h>

static void print_gauge(fm_buffer *page, const fm_gauge *gauge)
{
    const char *name = gauge->name;
    if (gauge->help)
        fm_buffer_print(page, "# HELP fedmeme_%s %s\n# TYPE fedmeme_%s %s\n", name, gauge->help,
                        name, fm_text_ends_with(name, "_total") ? "counter" : "gauge");

    if (isnan(gauge->value))
        return;
    if (gauge->labels)
        fm_buffer_print(page, "fedmeme_%s{%s} %.15g\n", name, gauge->labels, gauge->value);
    else
        fm_buffer_print(page, "fedmeme_%s %.15g\n", name, gauge->value);
}

fm_status fm_gauges_publish(fm_http *http, const fm_gauge *gauges, size_t count, fm_error *error)
{
    if (!http)
        return FM_OK;

    FM_OWNED(fm_buffer) page = {0};
    for (size_t i = 0; i < count; i++)
        print_gauge(&page, &gauges[i]);
    FM_TRY(fm_buffer_check(&page, error));

    FM_TRY(fm_http_publish(http, "/metrics", fm_buffer_text(&page), error));
    return fm_http_publish(http, "/healthz", "ok\n", error);
}
