/* Keeps the list of compilations that can reach a point, as the JVM makes and discards them. */
#pragma once

#include "watch/exposure.h"

struct js_compilation {
    uint64_t blob, identity; /* as in hs_code */
    uint64_t method, entry;  /* the compiled Method, and the verified entry */
    uint64_t adapter;        /* the method's c2i adapter, or 0 until it is found */
    char *name;              /* for messages */
    gint64 rank;             /* for a register: the time of its last trap, or less if it had none */
    gint64 added_at;
    bool is_osr;
    bool is_main;    /* a program's main method, which is not called again */
    bool is_waiting; /* it cannot be entered until it has replaced its method's older code */
    struct js_exposure exposure;

    /* Calls run in the interpreter, until that is so frequent that the witnesses take over. */
    bool uses_witnesses;
    gint64 retired_at;   /* if it is no longer entrant, but its witnesses are still trapped */
    unsigned diversions; /* since COUNTED_FROM, with no hit */
    gint64 counted_from;
};

struct js_compilations {
    struct hs_vm *vm;
    const struct js_points *points;
    const struct js_carriers *carriers;
    GPtrArray *entrant;     /* js_compilations, highest rank first */
    GHashTable *verdicts;   /* whether code can reach a point, by its identity */
    bool has_reached_point; /* some code, entrant or not, can reach a point */
    bool has_pruned_point;  /* some code comes to a point by deoptimizing */
};

void js_compilations_init(struct js_compilations *compilations, const struct js_points *points,
                          const struct js_carriers *carriers);
void js_compilations_clear(struct js_compilations *compilations);

/* Examines CODE, unless that was done before. Returns the compilation if it was added. */
struct js_compilation *js_compilations_add(struct js_compilations *compilations,
                                           const struct hs_code *code);
/* For when registers are short: lets a compilation that seems idle give way to the others. */
void js_compilations_take_turns(struct js_compilations *compilations);
/* Whether a frame of CODE can pass a point unseen. CODE need not be entrant. */
bool js_compilations_hide_points(struct js_compilations *compilations, const struct hs_code *code);

/* Whether PC is still in COMPILATION, and not in code that has taken its address. */
bool js_compilation_holds(struct hs_vm *vm, const struct js_compilation *compilation, uint64_t pc);
/* Whether new calls can no longer enter COMPILATION. */
bool js_compilation_is_retired(struct hs_vm *vm, const struct js_compilation *compilation);
