/* Public functions for the names and roles of registers. */
#include "api/vm.h"

static const struct js_arch *arch_of(const jitscope_vm *vm)
{
    return vm ? vm->target->arch : js_host_arch();
}

const char *jitscope_vm_register_name(const jitscope_vm *vm, unsigned number)
{
    return number < (unsigned)arch_of(vm)->register_count ? arch_of(vm)->register_names[number]
                                                          : nullptr;
}

bool jitscope_vm_register_is_vector(const jitscope_vm *vm, unsigned number)
{
    return number >= (unsigned)arch_of(vm)->first_vector;
}

unsigned jitscope_vm_argument_register(const jitscope_vm *vm)
{
    return arch_of(vm)->first_argument;
}

const char *jitscope_register_name(unsigned number)
{
    return jitscope_vm_register_name(nullptr, number);
}

bool jitscope_register_is_vector(unsigned number)
{
    return jitscope_vm_register_is_vector(nullptr, number);
}

unsigned jitscope_argument_register(void)
{
    return jitscope_vm_argument_register(nullptr);
}

unsigned jitscope_pc_register(void)
{
    return JS_PC;
}

unsigned jitscope_sp_register(void)
{
    return JS_SP;
}
