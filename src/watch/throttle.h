/* Limits the rate of traps, since each one stops a thread. It turns them off for a while. */
#pragma once

#include "watch/messages.h"

/* The times are those of g_get_monotonic_time(). */
struct js_throttle {
    double credit; /* the traps that may still happen at once */
    gint64 credited_at;
    gint64 rested_at; /* when the traps were turned off; 0 while hits are seen */
    gint64 started_at, unwatched;
    unsigned rests;
};

void js_throttle_start(struct js_throttle *throttle);
/* Counts one trap. Returns true if the traps must now be turned off. */
bool js_throttle_charge(struct js_throttle *throttle);
bool js_throttle_may_wake(const struct js_throttle *throttle);
/* Call this once hits are seen again. */
void js_throttle_end_rest(struct js_throttle *throttle);

/* Says how much was skipped, if anything. HITS is the number that were seen. */
void js_throttle_summarize(struct js_throttle *throttle, uint64_t hits,
                           struct js_messages *messages);
