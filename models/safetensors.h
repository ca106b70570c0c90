/*
 * A network's weights as a safetensors file:
 *
 *     u64      the length of the header
 *     header   JSON: {NAME: {"dtype", "shape", "data_offsets"}, ..., "__metadata__": {KEY: TEXT}}
 *     data     the tensors, little-endian, at their offsets
 */
#ifndef FM_MODELS_SAFETENSORS_H
#define FM_MODELS_SAFETENSORS_H

#include "models/network.h"

/* Replaces the contents of `file`. `metadata` is an object of strings. */
FM_CHECKED fm_status fm_safetensors_encode(fm_buffer *file, const fm_network *network,
                                           const float *weights, json_t *metadata, fm_error *error);

/*
 * The file must hold the network's tensors and no others, in F32, F64, F16 or BF16, all finite.
 * BatchNorm's "num_batches_tracked" is passed over.
 */
FM_CHECKED fm_status fm_safetensors_decode(float *weights, const fm_network *network, fm_bytes file,
                                           fm_error *error);

/* A new reference to the file's metadata, or to an empty object. */
FM_CHECKED fm_status fm_safetensors_metadata(json_t **metadata, fm_bytes file, fm_error *error);

#endif
