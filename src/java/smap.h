/*
 * Reads the source map (SMAP, JSR 45) of a Kotlin class. kotlinc gives inlined code line numbers
 * past the end of the source file, and the map says what those lines stand for.
 */
#pragma once

/*
 * Maps LINE to the class's own source file: an inlined line gives the line of its call site.
 * Returns 0 if SMAP does not say.
 */
int js_smap_call_site_line(const char *smap, int line);
