/*
 * Domains made by turning images, as in Rotated MNIST (Ghifary et al., arXiv 1508.07680). With D
 * angles, row r and node n + 1 belong to domain r % D and n % D, counting from 0.
 */
#include "data/partitions/partitioner.h"

#include <math.h>

typedef struct settings {
    fm_list angles; /* of double, as is the next */
    fm_list test;
} settings;

/* The four pixels that one is blended from. What lies outside the image has no weight. */
typedef struct blend {
    uint32_t from[4];
    float weight[4];
} blend;

static void plan_turn(blend *blends, fm_shape shape, double degrees)
{
    const double sine = sin(degrees * M_PI / 180);
    const double cosine = cos(degrees * M_PI / 180);
    const double right = (double)shape.width - 1;
    const double bottom = (double)shape.height - 1;

    for (size_t row = 0; row < shape.height; row++) {
        for (size_t column = 0; column < shape.width; column++, blends++) {
            const double across = (double)column - right / 2;
            const double down = (double)row - bottom / 2;
            const double x = right / 2 + cosine * across - sine * down;
            const double y = bottom / 2 + sine * across + cosine * down;

            for (size_t corner = 0; corner < 4; corner++) {
                const double near_x = floor(x) + (corner & 1 ? 1 : 0);
                const double near_y = floor(y) + (corner & 2 ? 1 : 0);
                const bool inside =
                    near_x >= 0 && near_x <= right && near_y >= 0 && near_y <= bottom;
                blends->from[corner] = inside ? (uint32_t)(near_y * (right + 1) + near_x) : 0;
                blends->weight[corner] =
                    inside ? (float)((1 - fabs(x - near_x)) * (1 - fabs(y - near_y))) : 0;
            }
        }
    }
}

static void turn_plane(void *plane, float *copy, fm_encoding encoding, const blend *blends,
                       size_t count)
{
    uint8_t *pixels = plane;
    float *floats = plane;
    for (size_t i = 0; i < count; i++)
        copy[i] = encoding == FM_PIXELS ? (float)pixels[i] : floats[i];

    for (size_t i = 0; i < count; i++) {
        float value = 0;
        for (size_t corner = 0; corner < 4; corner++)
            value += blends[i].weight[corner] * copy[blends[i].from[corner]];
        if (encoding == FM_PIXELS)
            pixels[i] = (uint8_t)(int)(value + 0.5F);
        else
            floats[i] = value;
    }
}

static fm_status turn(fm_dataset *dataset, fm_list angles, fm_error *error)
{
    const fm_shape shape = dataset->shape;
    const size_t row_bytes = fm_dataset_row_bytes(dataset);
    FM_OWNED_MEMORY blend *blends = NULL;
    FM_OWNED_MEMORY float *copy = NULL;
    FM_TRY(FM_NEW(blends, shape.height * shape.width, error));
    FM_TRY(FM_NEW(copy, shape.height * shape.width, error));

    for (size_t domain = 0; domain < angles.count; domain++) {
        plan_turn(blends, shape, ((const double *)angles.items)[domain]);
        for (size_t row = domain; row < dataset->rows; row += angles.count)
            for (size_t at = 0; at < row_bytes; at += row_bytes / shape.channels)
                turn_plane((char *)dataset->values + row * row_bytes + at, copy, dataset->encoding,
                           blends, shape.height * shape.width);
    }
    return FM_OK;
}

static fm_status alter(fm_data *data, const void *given, fm_error *error)
{
    const settings *s = given;
    if (data->train.shape.flat)
        return FM_REFUSE(error, "only images can be rotated, and the data has flat rows; for a "
                                "table's own domains, use the partition \"column\"");
    FM_TRY(turn(&data->train, s->angles, error));
    return turn(&data->test, s->test.count > 0 ? s->test : s->angles, error);
}

static fm_status prepare(fm_partition *partition, fm_random *random, fm_error *error)
{
    const size_t domains = ((const settings *)partition->settings)->angles.count;
    const size_t nodes = partition->nodes;
    if (nodes < domains)
        return FM_REFUSE(error, "%zu angles need as many nodes at least, and there are %zu",
                         domains, nodes);
    FM_TRY(fm_deal_start(partition, error));

    /* The nodes of a domain take its rows in turn. */
    uint32_t dealt = 0;
    for (size_t n = 0; n < nodes; n++) {
        const size_t sharers = fm_divide_up(nodes - n % domains, domains);
        for (size_t row = n; row < partition->data->train.rows; row += sharers * domains)
            partition->order[dealt++] = (uint32_t)row;
        partition->starts[n + 1] = dealt;
    }

    fm_deal_mix(partition, random);
    return FM_OK;
}

static fm_status check(const void *given, fm_error *error)
{
    return ((const settings *)given)->angles.count > 0
               ? FM_OK
               : FM_REFUSE(error, "`angles` is empty; give one for each domain");
}

static const fm_option angle_option = {.type = &fm_type_real, .min = -360, .max = 360};

static const fm_option options[] = {
    {FM_OPTION(settings, angles, list), .fallback = "[0, 15, 30, 45, 60]", .item = &angle_option,
     .item_size = sizeof(double),
     .help = "degrees counter-clockwise, one for each domain; nodes are given them in turn"},
    {FM_OPTION(settings, test, list), .fallback = "[]", .item = &angle_option,
     .item_size = sizeof(double),
     .help = "those of the test set, such as [75] for a domain that no node has; empty, the same"},
    {0},
};

const fm_partitioner fm_partitioner_rotated = {
    .kind = {.name = "rotated",
             .help = "Each node's images are all turned by one angle, so that nodes differ in "
                     "their domains and not in their classes.",
             .options = options,
             .settings_size = sizeof(settings),
             .check = check},
    .splits_queries = true,
    .prepare = prepare,
    .alter = alter,
};
