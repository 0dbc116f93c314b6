/* Names native functions by the symbol table in a module's file. */
#include <gelf.h>
#include <libiberty/demangle.h>
#include <unistd.h>

#include "base/arena.h"
#include "target/functions.h"
#include "target/module.h"

struct js_symbols {
    Elf *elf;
    char *image; /* of a module that has no file */
    struct js_function_table table;
    GHashTable *by_address;
};

void js_symbols_free(struct js_symbols *symbols)
{
    if (!symbols)
        return;
    elf_end(symbols->elf);
    g_free(symbols->image);
    js_function_table_clear(&symbols->table);
    g_hash_table_unref(symbols->by_address);
    g_free(symbols);
}

static void add_functions(struct js_symbols *symbols, Elf_Scn *section)
{
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) ||
        (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
        return;
    Elf_Data *data = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF)
            continue;
        struct js_native_function function = {
            symbol.st_value, symbol.st_size,
            elf_strptr(symbols->elf, header.sh_link, symbol.st_name)};
        if (function.name && function.size)
            g_array_append_val(symbols->table.functions, function);
    }
}

static void open_image(struct js_target *target, const struct js_mapping *mapping,
                       struct js_symbols *symbols, js_error **error)
{
    constexpr int MAX_IMAGE = 1 << 20;
    size_t size = MIN(mapping->end - mapping->start, MAX_IMAGE);
    symbols->image = g_malloc(size);
    elf_version(EV_CURRENT);
    if (js_read(target, mapping->start, symbols->image, size, error))
        symbols->elf = elf_memory(symbols->image, size);
}

/* FD stays open, if it is not negative. */
static Elf *open_file(struct js_target *target, const struct js_mapping *mapping, Elf_Cmd how,
                      int *fd, js_error **error)
{
    elf_version(EV_CURRENT);
    *fd = target->ops->open_file(target, mapping, error);
    return *fd >= 0 && js_module_verify_file(target, mapping, *fd, error)
               ? elf_begin(*fd, how, nullptr)
               : nullptr;
}

static struct js_symbols *load_symbols(struct js_target *target, const struct js_mapping *mapping)
{
    struct js_symbols *symbols = g_new0(struct js_symbols, 1);
    js_function_table_init(&symbols->table);
    symbols->by_address = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    g_autoptr(js_error) error = nullptr;
    int fd = -1;
    if (mapping->path[0] == '[')
        open_image(target, mapping, symbols, &error);
    else
        symbols->elf = open_file(target, mapping, ELF_C_READ, &fd, &error);
    if (error)
        js_target_warn(target, "%s", error->message);

    for (Elf_Scn *section = nullptr;
         symbols->elf && (section = elf_nextscn(symbols->elf, section));)
        add_functions(symbols, section);
    if (fd >= 0) {
        elf_cntl(symbols->elf, ELF_C_FDDONE);
        close(fd);
    }
    return symbols;
}

const char *js_module_function(struct js_target *target, struct js_module *module, uint64_t address)
{
    if (!module->symbols)
        module->symbols = load_symbols(target, module->mapping);
    char *name = g_hash_table_lookup(module->symbols->by_address, js_key(address));
    if (name)
        return name;
    const char *mangled = js_function_name(&module->symbols->table, address - module->bias);
    if (!mangled)
        return nullptr;
    name = cplus_demangle_v3(mangled, DMGL_NO_OPTS);
    if (!name)
        name = g_strdup(mangled);
    g_hash_table_insert(module->symbols->by_address, js_key(address), name);
    return name;
}

static uint64_t find_pointer(Elf *elf, Elf_Scn *section, const char *name)
{
    GElf_Shdr header;
    Elf_Data *data = gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB
                         ? elf_getdata(section, nullptr)
                         : nullptr;
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size == JS_WORD &&
            g_strcmp0(elf_strptr(elf, header.sh_link, symbol.st_name), name) == 0)
            return symbol.st_value;
    }
    return 0;
}

uint64_t js_module_pointer(struct js_target *target, const struct js_module *module,
                           const char *name)
{
    g_autoptr(js_error) ignored = nullptr;
    int fd;
    Elf *elf = open_file(target, module->mapping, ELF_C_READ_MMAP, &fd, &ignored);
    uint64_t value = 0;
    for (Elf_Scn *section = nullptr; elf && !value && (section = elf_nextscn(elf, section));)
        value = find_pointer(elf, section, name);
    elf_end(elf);
    if (fd >= 0)
        close(fd);
    return value ? module->bias + value : 0;
}
