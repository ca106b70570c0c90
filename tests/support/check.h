/* cmocka, and assertions for fedmeme's own types. */
#ifndef FM_TESTS_CHECK_H
#define FM_TESTS_CHECK_H

#include "base/memory.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* A test that needs no fixture. */
#define TEST(name) static void name(__attribute__((unused)) void **state)

/* What every call under test is given to fill: `assert_ok(fm_thing(&out, &check_error))`. */
extern fm_error check_error;

#define assert_ok(call) assert_status(call, FM_OK, "")

/* The call must end in that status, and with `words` somewhere in its message. */
#define assert_refused(call, words) assert_status(call, FM_INVALID, words)
#define assert_failed(call, words) assert_status(call, FM_FAILED, words)
#define assert_status(call, wanted, words) check_status(call, wanted, words, __FILE__, __LINE__)

#define assert_contains(text, words) check_contains(text, words, __FILE__, __LINE__)

/* NaN is near nothing. */
#define assert_near(got, wanted, tolerance) check_near(got, wanted, tolerance, __FILE__, __LINE__)

/* A score as a network has them, without AUC or NDCG. */
#define plain_score(model, split, loss, accuracy, samples) \
    ((fm_score){model, split, loss, accuracy, samples, NAN, NAN, 0})

/* Ends the test, and unlike cmocka's assertions, lets the analyser know. */
#define require(condition) \
    ((condition) ? (void)0 : check_fail(__FILE__, __LINE__, "expected %s", #condition))

_Noreturn FM_PRINTF(3) void check_fail(const char *file, int line, const char *format, ...);
void check_contains(const char *text, const char *words, const char *file, int line);
void check_near(double got, double wanted, double tolerance, const char *file, int line);

static inline void check_status(fm_status got, fm_status wanted, const char *words,
                                const char *file, int line)
{
    if (got != wanted)
        check_fail(file, line, "status %d, not %d: %s", got, wanted,
                   got == FM_OK ? "" : check_error.message);
    if (got != FM_OK)
        check_contains(check_error.message, words, file, line);
}

#endif
