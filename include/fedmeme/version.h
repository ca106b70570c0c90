/* The release that these headers belong to. The build reads it from here. */
#ifndef FEDMEME_VERSION_H
#define FEDMEME_VERSION_H

#define FM_VERSION "0.1.0"

#endif
