#include "algorithms/boost/order.h"

void fm_put_order(fm_buffer *question, const fm_sapling *sapling, size_t output)
{
    const fm_branching *branchings = sapling->branchings.data;
    const fm_order_head head = {sapling->search.units, (uint32_t)output, sapling->twins,
                                sapling->branchings.size / sizeof *branchings};
    FM_PUT(question, head);
    for (size_t n = 0; n < head.count; n++)
        FM_PUT(question, branchings[n].cut);
}

static bool has_last_sides(const fm_order *order)
{
    const fm_twins twins = order->head.twins;
    const size_t count = order->head.count;
    if (count == 0)
        return twins.count == 1 && twins.leaves[0] == 0;

    return twins.count == 2 && fm_max(twins.leaves[0], twins.leaves[1]) == count &&
           fm_min(twins.leaves[0], twins.leaves[1]) == order->cuts[count - 1].leaf;
}

fm_status fm_get_order(fm_order *order, fm_reader *question, const fm_grove *grove, fm_error *error)
{
    const fm_order_head *head = &order->head;
    FM_GET(question, order->head);
    order->cuts = fm_get_bytes(question, fm_multiply(head->count, sizeof(fm_cut))).data;

    bool is_sound = !question->failed && head->output < grove->outputs &&
                    head->units.count_shift < 64 && head->count < FM_MOST_LEAVES &&
                    has_last_sides(order);
    for (size_t n = 0; is_sound && n < head->count; n++)
        is_sound = order->cuts[n].leaf <= n && order->cuts[n].column < grove->columns;
    return is_sound ? FM_OK : FM_REFUSE(error, "the question about a split is malformed");
}

size_t fm_order_bytes(const fm_boosting *settings)
{
    return sizeof(fm_order_head) + settings->num_leaves * sizeof(fm_cut);
}

fm_status fm_order_draw(fm_buffer *strips, const fm_experiment *experiment, const fm_grove *grove,
                        size_t output, fm_error *error)
{
    return fm_strips_draw(
        strips, grove->features, grove->columns, fm_boosting_of(experiment)->feature_fraction,
        fm_random_stream(experiment->seed, FM_FOR_COLUMNS, 0, grove->trees + output), error);
}
