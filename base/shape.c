#include "base/shape.h"

#include <ctype.h>
#include <stdlib.h>

fm_status fm_shape_parse(fm_shape *shape, const char *text, fm_error *error)
{
    size_t sizes[3];
    size_t count = 0;

    for (const char *at = text; count < FM_COUNT(sizes) && isdigit((unsigned char)*at);) {
        char *end;
        sizes[count] = strtoull(at, &end, 10);
        if (sizes[count] == 0 || sizes[count] > UINT32_MAX)
            break;

        count++;
        if (!*end && count != 2) {
            *shape =
                count == 1 ? fm_shape_flat(sizes[0]) : fm_shape_image(sizes[0], sizes[1], sizes[2]);
            return FM_OK;
        }
        at = *end == 'x' ? end + 1 : end;
    }
    return FM_REFUSE(error, "\"%s\" is not a shape, such as 784 or 1x28x28", text);
}
