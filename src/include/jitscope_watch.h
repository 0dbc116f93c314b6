/* Log lines that are added to a running JVM. The conventions are those of jitscope.h. */
#ifndef JITSCOPE_WATCH_H
#define JITSCOPE_WATCH_H

#include <jitscope.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/*
 * A watch needs a jitscope_vm of its own, which must outlive it and not be used meanwhile. It runs
 * a thread, takes up to four file descriptors for each thread of the JVM, and installs a handler
 * for the highest real-time signal that has none.
 *
 * While this process is stopped, so is each JVM thread that hits or gets a signal. A program with a
 * terminal should therefore ignore SIGTSTP, SIGTTIN and SIGTTOU. It must not wait for any child
 * with a pid of -1 during a watch, since the JVM's threads count as children.
 */
typedef struct jitscope_watch jitscope_watch;

struct jitscope_watch_query {
    const char *place;              /* shop.Cart.total or Cart.java:41 */
    const char *const *expressions; /* ends in NULL; NULL for the local variables */
    const char *condition;          /* a boolean expression, or NULL */
    uint64_t count;                 /* the watch ends after this many hits; 0 for no limit */
    bool wants_stack;               /* the callers too */
    bool wants_json;                /* one object on one line for each hit */
};

/* Returns once hits are being seen. A bad place or expression gives JITSCOPE_ERROR_USAGE. */
jitscope_error *jitscope_watch_create(jitscope_vm *vm, const struct jitscope_watch_query *query,
                                      jitscope_watch **watch);
/* WATCH may be NULL. */
void jitscope_watch_destroy(jitscope_watch *watch);

enum jitscope_watch_event {
    JITSCOPE_WATCH_NOTHING, /* the time is up */
    JITSCOPE_WATCH_HIT,     /* the text ends in a newline */
    JITSCOPE_WATCH_NOTE,    /* the text is a message */
    JITSCOPE_WATCH_GAP,     /* the text is a message that says which hits or values are missing */
    JITSCOPE_WATCH_END,     /* the count is reached, the JVM has ended, or the watch was stopped */
};

/*
 * Waits up to SECONDS for the next event. *TEXT is valid until the next call, and is NULL if the
 * event has none. The JVM never waits for the caller: hits are queued, and dropped with a gap once
 * the queue holds 64 MB.
 */
enum jitscope_watch_event jitscope_watch_next(jitscope_watch *watch, double seconds,
                                              const char **text);
/* Lets go of the JVM. The events that remain can still be read, up to JITSCOPE_WATCH_END. */
void jitscope_watch_stop(jitscope_watch *watch);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
