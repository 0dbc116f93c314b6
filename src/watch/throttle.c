#include "watch/throttle.h"

constexpr double MAX_BURST = 10'000;
constexpr double TRAPS_PER_SECOND = 2000;
constexpr gint64 REST = G_TIME_SPAN_SECOND;

void js_throttle_start(struct js_throttle *throttle)
{
    gint64 now = g_get_monotonic_time();
    *throttle = (struct js_throttle){.credit = MAX_BURST, .credited_at = now, .started_at = now};
}

bool js_throttle_charge(struct js_throttle *throttle)
{
    gint64 now = g_get_monotonic_time();
    double earned = (double)(now - throttle->credited_at) * TRAPS_PER_SECOND / G_USEC_PER_SEC;
    throttle->credit = MIN(throttle->credit + earned, MAX_BURST) - 1;
    throttle->credited_at = now;
    if (throttle->credit >= 0)
        return false;
    js_throttle_end_rest(throttle);
    throttle->rested_at = now;
    throttle->rests++;
    return true;
}

bool js_throttle_may_wake(const struct js_throttle *throttle)
{
    return g_get_monotonic_time() - throttle->rested_at >= REST;
}

void js_throttle_end_rest(struct js_throttle *throttle)
{
    if (throttle->rested_at)
        throttle->unwatched += g_get_monotonic_time() - throttle->rested_at;
    throttle->rested_at = 0;
}

/* To count a hit takes a trap, and traps slow the place far too much to estimate the skipped ones.
 */
void js_throttle_summarize(struct js_throttle *throttle, uint64_t hits,
                           struct js_messages *messages)
{
    js_throttle_end_rest(throttle);
    if (!throttle->rests)
        return;
    double all = (double)(g_get_monotonic_time() - throttle->started_at) / G_USEC_PER_SEC;
    double unwatched = (double)throttle->unwatched / G_USEC_PER_SEC;
    js_say_gap(messages,
               "throttled %u %s: skipped the hits of %.1f of the %.1f seconds, and saw %" PRIu64,
               throttle->rests, throttle->rests == 1 ? "time" : "times", unwatched, all, hits);
}
