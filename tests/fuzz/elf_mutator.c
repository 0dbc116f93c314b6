/* Changes an ELF file in place, since moving its bytes would spoil every offset in it at once. */
#include <elf.h>
#include <glib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

struct part {
    uint64_t offset, size;
};

static void copy_out(void *copy, size_t count, const uint8_t *data, size_t size, uint64_t offset)
{
    if (offset < size)
        memcpy(copy, data + offset, MIN(count, size - offset));
}

/* A table of ten bytes gets as many changes as a megabyte of code. */
static struct part choose_part(const uint8_t *data, size_t size, GRand *random)
{
    Elf64_Ehdr header = {};
    Elf64_Shdr section = {};
    Elf64_Phdr segment = {};
    copy_out(&header, sizeof header, data, size, 0);
    uint32_t index = g_rand_int(random);
    if (g_rand_int(random) % 10 == 0)
        return (struct part){0, sizeof header + header.e_phnum * sizeof segment};
    if (header.e_shnum) {
        copy_out(&section, sizeof section, data, size,
                 header.e_shoff + index % header.e_shnum * sizeof section);
        return (struct part){section.sh_offset, section.sh_size};
    }
    /* A core's first segment has its notes. */
    index = g_rand_boolean(random) ? 0 : index % MAX(header.e_phnum, 1);
    copy_out(&segment, sizeof segment, data, size, header.e_phoff + index * sizeof segment);
    return (struct part){segment.p_offset, segment.p_filesz};
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    enum { WINDOW = 16 };
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    if (size <= WINDOW)
        return LLVMFuzzerMutate(data, size, max_size);
    struct part part = choose_part(data, size, random);
    /* Counts and headers come first. */
    uint64_t reach = (part.size >> (g_rand_boolean(random) ? 0 : g_rand_int(random) % 8)) | 1;
    uint64_t offset = (part.offset + g_rand_int(random) % reach) % (size - WINDOW);
    if (g_rand_int(random) % 200 == 0)
        return offset;
    LLVMFuzzerMutate(data + offset / 4 * 4, WINDOW, WINDOW);
    return size;
}
