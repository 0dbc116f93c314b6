#include "target/libdwarf.h"

#include <dlfcn.h>

static struct js_libdwarf functions;

/* Returns nullptr, or why it failed. */
static gpointer load(gpointer)
{
#define LINKED(name) functions.name = dwarf_##name;
    JS_LIBDWARF_FUNCTIONS(LINKED)
    Dl_info own, contested;
    if (!dladdr(dwarf_init_b, &own) || !dladdr(dwarf_child, &contested) ||
        own.dli_fbase == contested.dli_fbase)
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
