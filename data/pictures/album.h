/* The pictures under a folder, found and put in order, and not yet opened. */
#ifndef FM_DATA_PICTURES_ALBUM_H
#define FM_DATA_PICTURES_ALBUM_H

#include "data/classes.h"

enum {
    FM_DEEPEST_ALBUM = 8 /* folders below the one that is named */
};

typedef struct fm_album_entry {
    const char *path;
    uint32_t label;
    double turn; /* how far through its class it stands, from 0 to 1 */
} fm_album_entry;

/* Starts as {0}. */
typedef struct fm_album {
    size_t count;
    fm_buffer entries;
    json_t *visited; /* the path of each folder, by its device and inode */
    fm_arena arena;
} fm_album;

/*
 * With `classes`, each folder in `path` is a class, and the classes take turns in proportion to
 * their sizes: the first rows, which a limit keeps, and the last, which a node holds out, both have
 * their share of each. Without, `path` may be one picture, and names are in bytewise order.
 */
FM_CHECKED fm_status fm_album_open(fm_album *album, const char *path, fm_classes *classes,
                                   fm_error *error);

/* Refuses `path` if its classes seem to lie a level further down, as in site-a/cat, site-b/cat. */
FM_CHECKED fm_status fm_album_check_level(const fm_album *album, const char *path, fm_error *error);
void fm_album_cleanup(fm_album *album);

static inline fm_album_entry *fm_album_at(const fm_album *album, size_t index)
{
    return (fm_album_entry *)album->entries.data + index;
}

#endif
