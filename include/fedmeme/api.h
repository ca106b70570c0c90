/* Marks what libfedmeme and the fedmeme program export. Everything else in them is hidden. */
#ifndef FEDMEME_API_H
#define FEDMEME_API_H

#ifdef __cplusplus
#define FM_API extern "C" __attribute__((visibility("default")))
#else
#define FM_API extern __attribute__((visibility("default")))
#endif

#endif
