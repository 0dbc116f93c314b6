#include "hotspot/hooks.h"

#include <gelf.h>
#include <unistd.h>

#include "target/module.h"

enum symbol { COMMIT, APPEND_TO_SIBLINGS, COUNTER_OVERFLOW, LOOKUP_OSR, VTABLE, SYMBOL_COUNT };

static const char *const names[SYMBOL_COUNT] = {
    [COMMIT] = "_ZN9CodeCache6commitEP8CodeBlob",
    [APPEND_TO_SIBLINGS] = "_ZN5Klass22append_to_sibling_listEv",
    [COUNTER_OVERFLOW] = "_ZN18InterpreterRuntime26frequency_counter_overflowEP10JavaThreadPh",
    [LOOKUP_OSR] = "_ZNK13InstanceKlass18lookup_osr_nmethodEPK6Methodiib",
    [VTABLE] = "_ZTV14CompilerThread",
};

static void search_section(Elf *elf, Elf_Scn *section, uint64_t bias, struct js_range *found)
{
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB)
        return;
    Elf_Data *data = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        for (enum symbol id = 0; name && id < SYMBOL_COUNT; id++) {
            uint64_t start = bias + symbol.st_value;
            if (strcmp(name, names[id]) == 0)
                found[id] = (struct js_range){start, start + symbol.st_size};
        }
    }
}

static void find_symbols(struct js_target *target, struct js_range found[static SYMBOL_COUNT])
{
    g_autoptr(js_error) error = nullptr;
    const struct js_module *libjvm = js_find_module(target, "/libjvm", "gHotSpotVMStructs");
    int fd = libjvm ? target->ops->open_file(target, libjvm->mapping, &error) : -1;
    if (fd < 0)
        return;
    elf_version(EV_CURRENT);
    Elf *elf = js_module_verify_file(target, libjvm->mapping, fd, &error)
                   ? elf_begin(fd, ELF_C_READ_MMAP, nullptr)
                   : nullptr;
    for (Elf_Scn *section = nullptr; elf && (section = elf_nextscn(elf, section));)
        search_section(elf, section, libjvm->bias, found);
    elf_end(elf);
    close(fd);
}

static uint64_t find_call(struct js_target *target, struct js_range caller, uint64_t callee)
{
    g_autoptr(GArray) branches = g_array_new(false, false, sizeof(struct js_branch));
    JS_DECODE(target, list_branches, caller.start, caller.end, branches);
    for (guint i = 0; callee && i < branches->len; i++) {
        const struct js_branch *branch = &g_array_index(branches, struct js_branch, i);
        if (branch->kind == JS_CALL && branch->target == callee)
            return branch->pc;
    }
    return 0;
}

struct hs_hooks hs_find_hooks(struct hs_vm *vm)
{
    struct js_range found[SYMBOL_COUNT] = {};
    find_symbols(vm->target, found);
    /* An object points past the first two words of its vtable: see the Itanium C++ ABI. */
    uint64_t vtable = found[VTABLE].start ? found[VTABLE].start + 2 * JS_WORD : 0;
    return (struct hs_hooks){
        .new_code = vtable ? found[COMMIT].start : 0,
        .new_class = found[APPEND_TO_SIBLINGS].start,
        .osr_lookup = find_call(vm->target, found[COUNTER_OVERFLOW], found[LOOKUP_OSR].start),
        .compiler_thread_vtable = vtable,
    };
}
