#include "algorithms/routes/complaints.h"

#include "algorithms/mean.h"

#include <stdlib.h>

typedef struct hearing {
    fm_complaint complaint;
    size_t by;
} hearing;

static fm_flaw flaw_of(const fm_element_kernels *elements, const fm_tensor *tensor,
                       const float *meme, const float *base)
{
    const float *values = meme + tensor->offset;
    const float size = base ? elements->magnitude(base + tensor->offset, tensor->size) : 0;
    const float moved = base ? elements->distance(values, base + tensor->offset, tensor->size)
                             : elements->magnitude(values, tensor->size);
    if (!isfinite(moved))
        return FM_NOT_FINITE;

    const bool fits =
        moved <= fm_mean_range(size, tensor->statistic) &&
        !fm_span_has_negative_variance((fm_span){tensor, tensor->offset, tensor->size}, meme);
    return fits ? FM_SOUND : FM_OUT_OF_RANGE;
}

fm_complaint fm_complaint_about(const fm_setup *setup, size_t node, fm_bytes meme,
                                const float *base)
{
    const fm_sharing *sharing = &setup->sharing;
    if (meme.size != fm_sharing_bytes(sharing))
        return (fm_complaint){node, .flaw = FM_MISSHAPEN};

    for (size_t t = 0; t < sharing->tensor_count; t++) {
        const fm_flaw flaw =
            flaw_of(setup->kernels.elements, &sharing->tensors[t], meme.data, base);
        if (flaw != FM_SOUND)
            return (fm_complaint){node, flaw, t};
    }
    return (fm_complaint){node, .flaw = FM_SOUND};
}

void fm_complaint_explain(fm_rejection *rejection, const fm_setup *setup, fm_complaint complaint)
{
    static const char *const reasons[] = {
        [FM_SOUND] = "",
        [FM_ABSENT] = "absent",
        [FM_MISSHAPEN] = "misshapen",
        [FM_NOT_FINITE] = "not finite",
        [FM_OUT_OF_RANGE] = "out of range",
    };
    const char *tensor =
        complaint.flaw >= FM_NOT_FINITE ? setup->sharing.tensors[complaint.tensor].name : "";
    fm_reject(rejection, tensor, "%s", reasons[complaint.flaw]);
}

void fm_put_complaint(fm_buffer *complaints, fm_complaint complaint)
{
    if (complaint.flaw == FM_SOUND || complaints->size / FM_COMPLAINT_BYTES == FM_MOST_COMPLAINTS)
        return;

    fm_put_u32(complaints, complaint.node);
    fm_put_u8(complaints, complaint.flaw);
    fm_put_u32(complaints, complaint.tensor);
}

bool fm_complaints_hear(fm_buffer *heard, const fm_setup *setup, size_t by, fm_reader reader)
{
    const size_t before = heard->size;
    reader.failed |= reader.rest.size / FM_COMPLAINT_BYTES > FM_MOST_COMPLAINTS;

    while (reader.rest.size > 0 && !reader.failed) {
        const size_t node = fm_get_u32(&reader);
        const size_t flaw = fm_get_u8(&reader);
        const size_t tensor = fm_get_u32(&reader);
        reader.failed |= node < 1 || node > setup->experiment->nodes || flaw == FM_SOUND ||
                         flaw > FM_OUT_OF_RANGE || tensor >= setup->sharing.tensor_count;
        fm_buffer_append(heard, &(hearing){{node, (fm_flaw)flaw, tensor}, by}, sizeof(hearing));
    }

    heard->size = reader.failed ? before : heard->size;
    return !reader.failed;
}

static int by_grievance(const hearing *a, const hearing *b)
{
    const int order = fm_compare(a->complaint.node, b->complaint.node);
    return order != 0 ? order : fm_compare(a->complaint.flaw, b->complaint.flaw);
}

static int by_grievance_then_node(const void *a, const void *b)
{
    const int order = by_grievance(a, b);
    return order != 0 ? order : fm_compare(((const hearing *)a)->by, ((const hearing *)b)->by);
}

fm_status fm_complaints_record(fm_buffer *rejections, fm_buffer *heard, const fm_setup *setup,
                               fm_error *error)
{
    hearing *all = heard->data;
    const size_t count = heard->size / sizeof *all;
    FM_TRY(fm_buffer_check(heard, error));
    if (count > 0)
        qsort(all, count, sizeof *all, by_grievance_then_node);

    for (size_t first = 0, next = 0; first < count; first = next) {
        while (next < count && by_grievance(&all[first], &all[next]) == 0)
            next++;

        fm_rejection why = {0};
        fm_rejection rejection = {.node = all[first].complaint.node};
        fm_complaint_explain(&why, setup, all[first].complaint);
        fm_reject(&rejection, why.tensor, "%s: left out by node %zu%s", why.reason, all[first].by,
                  next - first > 1 ? fm_phrase_of(" and %zu more", next - first - 1).text : "");
        fm_buffer_append(rejections, &rejection, sizeof rejection);
    }

    fm_buffer_clear(heard);
    return FM_OK;
}
