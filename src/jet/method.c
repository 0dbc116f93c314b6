#include "jet/method.h"

#include "java/names.h"
#include "jet/access.h"
#include "jet/block.h"
#include "jet/homes.h"
#include "jet/point.h"

static_assert(sizeof(struct jitscope_jet_handler) == sizeof(struct js_handler));

static bool load_bytecode(jitscope_jet_method *method, const struct jitscope_jet_source *source,
                          js_error **error)
{
    const struct jitscope_jet_block *block = &method->block;
    if (!js_is_method_descriptor(source->descriptor))
        return js_corrupt(error, "its descriptor is damaged");
    if (source->bytecode_size != block->bc_size)
        return jet_inconsistent(error, "it is for %u bytes of bytecode, but the method has %zu",
                                block->bc_size, source->bytecode_size);
    if (source->is_static && block->flags & JET_FLAG_COPIES_THIS)
        return jet_inconsistent(error, "it has a copy of `this`, but the method is static");
    for (size_t opcode = 0; opcode < sizeof method->standard_opcodes; opcode++)
        method->standard_opcodes[opcode] = opcode;
    method->body = (struct js_method_body){
        .bytecode = g_memdup2(source->bytecode, source->bytecode_size),
        .standard_opcode = method->standard_opcodes,
        .handlers = g_memdup2(source->handlers, source->handler_count * sizeof(struct js_handler)),
        .handler_count = source->handler_count};
    method->java = (struct js_method){.descriptor = g_strdup(source->descriptor),
                                      .access = source->is_static ? JS_ACCESS_STATIC : 0,
                                      .max_locals = block->num_locals,
                                      .code_size = block->bc_size,
                                      .body = &method->body};
    method->flow = js_flow_create(&method->java);
    return method->flow || js_corrupt(error, "its bytecode is malformed");
}

static bool check_against_bytecode(const jitscope_jet_method *method, js_error **error)
{
    struct js_instruction instruction;
    for (unsigned bci = 1; bci < method->block.bc_size; bci++) {
        if (method->addresses[bci] != method->addresses[bci - 1] &&
            !js_flow_instruction(method->flow, bci, &instruction))
            return jet_inconsistent(error, "code starts at bytecode %u, inside an instruction",
                                    bci);
    }
    for (size_t i = 0; i < method->body.handler_count; i++) {
        const struct js_handler *handler = &method->body.handlers[i];
        if (handler->start_bci > handler->end_bci || handler->end_bci > method->block.bc_size ||
            !js_flow_instruction(method->flow, handler->handler_bci, &instruction))
            return js_corrupt(error, "its exception handler %zu does not fit its bytecode", i);
    }
    return !jet_is_frameless(method) || method->block.bc_size == 1 ||
           jet_inconsistent(error, "it has no warm-up, but the method is not empty");
}

/*
 * Every frame offset is derived from the block, so check that the code makes a frame of that size.
 */
static bool check_against_code(const jitscope_jet_method *method, js_error **error)
{
    const struct jitscope_jet_block *block = &method->block;
    if (jet_is_frameless(method))
        return true;
    int64_t size = jet_warmup_growth(method, block->code_start + block->warmup_len, error);
    if (*error && (*error)->code == JITSCOPE_ERROR_CORRUPT)
        js_error_prefix(error, "the info block is inconsistent with its code");
    return !*error &&
           (size == block->size ||
            jet_inconsistent(error, "its frame has %d bytes, but its code makes one of %" PRId64,
                             block->size, size));
}

jitscope_jet_method *jet_method_create(const struct jitscope_jet_source *source,
                                       struct js_target *target,
                                       const struct jitscope_jet_target *callbacks,
                                       js_error **error)
{
    g_autoptr(jitscope_jet_method) method = g_new0(jitscope_jet_method, 1);
    method->cpu = jet_cpu(source->cpu);
    method->target = target;
    method->callbacks = *callbacks;
    if (!method->cpu)
        js_fail(error, JITSCOPE_ERROR_USAGE, "there is no CPU number %d", source->cpu);
    else if (jet_parse_block(method, source->info, source->info_size, error) &&
             load_bytecode(method, source, error) && check_against_bytecode(method, error) &&
             jet_assign_homes(method, error) && check_against_code(method, error))
        return g_steal_pointer(&method);
    return nullptr;
}

jitscope_error *jitscope_jet_method_create(const struct jitscope_jet_source *source,
                                           const struct jitscope_jet_target *target,
                                           jitscope_jet_method **method)
{
    js_error *error = nullptr;
    jitscope_jet_method *created = jet_method_create(source, nullptr, target, &error);
    if (created)
        *method = created;
    return error;
}

void jitscope_jet_method_destroy(jitscope_jet_method *method)
{
    if (!method)
        return;
    g_clear_pointer(&method->flow, js_flow_free);
    g_free((void *)method->java.descriptor);
    g_free((void *)method->body.bytecode);
    g_free((void *)method->body.handlers);
    g_free(method->slots);
    g_free(method->counters);
    g_free(method->addresses);
    g_free(method);
}

const struct jitscope_jet_block *jitscope_jet_block(const jitscope_jet_method *method)
{
    return &method->block;
}

jitscope_error *jitscope_jet_address_of(const jitscope_jet_method *method, unsigned bci,
                                        uint64_t *address)
{
    js_error *error = nullptr;
    if (bci < method->block.bc_size)
        *address = method->addresses[bci];
    else
        js_fail(&error, JITSCOPE_ERROR_NOT_FOUND,
                "there is no bytecode %u: the method has %u bytes", bci, method->block.bc_size);
    return error;
}

bool jitscope_jet_is_overflow_area(const jitscope_jet_method *method, uint64_t ip)
{
    return ip - method->block.code_start < method->block.warmup_len;
}
