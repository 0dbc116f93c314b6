/* The source map (JSR 45) in which kotlinc says what the lines past the end of a file stand for. */
#pragma once

/* The line in the class's own file that LINE is, or was inlined at. 0 if SMAP does not say. */
int js_smap_own_line(const char *smap, int line);
