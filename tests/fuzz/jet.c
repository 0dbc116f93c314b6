/*
 * The input is a `struct shape`, then the parts whose sizes it gives. The rest is all other memory,
 * repeated.
 */
#include <jitscope_jet.h>

#include "fuzzer.h"

enum { DESCRIPTOR, BYTECODE, HANDLERS, INFO, CODE, PARTS };
enum { CODE_SPACE = 1 << 21 }; /* a gap after the code, since endless code would only be slow */
constexpr int BASE = 0x7000000;
constexpr int MOST_SLOTS = 48;
constexpr int MOST_COUNTERS = 16;

struct shape {
    uint8_t is_ia32, is_static;
    uint16_t offset; /* of the instruction that the frame is at */
    uint16_t sizes[PARTS];
};

struct memory {
    uint64_t code_start;
    uint8_t *code;
    size_t code_size;
    const uint8_t *rest;
    size_t rest_size;
};

static uint8_t *in_code(const struct memory *memory, uint64_t address, size_t size)
{
    uint64_t offset = address - memory->code_start;
    return offset < memory->code_size && size <= memory->code_size - offset ? memory->code + offset
                                                                            : nullptr;
}

static bool read_memory(void *context, uint64_t address, void *buffer, size_t size)
{
    const struct memory *memory = context;
    const uint8_t *code = in_code(memory, address, size);
    if (code)
        return memcpy(buffer, code, size);
    if (!memory->rest_size || address - memory->code_start < CODE_SPACE)
        return false;
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)buffer)[i] = memory->rest[(address + i) % memory->rest_size];
    return true;
}

static bool write_memory(void *context, uint64_t address, const void *bytes, size_t size)
{
    uint8_t *code = in_code(context, address, size);
    return !code || memcpy(code, bytes, size);
}

static void try_frame(const jitscope_jet_method *method, enum jitscope_jet_cpu cpu, uint64_t ip,
                      bool is_ip_past)
{
    const struct jitscope_jet_block *block = jitscope_jet_block(method);
    struct jitscope_jet_frame frame = {.ip = ip, .is_ip_past = is_ip_past}, caller;
    const char *name;
    for (unsigned reg = 0; (name = jitscope_jet_register_name(cpu, reg)); reg++) {
        frame.known |= UINT32_C(1) << reg;
        frame.value[reg] = strcmp(name + 1, "sp") == 0 ? BASE - block->size : BASE;
    }
    struct jitscope_jet_place place, *roots = nullptr;
    uint64_t address;
    size_t count;
    unsigned bci = 0;
    succeeds(jitscope_jet_bci_at(method, ip, is_ip_past, &bci));
    succeeds(jitscope_jet_address_of(method, bci, &address));
    succeeds(jitscope_jet_unwind(method, &frame, &caller));
    succeeds(jitscope_jet_handler_sp(method, &frame, &address));
    succeeds(jitscope_jet_this(method, &frame, &place));
    succeeds(jitscope_jet_roots(method, &frame, &roots, &count));
    free(roots);
    for (unsigned slot = 0; slot <= block->num_locals && slot < MOST_SLOTS; slot++) {
        char type = "IJFDL"[(slot + ip) % 5];
        succeeds(jitscope_jet_get_local(method, &frame, slot, 'L', &place));
        succeeds(jitscope_jet_set_local(method, &frame, slot, type, ip));
    }
}

static void try_counters(const jitscope_jet_method *method)
{
    struct jitscope_jet_counter counter;
    size_t patched;
    for (size_t i = 0; i <= jitscope_jet_block(method)->counter_count && i < MOST_COUNTERS; i++)
        succeeds(jitscope_jet_counter(method, i, &counter));
    succeeds(jitscope_jet_patch_counters(method, &patched));
}

static void try_method(const struct shape *shape, void *const *parts, struct memory *memory)
{
    size_t word = shape->is_ia32 ? 4 : 8;
    if (shape->sizes[INFO] >= 2 * word)
        memcpy(&memory->code_start, (char *)parts[INFO] + word, word);
    struct jitscope_jet_source source = {
        .cpu = shape->is_ia32 ? JITSCOPE_JET_IA32 : JITSCOPE_JET_X86_64,
        .info = parts[INFO],
        .info_size = shape->sizes[INFO],
        .bytecode = parts[BYTECODE],
        .bytecode_size = shape->sizes[BYTECODE],
        .descriptor = parts[DESCRIPTOR],
        .is_static = shape->is_static,
        .handlers = parts[HANDLERS],
        .handler_count = shape->sizes[HANDLERS] / sizeof *source.handlers};
    struct jitscope_jet_target target = {memory, read_memory, write_memory, nullptr};
    jitscope_jet_method *method = nullptr;
    succeeds(jitscope_jet_method_create(&source, &target, &method));
    if (!method)
        return;
    try_frame(method, source.cpu, memory->code_start + shape->offset, false);
    try_frame(method, source.cpu, memory->code_start + shape->offset, true);
    try_counters(method);
    jitscope_jet_method_destroy(method);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct shape shape;
    if (size < sizeof shape)
        return 0;
    memcpy(&shape, data, sizeof shape);
    size_t used = sizeof shape;
    /* Each part has an allocation of its own, so that a read past its end is seen. */
    void *parts[PARTS];
    for (int i = 0; i < PARTS; i++) {
        if (shape.sizes[i] > size - used)
            shape.sizes[i] = size - used;
        parts[i] = calloc(shape.sizes[i] + (i == DESCRIPTOR || !shape.sizes[i]), 1);
        memcpy(parts[i], data + used, shape.sizes[i]);
        used += shape.sizes[i];
    }
    try_method(&shape, parts,
               &(struct memory){0, parts[CODE], shape.sizes[CODE], data + used, size - used});
    for (int i = 0; i < PARTS; i++)
        free(parts[i]);
    return 0;
}
