/* NumPy's .npz files: zip archives with one array (npy.h) in each member. By libzip. */
#ifndef FM_DATA_ARRAYS_NPZ_H
#define FM_DATA_ARRAYS_NPZ_H

#include "data/arrays/npy.h"

typedef struct zip fm_npz;

FM_CHECKED fm_status fm_npz_open(fm_npz **out, const char *path, fm_error *error);
void fm_npz_close(fm_npz *npz);
FM_DEFINE_CLEANUP(fm_npz, fm_npz_close)

/* The members of the archive, and the name of one as NumPy gives it: empty if it is no array. */
size_t fm_npz_count(fm_npz *npz);
fm_phrase fm_npz_name(fm_npz *npz, size_t index);

#define FM_NO_ARRAY SIZE_MAX

/* By its name in any case. None is found if there are two, such as x and X. */
size_t fm_npz_find(fm_npz *npz, const char *name);

/* The member that says what a table's columns are, as fm_columns_write does. NumPy passes it by. */
#define FM_NPZ_COLUMNS "columns.json"

/* Replaces `contents` with those of the member of that name; with nothing if there is none. */
FM_CHECKED fm_status fm_npz_read_member(fm_buffer *contents, fm_npz *npz, const char *name,
                                        size_t limit, fm_error *error);

/* An array with its header read. Starts as {0}, and must not outlive its archive. */
typedef struct fm_npz_array {
    fm_phrase name;
    fm_npy npy;
    fm_npy_source source;
} fm_npz_array;

/* Refuses a size that the archive, of `path`, is too small to hold. Messages name the array. */
FM_CHECKED fm_status fm_npz_array_open(fm_npz_array *array, fm_npz *npz, size_t index,
                                       const char *path, fm_error *error);

/* Call after the last item: only then is the checksum known. */
FM_CHECKED fm_status fm_npz_array_finish(const fm_npz_array *array, fm_error *error);
void fm_npz_array_cleanup(fm_npz_array *array);

#endif
