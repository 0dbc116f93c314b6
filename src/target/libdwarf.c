#include "target/libdwarf.h"

#include <dlfcn.h>

static struct js_libdwarf functions;

/*
 * Fills the table, and returns nullptr or an error message. Only libdwarf has dwarf_init_b, but
 * libdw has a dwarf_child too. If the two resolve to different libraries, a private copy of
 * libdwarf is loaded into a new namespace.
 */
static gpointer load(gpointer)
{
#define LINKED(name) functions.name = dwarf_##name;
    JS_LIBDWARF_FUNCTIONS(LINKED)
    Dl_info own, clashing;
    if (!dladdr(dwarf_init_b, &own) || !dladdr(dwarf_child, &clashing) ||
        own.dli_fbase == clashing.dli_fbase)
        return nullptr;
    void *copy = dlmopen(LM_ID_NEWLM, own.dli_fname, RTLD_NOW);
    if (!copy)
        return g_strdup(dlerror());
#define COPIED(name) functions.name = dlsym(copy, "dwarf_" #name);
    JS_LIBDWARF_FUNCTIONS(COPIED)
    return nullptr;
}

bool js_load_libdwarf(js_error **error)
{
    static GOnce once = G_ONCE_INIT;
    const char *failure = g_once(&once, load, nullptr);
    return !failure || js_fail(error, JITSCOPE_ERROR_SYSTEM,
                               "cannot load libdwarf apart from libdw: %s", failure);
}

const struct js_libdwarf *js_libdwarf(void)
{
    return &functions;
}
