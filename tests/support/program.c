#include "tests/support/program.h"

#include "base/clock.h"
#include "tests/support/rig.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const double DEADLINE_SECONDS = 60;

/* A small pipe holds a run back, so that it cannot get far ahead of the test that reads it. */
static void open_pipe(int ends[2])
{
    require(pipe2(ends, O_CLOEXEC) == 0);
    require(fcntl(ends[0], F_SETPIPE_SZ, 4096) > 0);
}

static void open_terminal(int ends[2])
{
    ends[0] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    require(ends[0] >= 0 && grantpt(ends[0]) == 0 && unlockpt(ends[0]) == 0);

    const char *name = ptsname(ends[0]);
    require(name != NULL);
    ends[1] = open(name, O_RDWR | O_NOCTTY | O_CLOEXEC);
    require(ends[1] >= 0);
}

static void redirect(int stream, const char *path, int otherwise)
{
    dup2(path ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666) : otherwise, stream);
}

static _Noreturn void become_program(const program *p, char *const *words, int output, int errors)
{
    /* A failed assertion skips the test's cleanup, and must leave no run behind. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setenv("TERM", "xterm", 1);
    if (p->file_limit > 0)
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){p->file_limit, p->file_limit});

    redirect(STDOUT_FILENO, p->output_path, output);
    redirect(STDERR_FILENO, p->errors_path, errors);
    execv(p->launcher ? words[0] : FM_TEST_PROGRAM, words);
    _exit(127);
}

void program_start_words(program *p, char *const *words)
{
    /* Without a registered emulator, the system cannot run a program for another processor. */
    if (FM_TEST_EMULATED)
        skip();

    int output[2];
    int errors[2];
    open_pipe(output);
    (p->on_terminal ? open_terminal : open_pipe)(errors);

    p->pid = fork();
    require(p->pid >= 0);
    if (p->pid == 0)
        become_program(p, words, output[1], errors[1]);

    close(output[1]);
    close(errors[1]);
    p->pipes[0] = output[0];
    p->pipes[1] = errors[0];
}

static __attribute__((format(printf, 2, 0))) void start(program *p, const char *format,
                                                        va_list arguments)
{
    word_list words;
    char line[sizeof words.text];
    snprintf(line, sizeof line, "%s ", p->launcher ? p->launcher : "fedmeme");
    vsnprintf(line + strlen(line), sizeof line - strlen(line), format, arguments);
    split_words(&words, line);
    program_start_words(p, words.items);
}

void program_start(program *p, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    start(p, format, arguments);
    va_end(arguments);
}

/* False once both streams have ended. */
static bool read_more(program *p, double deadline)
{
    if (p->pipes[0] < 0 && p->pipes[1] < 0)
        return false;

    struct pollfd streams[] = {{p->pipes[0], POLLIN, 0}, {p->pipes[1], POLLIN, 0}};
    const double left = deadline - fm_clock_now();
    if (left <= 0 || poll(streams, FM_COUNT(streams), (int)(left * 1000)) <= 0) {
        program_signal(p, SIGKILL);
        check_fail(__FILE__, __LINE__, "the program passed its deadline: %.2000s", errors_of(p));
    }

    for (size_t i = 0; i < FM_COUNT(streams); i++) {
        if (!streams[i].revents)
            continue;

        char chunk[512];
        const ssize_t size = read(p->pipes[i], chunk, sizeof chunk);
        if (size > 0) {
            fm_buffer_append(&p->printed[i], chunk, (size_t)size);
        } else {
            close(p->pipes[i]);
            p->pipes[i] = -1;
        }
    }
    return true;
}

void program_await(program *p, const char *words)
{
    const double deadline = fm_clock_now() + DEADLINE_SECONDS;
    while (!strstr(errors_of(p), words))
        if (!read_more(p, deadline))
            check_fail(__FILE__, __LINE__, "it ended without \"%s\": %s", words, errors_of(p));
}

void program_signal(const program *p, int number)
{
    require(p->pid > 0 && kill(p->pid, number) == 0);
}

bool program_has_ended(const program *p)
{
    siginfo_t news = {0};
    require(p->pid > 0 && waitid(P_PID, (id_t)p->pid, &news, WEXITED | WNOHANG | WNOWAIT) == 0);
    return news.si_pid != 0;
}

void program_wait(program *p)
{
    const double deadline = fm_clock_now() + DEADLINE_SECONDS;
    while (read_more(p, deadline))
        continue;

    int how;
    struct rusage usage;
    require(wait4(p->pid, &how, 0, &usage) == p->pid);
    p->pid = 0;
    p->peak_bytes = (size_t)usage.ru_maxrss * 1024;
    p->status = WIFEXITED(how) ? WEXITSTATUS(how) : -WTERMSIG(how);
}

void program_finish(program *p, int status)
{
    program_wait(p);
    if (p->status != status)
        check_fail(__FILE__, __LINE__, "status %d, not %d: %s", p->status, status, errors_of(p));
}

void program_cleanup(program *p)
{
    if (p->pid > 0) {
        program_signal(p, SIGKILL);
        program_wait(p);
    }
    fm_buffer_cleanup(&p->printed[0]);
    fm_buffer_cleanup(&p->printed[1]);
}

const char *output_of(const program *p)
{
    return fm_buffer_text(&p->printed[0]);
}

const char *errors_of(const program *p)
{
    return fm_buffer_text(&p->printed[1]);
}

json_t *json_of(const program *p)
{
    const char *output = output_of(p);
    require(fm_text_ends_with(output, "\n"));

    const char *before = memrchr(output, '\n', strlen(output) - 1);
    json_t *value = json_loads(before ? before + 1 : output, 0, NULL);
    require(value != NULL);
    return value;
}

const program *fedmeme(int status, const char *format, ...)
{
    static program last;
    program_cleanup(&last);

    va_list arguments;
    va_start(arguments, format);
    start(&last, format, arguments);
    va_end(arguments);

    program_finish(&last, status);
    return &last;
}

void assert_usage_error(const char *arguments, const char *words)
{
    const program *p = fedmeme(2, "%s", arguments);
    const char *message = errors_of(p);

    assert_contains(message, words);
    assert_string_equal(output_of(p), "");
    assert_ptr_equal(strstr(message, "fedmeme: "), message);
    assert_int_equal(strcspn(message, "\n") + 1, strlen(message));
}
