/* How every fedmeme function that can fail reports it. */
#ifndef FEDMEME_STATUS_H
#define FEDMEME_STATUS_H

typedef enum fm_status {
    FM_OK = 0,
    FM_FAILED,  /* the work could not be done: no memory, a full disk, training diverged */
    FM_INVALID, /* the input is wrong, and trying again will not help */
    FM_STOPPED, /* the caller asked for a stop */
} fm_status;

/* Filled whenever a function returns anything but FM_OK: what was wrong, where, and what to do. */
typedef struct fm_error {
    char message[1024];
} fm_error;

#endif
