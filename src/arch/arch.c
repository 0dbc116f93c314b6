#include "arch/arch.h"

#include <string.h>

#define ADDRESS_OF_ARCH(name) &js_arch_##name,
static const struct js_arch *const arches[] = {JS_CPUS(ADDRESS_OF_ARCH)};

const struct js_arch *js_arch_of_elf(const Elf64_Ehdr *header)
{
    for (size_t i = 0; i < G_N_ELEMENTS(arches); i++) {
        if (header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_machine == arches[i]->elf_machine)
            return arches[i];
    }
    return nullptr;
}

const struct js_arch *js_host_arch(void)
{
    /* NOLINTNEXTLINE(bugprone-reserved-identifier): the linker gives our own header this name. */
    [[gnu::visibility("hidden")]] extern const Elf64_Ehdr __ehdr_start;
    return js_arch_of_elf(&__ehdr_start);
}

char *js_arch_names(void)
{
    const char *names[G_N_ELEMENTS(arches) + 1] = {};
    for (size_t i = 0; i < G_N_ELEMENTS(arches); i++)
        names[i] = arches[i]->name;
    return g_strjoinv(" and ", (char **)names);
}

int js_register_by_name(const struct js_arch *arch, const char *name)
{
    for (int number = 0; number < arch->register_count; number++) {
        if (strcmp(name, arch->register_names[number]) == 0)
            return number;
    }
    return JS_NO_REGISTER;
}

/* Decodes a note in which each word holds its own offset. */
size_t js_offset_in_note(int number)
{
    uint64_t offsets[JS_MAX_GENERAL_NOTE / JS_WORD];
    for (size_t i = 0; i < sizeof offsets / sizeof *offsets; i++)
        offsets[i] = i * JS_WORD;
    struct js_registers decoded;
    js_host_arch()->read_general_note(&decoded, offsets);
    return decoded.value[number];
}
