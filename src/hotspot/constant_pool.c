#include "hotspot/constant_pool.h"

#include "hotspot/class.h"
#include "hotspot/symbol.h"
#include "java/names.h"
#include "java/opcodes.h"

/* JVMS 4.4 */
enum tag {
    INTEGER = 3,
    DOUBLE = 6,
    CLASS = 7,
    FIELDREF = 9,
    METHODREF = 10,
    INTERFACE_METHODREF = 11,
    NAME_AND_TYPE = 12,
    INVOKE_DYNAMIC = 18,
};

struct pool {
    struct hs_vm *vm;
    uint64_t address;
    js_error **error;
};

/* The tags are an Array<u1>, whose bytes follow its int length. */
static unsigned tag_at(const struct pool *pool, uint32_t index)
{
    uint64_t tags = hs_get(pool->vm, pool->address, HS_POOL_TAGS, pool->error);
    return js_read_u8(pool->vm->target, tags + sizeof(int32_t) + index, pool->error);
}

static uint64_t bits_at(const struct pool *pool, uint32_t index)
{
    return js_read_word(pool->vm->target, hs_pool_slot(pool->vm, pool->address, index, pool->error),
                        pool->error);
}

/* JDK 21 (JDK-8301995) and 22 (JDK-8301996, JDK-8301997) gave each kind of entry its own array. */
static uint32_t pool_index(const struct pool *pool, unsigned opcode, uint32_t cache_index)
{
    static const struct {
        enum hs_field_id array, index;
        enum hs_type_id element;
    } kinds[] = {{HS_CACHE_FIELDS, HS_FIELD_ENTRY_INDEX, HS_SIZEOF_FIELD_ENTRY},
                 {HS_CACHE_METHODS, HS_METHOD_ENTRY_INDEX, HS_SIZEOF_METHOD_ENTRY},
                 {HS_CACHE_CALL_SITES, HS_INDY_ENTRY_INDEX, HS_SIZEOF_INDY_ENTRY}};
    const struct hs_vm *vm = pool->vm;
    js_error **error = pool->error;
    auto kind = &kinds[(opcode > PUTFIELD) + (opcode == INVOKEDYNAMIC)];
    uint64_t cache = hs_get(vm, pool->address, HS_POOL_CACHE, error);
    if (!hs_has(vm, kind->array)) {
        uint64_t entry = cache + hs_sizeof(vm, HS_SIZEOF_POOL_CACHE, error) +
                         cache_index * hs_sizeof(vm, HS_SIZEOF_CACHE_ENTRY, error);
        return (uint16_t)hs_get(vm, entry, HS_CACHE_ENTRY_INDICES, error);
    }
    uint64_t array = hs_get(vm, cache, kind->array, error);
    if (cache_index >= (uint32_t)js_read_i32(vm->target, array, error))
        js_corrupt(error, "the constant pool's cache has no entry %u", cache_index);
    return hs_get(vm, array + JS_WORD + cache_index * hs_sizeof(vm, kind->element, error),
                  kind->index, error);
}

static bool has_tag_for(unsigned tag, unsigned opcode)
{
    if (opcode == INVOKEDYNAMIC)
        return tag == INVOKE_DYNAMIC;
    return opcode <= PUTFIELD ? tag == FIELDREF : tag == METHODREF || tag == INTERFACE_METHODREF;
}

/* The rewriter has replaced the operand by an index into the cache, in native byte order. */
static uint32_t member_index(const struct pool *pool, unsigned opcode, const uint8_t *operand)
{
    int32_t cache_index = 0;
    memcpy(&cache_index, operand, opcode == INVOKEDYNAMIC ? sizeof(int32_t) : sizeof(uint16_t));
    /* Older releases store a call site's index inverted. */
    return pool_index(pool, opcode, cache_index < 0 ? ~cache_index : cache_index);
}

static void read_member(const struct pool *pool, unsigned opcode, const uint8_t *operand,
                        struct js_pool_entry *entry)
{
    uint32_t index = member_index(pool, opcode, operand);
    uint16_t pair_index = bits_at(pool, index) >> 16;
    uint32_t pair = bits_at(pool, pair_index);
    if (!has_tag_for(tag_at(pool, index), opcode) || tag_at(pool, pair_index) != NAME_AND_TYPE)
        js_corrupt(pool->error, "entry %u of the constant pool is of another kind", index);
    entry->descriptor = hs_pool_symbol(pool->vm, pool->address, pair >> 16, pool->error);
    entry->name = hs_pool_symbol(pool->vm, pool->address, (uint16_t)pair, pool->error);
    if (!(opcode > PUTFIELD ? js_is_method_descriptor : js_is_type_descriptor)(entry->descriptor))
        js_corrupt(pool->error, "entry %u of the constant pool has a damaged descriptor", index);
}

static void read_constant(const struct pool *pool, uint32_t index, struct js_pool_entry *entry)
{
    static const char *const descriptors[] = {"I", "F", "J", "D"};
    uint64_t bits = bits_at(pool, index);
    unsigned tag = tag_at(pool, index);
    if (tag < INTEGER || tag > DOUBLE)
        return;
    entry->descriptor = descriptors[tag - INTEGER];
    entry->bits = js_descriptor_slots(entry->descriptor) == 2 ? bits : (uint32_t)bits;
}

bool hs_read_pool_entry(struct js_runtime *runtime, const struct js_method *method, unsigned bci,
                        struct js_pool_entry *entry, js_error **error)
{
    struct pool pool = {hs_vm_of(runtime),
                        ((const struct hs_method *)method)->links[HS_TO_POOL].value, error};
    const uint8_t *code = method->body->bytecode + bci;
    unsigned opcode = method->body->standard_opcode[*code];
    *entry = (struct js_pool_entry){};
    if (opcode >= GETSTATIC)
        read_member(&pool, opcode, code + 1, entry);
    else if (opcode == *code) /* fast_aldc, which loads an object, has another kind of index */
        read_constant(&pool, opcode == LDC ? code[1] : code[1] << 8 | code[2], entry);
    return !*error;
}

uint16_t hs_member_class_index(struct hs_vm *vm, const struct hs_method *method, unsigned bci,
                               js_error **error)
{
    struct pool pool = {vm, method->links[HS_TO_POOL].value, error};
    const struct js_method_body *body = method->model.body;
    const uint8_t *code = body->bytecode + bci;
    return bits_at(&pool, member_index(&pool, body->standard_opcode[*code], code + 1));
}

const struct js_class *hs_read_pool_class(struct js_runtime *runtime, const struct js_method *model,
                                          unsigned bci, js_error **error)
{
    struct hs_vm *vm = hs_vm_of(runtime);
    const struct hs_method *method = (const struct hs_method *)model;
    struct pool pool = {vm, method->links[HS_TO_POOL].value, error};
    uint16_t index = hs_member_class_index(vm, method, bci, error);
    if (tag_at(&pool, index) != CLASS)
        return nullptr;
    uint64_t klass = bits_at(&pool, index);
    if (!vm->layout.rules.pool_holds_klass_pointers) {
        uint64_t resolved = hs_get(vm, pool.address, HS_POOL_KLASSES, error);
        klass = js_read_word(vm->target, resolved + (1 + (klass & UINT16_MAX)) * JS_WORD, error);
    }
    return hs_holder_class(runtime, klass, error);
}
