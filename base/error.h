/* Errors and assertions. Bad input is an error; a broken invariant is an assertion. */
#ifndef FM_BASE_ERROR_H
#define FM_BASE_ERROR_H

#include <fedmeme/status.h>

#define FM_CHECKED __attribute__((warn_unused_result))
#define FM_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))

/* Each fills `error` from a printf format and yields a status: `return FM_REFUSE(error, ...)`. */
#define FM_FAIL(error, ...) (fm_error_set(error, __VA_ARGS__), FM_FAILED)
#define FM_REFUSE(error, ...) (fm_error_set(error, __VA_ARGS__), FM_INVALID)
#define FM_STOP(error) (fm_error_set(error, "stopped on request"), FM_STOPPED)

/* Returns from the calling function unless `call` succeeds. */
#define FM_TRY(call)              \
    do {                          \
        fm_status tried = (call); \
        if (tried != FM_OK)       \
            return tried;         \
    } while (0)

/* FM_TRY that also says where: the printf format goes in front of the message. */
#define FM_TRY_IN(call, error, ...)              \
    do {                                         \
        fm_status tried = (call);                \
        if (tried != FM_OK) {                    \
            fm_error_prefix(error, __VA_ARGS__); \
            return tried;                        \
        }                                        \
    } while (0)

/* Checked in every build. */
#define FM_ASSERT(condition) ((condition) ? (void)0 : fm_abort(__FILE__, __LINE__, #condition))

FM_PRINTF(2) void fm_error_set(fm_error *error, const char *format, ...);

/* Turns "message" into "prefix: message". */
FM_PRINTF(2) void fm_error_prefix(fm_error *error, const char *format, ...);

_Noreturn void fm_abort(const char *file, int line, const char *condition);

#endif
