#include "model/method.h"

/*
 * The line table is not sorted. Ties are broken as in HotSpot's Method::line_number_from_bci
 * (oops/method.cpp), so that the lines match those of a Java stack trace.
 */
int js_method_line(const struct js_method *method, int bci)
{
    struct js_line best = {};
    for (size_t i = 0; i < method->line_count; i++) {
        const struct js_line *entry = &method->lines[i];
        if (entry->bci == bci)
            return entry->line;
        if (entry->bci < bci && entry->bci >= best.bci)
            best = *entry;
    }
    return best.line;
}
