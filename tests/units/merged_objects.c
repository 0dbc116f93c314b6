/* Prints the value of merged objects whose selector has no location, as damaged debug info says. */
#include <stdio.h>

#include "model/value.h"

int main(void)
{
    struct js_runtime runtime = {};
    js_runtime_init(&runtime, nullptr);
    struct js_location options[] = {js_nowhere("the first"), js_nowhere("the second")};
    struct js_merge merge = {js_nowhere("optimized out"), options, G_N_ELEMENTS(options)};
    struct js_location merged = {.kind = JS_MERGED, .merge = &merge};
    struct jitscope_value value = js_location_read(&runtime, &(struct js_frame){}, &merged, "L");
    puts(value.kind == JITSCOPE_UNAVAILABLE ? value.as.reason : "available");
    js_epoch_clear(runtime.epoch);
    return 0;
}
