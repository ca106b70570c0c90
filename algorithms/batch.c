#include "algorithms/batch.h"

static size_t pitch_of(fm_shape shape)
{
    return fm_kernels_pitch(fm_shape_size(shape));
}

/* The input, the same by rows with one to spare, and the labels. */
static size_t bytes_for(fm_shape shape, size_t capacity)
{
    return (2 * capacity + 1) * pitch_of(shape) * sizeof(float) + capacity * sizeof(uint32_t);
}

size_t fm_batch_bytes(const fm_setup *setup, size_t capacity)
{
    return bytes_for(setup->schema.input, capacity);
}

fm_status fm_batch_open(fm_batch *batch, const fm_setup *setup, size_t capacity, fm_error *error)
{
    const fm_intake intake = {setup->schema.input, setup->experiment->data.normalize,
                              &setup->kernels};
    return fm_batch_open_for(batch, intake, capacity, error);
}

fm_status fm_batch_open_for(fm_batch *batch, fm_intake intake, size_t capacity, fm_error *error)
{
    FM_TRY(fm_buffer_resize(&batch->memory, bytes_for(intake.shape, capacity), error));
    batch->intake = intake;
    batch->capacity = capacity;
    batch->input = batch->memory.data;
    batch->by_row = batch->input + capacity * pitch_of(intake.shape);
    batch->labels = (void *)(batch->by_row + (capacity + 1) * pitch_of(intake.shape));
    return FM_OK;
}

void fm_batch_cleanup(fm_batch *batch)
{
    fm_buffer_cleanup(&batch->memory);
}

/* What a stored zero becomes. */
static float black_of(const fm_intake *intake)
{
    return (float)(-intake->normalize.mean / intake->normalize.std);
}

static const char *values_of(const fm_dataset *dataset, size_t row)
{
    return (const char *)dataset->values + row * fm_dataset_row_bytes(dataset);
}

static void normalize(float *to, const fm_intake *intake, const fm_dataset *dataset, size_t row)
{
    const fm_element_kernels *elements = intake->kernels->elements;
    const size_t features = fm_shape_size(intake->shape);
    const double std = intake->normalize.std;
    const float scale = (float)(1 / (fm_encoding_divisor(dataset->encoding) * std));
    const void *values = values_of(dataset, row);

    if (dataset->columns) {
        fm_columns_encode(to, dataset->columns, values);
        values = to;
    }
    if (dataset->encoding == FM_PIXELS)
        elements->widen(to, values, features, scale, black_of(intake));
    else
        elements->affine(to, values, features, scale, black_of(intake));
}

/* As torchvision's RandomCrop with padding, and then RandomHorizontalFlip. */
static void crop_and_flip(float *to, const float *from, const fm_intake *intake,
                          const fm_augmentation *augment, fm_random *random)
{
    const fm_shape shape = intake->shape;
    const float black = black_of(intake);
    const size_t top = fm_random_below(random, 2 * augment->crop + 1);
    const size_t left = fm_random_below(random, 2 * augment->crop + 1);
    const bool flips = augment->flip && fm_random_below(random, 2) == 1;

    for (size_t channel = 0; channel < shape.channels; channel++) {
        for (size_t y = 0; y < shape.height; y++) {
            for (size_t x = 0; x < shape.width; x++) {
                /* In the padding before the image these wrap around, to past its end. */
                const size_t from_y = y + top - augment->crop;
                const size_t from_x = (flips ? shape.width - 1 - x : x) + left - augment->crop;
                const bool inside = from_y < shape.height && from_x < shape.width;
                *to++ =
                    inside ? from[(channel * shape.height + from_y) * shape.width + from_x] : black;
            }
        }
    }
}

void fm_batch_fill(fm_batch *batch, fm_rows rows, size_t first, const fm_augmentation *augment,
                   fm_random random)
{
    const fm_intake *intake = &batch->intake;
    const size_t pitch = pitch_of(intake->shape);
    const bool augments = augment && (augment->crop > 0 || augment->flip);
    float *spare = batch->by_row + batch->capacity * pitch;

    batch->rows = fm_min(rows.count - first, batch->capacity);
    for (size_t i = 0; i < batch->rows; i++) {
        if (first + i + 1 < rows.count)
            fm_rows_prefetch(rows, first + i + 1);

        const size_t row = fm_rows_at(rows, first + i);
        float *to = batch->by_row + i * pitch;
        normalize(augments ? spare : to, intake, rows.dataset, row);
        if (augments)
            crop_and_flip(to, spare, intake, augment, &random);
        batch->labels[i] = rows.dataset->labels[row];
    }

    intake->kernels->elements->transpose(batch->input, batch->rows, batch->by_row, pitch,
                                         batch->rows, fm_shape_size(intake->shape));
}

void fm_batch_mix(fm_batch *batch, float share)
{
    const size_t rows = batch->rows;
    for (size_t feature = 0; feature < fm_shape_size(batch->intake.shape); feature++) {
        float *line = batch->input + feature * rows;
        for (size_t row = 0; row < rows / 2; row++) {
            const float moved = share * (line[rows - 1 - row] - line[row]);
            line[row] += moved;
            line[rows - 1 - row] -= moved;
        }
    }
}
