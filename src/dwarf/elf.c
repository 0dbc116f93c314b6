#include "dwarf/elf.h"

#include <libelf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "arch/registers.h"
#include "base/file.h"

static Elf_Scn *add_section(Elf *elf, GString *names, const char *name, unsigned type)
{
    Elf_Scn *section = elf_newscn(elf);
    Elf64_Shdr *header = elf64_getshdr(section);
    if (header)
        *header = (Elf64_Shdr){.sh_name = names->len, .sh_type = type, .sh_addralign = 1};
    g_string_append_c(g_string_append(names, name), '\0');
    return section;
}

static void add_data(Elf_Scn *section, void *bytes, size_t size)
{
    Elf_Data *data = elf_newdata(section);
    if (data)
        *data = (Elf_Data){bytes, ELF_T_BYTE, EV_CURRENT, size, 0, 1};
}

static void add_code_section(Elf *elf, GString *names, const char *name, unsigned flags,
                             uint64_t start, uint64_t size)
{
    Elf_Scn *section = add_section(elf, names, name, SHT_NOBITS);
    Elf64_Shdr *header = elf64_getshdr(section);
    add_data(section, nullptr, size);
    if (header) {
        header->sh_addr = start;
        header->sh_flags = flags;
    }
}

static bool write_sections(const struct js_producer *producer, Elf *elf)
{
    Elf64_Ehdr *header = elf64_newehdr(elf);
    if (!header)
        return false;
    g_autoptr(GString) names = g_string_new_len("", 1);
    for (guint i = 0; i < producer->sections->len; i++) {
        const struct js_section *section = producer->sections->pdata[i];
        if (section->bytes->len)
            add_data(add_section(elf, names, section->name, SHT_PROGBITS), section->bytes->data,
                     section->bytes->len);
    }
    /*
     * GDB 18 crashes without an allocated .text. That section must be empty: the address ranges of
     * our files overlap, so GDB would mix the files up, and would read zeros for what a core lacks.
     * dwarfdump wants some section to cover the code. It accepts .init, which GDB ignores if it is
     * not allocated.
     */
    uint64_t start = MIN(producer->start, producer->end);
    add_code_section(elf, names, ".text", SHF_ALLOC | SHF_EXECINSTR, start, 0);
    add_code_section(elf, names, ".init", 0, start, producer->end - start);
    Elf_Scn *name_table = add_section(elf, names, ".shstrtab", SHT_STRTAB);
    add_data(name_table, names->str, names->len);
    header->e_ident[EI_DATA] = ELFDATA2LSB;
    header->e_type = ET_EXEC;
    header->e_machine = producer->arch->elf_machine;
    header->e_version = EV_CURRENT;
    header->e_shstrndx = elf_ndxscn(name_table);
    return elf_update(elf, ELF_C_WRITE) >= 0;
}

bool js_write_elf(const struct js_producer *producer, const char *path, js_error **error)
{
    if (*error)
        return false;
    int fd = memfd_create("jitscope", MFD_CLOEXEC);
    if (fd < 0)
        return js_fail_errno(error, "cannot write %s", path);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_WRITE, nullptr);
    g_autoptr(GMappedFile) image =
        write_sections(producer, elf) ? g_mapped_file_new_from_fd(fd, false, nullptr) : nullptr;
    if (image)
        js_replace_file(path, g_mapped_file_get_contents(image), g_mapped_file_get_length(image),
                        error);
    else
        js_fail(error, JITSCOPE_ERROR_SYSTEM, "cannot write %s: %s", path, elf_errmsg(-1));
    elf_end(elf);
    close(fd);
    return !*error;
}
