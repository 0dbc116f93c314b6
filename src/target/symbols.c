/* Names native functions by the symbol table in a module's file. */
#include <gelf.h>
#include <libiberty/demangle.h>
#include <unistd.h>

#include "base/arena.h"
#include "target/module.h"

struct js_symbols {
    Elf *elf;
    char *image;       /* of a module that has no file */
    GArray *functions; /* sorted */
    GHashTable *by_address;
};

struct function {
    uint64_t start, size;
    const char *name;
};

void js_symbols_free(struct js_symbols *symbols)
{
    if (!symbols)
        return;
    elf_end(symbols->elf);
    g_free(symbols->image);
    g_array_unref(symbols->functions);
    g_hash_table_unref(symbols->by_address);
    g_free(symbols);
}

static void add_functions(struct js_symbols *symbols, Elf_Scn *section)
{
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) ||
        (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
        return;
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF)
            continue;
        struct function function = {symbol.st_value, symbol.st_size,
                                    elf_strptr(symbols->elf, header.sh_link, symbol.st_name)};
        if (function.name && function.size)
            g_array_append_val(symbols->functions, function);
    }
}

/* Of several names for one function, the one with the fewest leading underscores sorts last. */
static int compare_functions(gconstpointer left, gconstpointer right)
{
    const struct function *a = left;
    const struct function *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (int)strspn(b->name, "_") - (int)strspn(a->name, "_");
}

static void open_image(struct js_target *target, const struct js_mapping *mapping,
                       struct js_symbols *symbols, js_error **error)
{
    enum { MAX_IMAGE = 1 << 20 };
    size_t size = MIN(mapping->end - mapping->start, MAX_IMAGE);
    symbols->image = g_malloc(size);
    if (js_read(target, mapping->start, symbols->image, size, error))
        symbols->elf = elf_memory(symbols->image, size);
}

static struct js_symbols *load_symbols(struct js_target *target, const struct js_mapping *mapping)
{
    struct js_symbols *symbols = g_new0(struct js_symbols, 1);
    symbols->functions = g_array_new(FALSE, FALSE, sizeof(struct function));
    symbols->by_address = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(js_error) error = NULL;
    elf_version(EV_CURRENT);
    int fd = -1;
    if (mapping->path[0] == '[')
        open_image(target, mapping, symbols, &error);
    else if ((fd = target->ops->open_file(target, mapping, &error)) >= 0 &&
             js_module_verify_file(target, mapping, fd, &error))
        symbols->elf = elf_begin(fd, ELF_C_READ, NULL);
    if (error)
        js_target_warn(target, "%s", error->message);

    for (Elf_Scn *section = NULL; symbols->elf && (section = elf_nextscn(symbols->elf, section));)
        add_functions(symbols, section);
    if (fd >= 0) {
        elf_cntl(symbols->elf, ELF_C_FDDONE);
        close(fd);
    }
    g_array_sort(symbols->functions, compare_functions);
    return symbols;
}

static const struct function *find_function(const GArray *functions, uint64_t address)
{
    const struct function *all = (const struct function *)functions->data;
    size_t low = 0;
    size_t high = functions->len;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (all[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address - all[low - 1].start < all[low - 1].size ? &all[low - 1] : NULL;
}

const char *js_module_function(struct js_target *target, struct js_module *module, uint64_t address)
{
    if (!module->symbols)
        module->symbols = load_symbols(target, module->mapping);
    char *name = g_hash_table_lookup(module->symbols->by_address, js_key(address));
    if (name)
        return name;
    const struct function *function =
        find_function(module->symbols->functions, address - module->bias);
    if (!function)
        return NULL;
    name = cplus_demangle_v3(function->name, DMGL_NO_OPTS);
    if (!name)
        name = g_strdup(function->name);
    g_hash_table_insert(module->symbols->by_address, js_key(address), name);
    return name;
}
