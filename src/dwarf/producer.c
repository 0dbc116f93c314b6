#include "dwarf/producer.h"

#include <fcntl.h>
#include <libelf.h>
#include <unistd.h>

#include "arch/registers.h"
#include "base/escape.h"

/* Makes a libdwarf call, whose last argument is left off, unless there was an error before. */
#define CALL(function, ...)                                                                        \
    do {                                                                                           \
        Dwarf_Error failure = NULL;                                                                \
        if (!*producer->error)                                                                     \
            js_producer_check(producer, function(__VA_ARGS__, &failure), &failure);                \
    } while (0)

bool js_producer_check(struct js_producer *producer, int result, const Dwarf_Error *failure)
{
    return result == DW_DLV_OK ||
           js_fail(producer->error, JITSCOPE_ERROR_SYSTEM, "libdwarf failed: %s",
                   *failure ? dwarf_errmsg(*failure) : "no reason given");
}

/* Every address is final, so there are no relocation sections. */
static int create_section(const char *name, G_GNUC_UNUSED int size,
                          G_GNUC_UNUSED Dwarf_Unsigned type, G_GNUC_UNUSED Dwarf_Unsigned flags,
                          G_GNUC_UNUSED Dwarf_Unsigned link, G_GNUC_UNUSED Dwarf_Unsigned info,
                          Dwarf_Unsigned *symbol, void *context, G_GNUC_UNUSED int *error)
{
    struct js_producer *producer = context;
    *symbol = 0;
    if (g_str_has_prefix(name, ".rel"))
        return 0;
    g_ptr_array_add(producer->section_names, g_strdup(name));
    return (int)producer->section_names->len;
}

static void create_dwarf(struct js_producer *producer, Dwarf_Unsigned pointer_size,
                         Dwarf_P_Debug *dwarf)
{
    CALL(dwarf_producer_init,
         pointer_size | DW_DLC_SYMBOLIC_RELOCATIONS | DW_DLC_TARGET_LITTLEENDIAN, create_section,
         NULL, NULL, producer, JS_LIBDWARF_CPU, "V3", NULL, dwarf);
}

bool js_producer_init(struct js_producer *producer, js_error **error)
{
    *producer = (struct js_producer){.section_names = g_ptr_array_new_with_free_func(g_free),
                                     .location_lists = g_byte_array_new(),
                                     .ranges = g_byte_array_new(),
                                     .error = error};
    create_dwarf(producer, DW_DLC_POINTER64, &producer->dwarf);
    create_dwarf(producer, DW_DLC_POINTER32, &producer->narrow_dwarf);
    producer->unit = js_die(producer, NULL, DW_TAG_compile_unit, "<Java>");
    CALL(dwarf_add_die_to_debug_a, producer->dwarf, producer->unit);
    Dwarf_P_Attribute attribute;
    CALL(dwarf_add_AT_producer_a, producer->unit, (char *)"jitscope " PACKAGE_VERSION, &attribute);
    /* As C++, GDB would add a signature of its own to each name. */
    js_die_number(producer, producer->unit, DW_AT_language, DW_LANG_C99);
    /* With exact ranges, GDB does not take this unit for code that lies between its functions. */
    CALL(dwarf_add_AT_targ_address_c, producer->dwarf, producer->unit, DW_AT_low_pc, 0, 0,
         &attribute);
    js_die_section_offset(producer, producer->unit, DW_AT_ranges, 0);
    return !*error;
}

void js_producer_clear(struct js_producer *producer)
{
    Dwarf_Error failure;
    if (producer->dwarf)
        dwarf_producer_finish_a(producer->dwarf, &failure);
    if (producer->narrow_dwarf)
        dwarf_producer_finish_a(producer->narrow_dwarf, &failure);
    g_ptr_array_unref(producer->section_names);
    g_byte_array_unref(producer->location_lists);
    g_byte_array_unref(producer->ranges);
}

Dwarf_P_Die js_die(struct js_producer *producer, Dwarf_P_Die parent, Dwarf_Tag tag,
                   const char *name)
{
    Dwarf_P_Die die = NULL;
    Dwarf_P_Attribute attribute;
    CALL(dwarf_new_die_a, producer->dwarf, tag, parent, NULL, NULL, NULL, &die);
    g_autofree char *printable = name ? js_printable(name) : NULL;
    if (printable)
        CALL(dwarf_add_AT_name_a, die, printable, &attribute);
    return die;
}

void js_die_number(struct js_producer *producer, Dwarf_P_Die die, Dwarf_Half attribute,
                   uint64_t number)
{
    Dwarf_P_Attribute added;
    CALL(dwarf_add_AT_any_value_uleb_a, die, attribute, number, &added);
}

void js_die_flag(struct js_producer *producer, Dwarf_P_Die die, Dwarf_Half attribute)
{
    Dwarf_P_Attribute added;
    CALL(dwarf_add_AT_flag_a, producer->dwarf, die, attribute, 1, &added);
}

void js_die_reference(struct js_producer *producer, Dwarf_P_Die die, Dwarf_Half attribute,
                      Dwarf_P_Die other)
{
    Dwarf_P_Attribute added;
    CALL(dwarf_add_AT_reference_c, producer->dwarf, die, attribute, other, &added);
}

void js_die_type(struct js_producer *producer, Dwarf_P_Die die, Dwarf_P_Die type)
{
    if (type)
        js_die_reference(producer, die, DW_AT_type, type);
}

void js_die_range(struct js_producer *producer, Dwarf_P_Die die, uint64_t start, uint64_t end)
{
    Dwarf_P_Attribute added;
    CALL(dwarf_add_AT_targ_address_c, producer->dwarf, die, DW_AT_low_pc, start, 0, &added);
    CALL(dwarf_add_AT_targ_address_c, producer->dwarf, die, DW_AT_high_pc, end, 0, &added);
}

void js_die_expression(struct js_producer *producer, Dwarf_P_Die die, Dwarf_Half attribute,
                       const GByteArray *expression)
{
    Dwarf_P_Attribute added;
    CALL(dwarf_add_AT_block_a, producer->dwarf, die, attribute, expression->data, expression->len,
         &added);
}

void js_die_section_offset(struct js_producer *producer, Dwarf_P_Die die, Dwarf_Half attribute,
                           uint64_t offset)
{
    Dwarf_P_Attribute added;
    CALL(dwarf_add_AT_dataref_a, producer->narrow_dwarf, die, attribute, offset, 0, &added);
}

void js_append_range(GByteArray *list, uint64_t start, uint64_t end)
{
    uint64_t range[] = {start, end};
    g_byte_array_append(list, (const guint8 *)range, sizeof range);
}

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

static void add_sections(struct js_producer *producer, Elf *elf, GString *names)
{
    Dwarf_Signed pieces = 0;
    CALL(dwarf_transform_to_disk_form_a, producer->dwarf, &pieces);
    for (guint i = 0; i < producer->section_names->len; i++)
        add_section(elf, names, producer->section_names->pdata[i], SHT_PROGBITS);
    for (Dwarf_Signed i = 0; i < pieces; i++) {
        Dwarf_Signed section = 0;
        Dwarf_Unsigned size = 0;
        Dwarf_Ptr bytes = NULL;
        CALL(dwarf_get_section_bytes_a, producer->dwarf, i, &section, &size, &bytes);
        if (section)
            add_data(elf_getscn(elf, section), bytes, size);
    }
    if (producer->location_lists->len)
        add_data(add_section(elf, names, ".debug_loc", SHT_PROGBITS),
                 producer->location_lists->data, producer->location_lists->len);
    add_data(add_section(elf, names, ".debug_ranges", SHT_PROGBITS), producer->ranges->data,
             producer->ranges->len);
}

static void add_code_section(Elf *elf, GString *names, const char *name, unsigned flags,
                             uint64_t start, uint64_t size)
{
    Elf_Scn *section = add_section(elf, names, name, SHT_NOBITS);
    Elf64_Shdr *header = elf64_getshdr(section);
    add_data(section, NULL, size);
    if (header) {
        header->sh_addr = start;
        header->sh_flags = flags;
    }
}

bool js_producer_write(struct js_producer *producer, const char *path, uint64_t start, uint64_t end)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return js_fail_errno(producer->error, "cannot write %s", path);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_WRITE, NULL);
    Elf64_Ehdr *header = elf64_newehdr(elf);
    g_autoptr(GString) names = g_string_new_len("", 1);
    if (header) {
        add_sections(producer, elf, names);
        /*
         * GDB 18 crashes without an allocated .text. It must be empty: our files overlap, and GDB
         * would mix them up and read zeros for what a core lacks. dwarfdump wants a section around
         * the code, and takes .init, which GDB ignores if it is not allocated.
         */
        add_code_section(elf, names, ".text", SHF_ALLOC | SHF_EXECINSTR, start, 0);
        add_code_section(elf, names, ".init", 0, start, end - start);
        Elf_Scn *name_table = add_section(elf, names, ".shstrtab", SHT_STRTAB);
        add_data(name_table, names->str, names->len);
        header->e_ident[EI_DATA] = ELFDATA2LSB;
        header->e_type = ET_EXEC;
        header->e_machine = JS_ELF_MACHINE;
        header->e_version = EV_CURRENT;
        header->e_shstrndx = elf_ndxscn(name_table);
    }
    if (!header || elf_update(elf, ELF_C_WRITE) < 0)
        js_fail_errno(producer->error, "cannot write %s (%s)", path, elf_errmsg(-1));
    elf_end(elf);
    if (close(fd) < 0)
        js_fail_errno(producer->error, "cannot write %s", path);
    if (*producer->error)
        unlink(path);
    return !*producer->error;
}
