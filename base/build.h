#ifndef FM_BASE_BUILD_H
#define FM_BASE_BUILD_H

/* The version, the commit and the compiler: "0.1.0 (1a2b3c4, GNU 12.2.0, Release)". */
extern const char fm_build[];

#endif
