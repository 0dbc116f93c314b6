/* Turns frames into a profile's locations. Each js_name_ function returns a location's index. */
#pragma once

#include "model/runtime.h"
#include "profile/profile.h"

struct js_naming {
    struct js_runtime *runtime;
    struct js_profile *profile;
    GHashTable *by_kernel_pc;
    struct js_kernel_symbols *kernel; /* nullptr until needed */
    GArray *lines;
};

void js_naming_init(struct js_naming *naming, struct js_runtime *runtime,
                    struct js_profile *profile);
/* Drops the names that are cached by pc. Call it when a library has been loaded or unloaded. */
void js_naming_drop_native_names(const struct js_naming *naming);
/* Reads the kernel's symbols now, and not at the first kernel frame. */
void js_naming_load_kernel(struct js_naming *naming);
void js_naming_clear(struct js_naming *naming);

/*
 * Adds to METHODS the js_methods that the caller must revalidate. A compiled frame's methods are
 * added only when they are first named for its code: after that, revalidating the code suffices.
 */
uint32_t js_name_frame(struct js_naming *naming, const struct js_frame *frame, GHashTable *methods);
uint32_t js_name_kernel_frame(struct js_naming *naming, uint64_t pc);
uint32_t js_name_label(struct js_naming *naming, const char *text);
