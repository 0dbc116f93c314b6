/* Prints the value of merged objects whose selector has no location, as damaged debug info says. */
#include <stdio.h>

#include "model/value.h"

int main(void)
{
    struct js_runtime runtime = {};
    struct js_location options[] = {js_nowhere("the first"), js_nowhere("the second")};
    struct js_choice choice = {js_nowhere("optimized out"), options, G_N_ELEMENTS(options)};
    struct js_location merged = {.kind = JS_CHOICE, .choice = &choice};
    struct jitscope_value value = js_evaluate(&runtime, &(struct js_frame){}, &merged, "L");
    puts(value.kind == JITSCOPE_UNAVAILABLE ? value.as.reason : "available");
    js_arena_clear(&runtime.arena);
    return 0;
}
