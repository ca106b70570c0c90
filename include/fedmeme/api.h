/* Marks what libfedmeme and the fedmeme program export. Everything else in them is hidden. */
#ifndef FEDMEME_API_H
#define FEDMEME_API_H

#define FM_API __attribute__((visibility("default")))

#endif
