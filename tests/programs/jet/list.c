/* The host that exports its methods as a list. It needs no stubs. */
#include "jit.h"

struct jitscope_jet_list jitscope_jet_methods = {.version = JITSCOPE_JET_LIST_VERSION};

[[gnu::noinline]] void jitscope_jet_linked(const void *code)
{
    __asm__ volatile("" : : "r"(code));
}

void host_start(uint64_t null_reference)
{
    jitscope_jet_methods.null_reference = null_reference;
}

void host_attach_thread(void)
{
}

void host_publish(struct method *method)
{
    method->entry.next = jitscope_jet_methods.first;
    __atomic_store_n(&jitscope_jet_methods.first, &method->entry, __ATOMIC_RELEASE);
    jitscope_jet_linked(method->entry.code);
}

uint64_t host_wrap_native(void (*function)(void))
{
    return (uintptr_t)function;
}

void host_enter(const void *code)
{
    ((void (*)(void))code)();
}

void host_divert(void *, void (*function)(void))
{
    function();
}
