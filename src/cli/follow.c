#include "cli/follow.h"

#include <math.h>
#include <poll.h>
#include <signal.h>

static volatile sig_atomic_t was_interrupted, signal_to_forward, forward_to;

static void note_interrupt(int number, siginfo_t *details, void *)
{
    was_interrupted = true;
    if (details->si_code == SI_KERNEL)
        return;
    signal_to_forward = number;
    if (forward_to)
        kill(forward_to, number);
}

void cli_pass_on_interrupts(GPid child)
{
    forward_to = child;
    if (signal_to_forward)
        kill(child, signal_to_forward);
}

void cli_catch_interrupts(void)
{
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction action;
        sigaction(numbers[i], nullptr, &action);
        if (numbers[i] == SIGHUP && action.sa_handler == SIG_IGN) /* under nohup */
            continue;
        action =
            (struct sigaction){.sa_sigaction = note_interrupt, .sa_flags = SA_SIGINFO | SA_RESTART};
        sigaction(numbers[i], &action, nullptr);
    }
}

bool cli_was_interrupted(void)
{
    return was_interrupted;
}

struct cli_run cli_begin_run(jitscope_vm *vm, double seconds)
{
    cli_catch_interrupts();
    return (struct cli_run){vm, g_get_monotonic_time(), seconds};
}

double cli_seconds_so_far(const struct cli_run *run)
{
    return (double)(g_get_monotonic_time() - run->start) / G_USEC_PER_SEC;
}

double cli_seconds_left(const struct cli_run *run)
{
    if (was_interrupted || (run->vm && jitscope_has_ended(run->vm)))
        return 0;
    return run->seconds > 0 ? MAX(run->seconds - cli_seconds_so_far(run), 0) : INFINITY;
}

void cli_sleep(const struct cli_run *run, gint64 began)
{
    enum { SLEEP_FACTOR = 20, MIN_SLEEP = 50, MAX_SLEEP = 1000 }; /* bounds in ms */
    double work = (double)(g_get_monotonic_time() - began) / G_TIME_SPAN_MILLISECOND;
    double delay = CLAMP(work * SLEEP_FACTOR, MIN_SLEEP, MAX(MAX_SLEEP, work));
    poll(nullptr, 0, (int)MIN(delay, cli_seconds_left(run) * 1000 + 1));
}

int cli_check_seconds(double seconds)
{
    return seconds >= 0 ? 0 : cli_usage_error("-d takes a number of seconds");
}
