/* Whole files, in and out. */
#ifndef FM_BASE_FILE_H
#define FM_BASE_FILE_H

#include "base/bytes.h"

/* Replaces `contents` with the file's. Refuses one that is unreadable or over `limit` bytes. */
FM_CHECKED fm_status fm_file_read(fm_buffer *contents, const char *path, size_t limit,
                                  fm_error *error);

/* Leaves either the old file or all of the new one, whatever happens in between. */
FM_CHECKED fm_status fm_file_write(const char *path, fm_bytes contents, fm_error *error);

/* The part of `path` after its last slash. */
const char *fm_file_name(const char *path);

bool fm_file_exists(const char *path);
bool fm_file_is_folder(const char *path);

/* 0 for all but a regular file. */
size_t fm_file_size(const char *path);

/* In any case. `suffixes` are as ".png", and end with NULL. */
bool fm_file_has_suffix(const char *path, const char *const *suffixes);

/* Whether both paths lead to one existing file. */
bool fm_file_same(const char *path, const char *other);

/* Replaces `folder` with the absolute path of the folder that holds `path`. */
FM_CHECKED fm_status fm_file_folder(fm_buffer *folder, const char *path, fm_error *error);

/* Appends the way to `path` from `folder`, such as "../data/a.csv". Both folders must exist. */
FM_CHECKED fm_status fm_file_relative(fm_buffer *out, const char *path, const char *folder,
                                      fm_error *error);

/* What a folder holds, less what is hidden, sorted bytewise. Starts as {0}. */
typedef struct fm_listing {
    size_t count;
    const char **paths;
    fm_arena arena;
} fm_listing;

FM_CHECKED fm_status fm_file_list(fm_listing *listing, const char *folder, fm_error *error);
void fm_listing_cleanup(fm_listing *listing);

/* With all that is in it. Follows no link, and takes a folder that is not there. */
FM_CHECKED fm_status fm_file_remove_folder(const char *folder, fm_error *error);

/* The bytes free on the disk that holds `path`; SIZE_MAX if the system does not say. */
size_t fm_file_room(const char *path);

#endif
