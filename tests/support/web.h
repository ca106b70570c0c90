/* A web server on loopback that serves the folder site/, as well or as badly as it is told to. */
#ifndef FM_TESTS_WEB_H
#define FM_TESTS_WEB_H

#include "base/text.h"

typedef enum web_manner {
    WEB_WELL,     /* with ranges, and a checksum as ETag */
    WEB_NO_RANGE, /* always the whole file */
    WEB_DROP,     /* hangs up after half of what it has promised */
    WEB_STALL,    /* goes silent there, until the client hangs up */
    WEB_ENDLESS,  /* names no length, and sends zeros until the client hangs up */
    WEB_BUSY,     /* 503 */
    WEB_REDIRECT, /* to the URL that the file holds */
} web_manner;

/* Also sets FEDMEME_MIRROR to the server, and only then lifts FEDMEME_OFFLINE. */
void web_start(void);
void web_stop(void);

/* The manners of the next requests, and WEB_WELL after them. Forgets the requests so far. */
#define web_plan(...) web_plan_list((const web_manner[WEB_LONGEST_PLAN]){__VA_ARGS__})
enum {
    WEB_LONGEST_PLAN = 16
};
void web_plan_list(const web_manner *manners);

fm_phrase web_url(const char *path);

/* The target of each, with "@FIRST" if it asked for a range, and then a space. */
const char *web_requests(void);

#endif
