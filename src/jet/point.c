#include "jet/point.h"

#include "jet/access.h"

int64_t jet_warmup_growth(const jitscope_jet_method *method, uint64_t end, js_error **error)
{
    int64_t growth = 0;
    uint64_t pc = method->block.code_start;
    struct jet_instruction instruction;
    while (pc < end && jet_decode(method, pc, &instruction, error)) {
        if (instruction.kind == JET_CALL || instruction.kind == JET_RETURN ||
            instruction.kind == JET_SETS_SP)
            js_corrupt(error, "the instruction at 0x%" PRIx64 " does not belong in a warm-up", pc);
        growth += instruction.growth;
        /* The stack check of DBG_CHECK_STACK jumps over the call that reports its failure. */
        bool skips = instruction.target > pc && instruction.target <= end;
        pc = skips ? instruction.target : instruction.next;
    }
    if (pc != end)
        js_corrupt(error, "0x%" PRIx64 " is inside an instruction", end);
    return growth;
}

/* Returns the number of bcis whose code starts at ADDRESS or below. */
static unsigned count_bcis_up_to(const jitscope_jet_method *method, uint64_t address)
{
    unsigned low = 0;
    for (unsigned high = method->block.bc_size; low < high;) {
        unsigned middle = low + (high - low) / 2;
        if (method->addresses[middle] <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint64_t jet_bytecode_end(const jitscope_jet_method *method, unsigned bci)
{
    unsigned next = count_bcis_up_to(method, method->addresses[bci]);
    return next < method->block.bc_size ? method->addresses[next] : jet_code_end(method);
}

/* Of several bytecodes that start at one address, only the last has any code. */
static unsigned bci_at(const jitscope_jet_method *method, uint64_t ip, bool is_ip_past,
                       js_error **error)
{
    uint64_t inside = ip - is_ip_past;
    if (inside - method->block.code_start >= method->block.code_len)
        js_fail(error, JITSCOPE_ERROR_NOT_FOUND, "0x%" PRIx64 " is outside the method's code", ip);
    unsigned bci = MAX(count_bcis_up_to(method, inside), 1) - 1;
    struct js_instruction instruction;
    while (!js_flow_instruction(method->flow, bci, &instruction))
        bci--;
    return bci;
}

jitscope_error *jitscope_jet_bci_at(const jitscope_jet_method *method, uint64_t ip, bool is_ip_past,
                                    unsigned *bci)
{
    js_error *error = nullptr;
    unsigned found = bci_at(method, ip, is_ip_past, &error);
    if (!error)
        *bci = found;
    return error;
}

struct scan_result {
    bool starts_instruction, follows_call, is_jumped_to;
    struct jet_instruction at, after;
};

/* Decodes the code of POINT's bytecode, or the prologue after the warm-up, to see what is at IP. */
static struct scan_result scan_instructions(const jitscope_jet_method *method,
                                            const struct jet_point *point, uint64_t ip,
                                            js_error **error)
{
    const struct jitscope_jet_block *block = &method->block;
    uint64_t pc = point->is_in_prologue ? block->code_start + block->warmup_len
                                        : method->addresses[point->bci];
    uint64_t end =
        point->is_in_prologue ? method->addresses[0] : jet_bytecode_end(method, point->bci);
    struct scan_result found = {};
    for (struct jet_instruction each; pc < end && jet_decode(method, pc, &each, error);
         pc = each.next) {
        if (found.starts_instruction && pc == found.at.next)
            found.after = each;
        if (pc == ip)
            found.at = each;
        found.starts_instruction |= pc == ip;
        found.follows_call |= each.kind == JET_CALL && each.next == ip;
        found.is_jumped_to |= each.target == ip;
    }
    return found;
}

static void set_sp_based(const jitscope_jet_method *method, struct jet_point *point,
                         enum jet_phase phase, int64_t growth)
{
    point->phase = phase;
    point->base_register = method->cpu->sp;
    point->base_offset = growth;
}

static void classify_phase(const jitscope_jet_method *method, const struct scan_result *scan,
                           struct jet_point *point)
{
    struct js_instruction bytecode;
    js_flow_instruction(method->flow, point->bci, &bytecode);
    bool is_at_call = point->is_return_address || scan->at.kind == JET_CALL ||
                      (scan->follows_call && !scan->is_jumped_to);
    if (is_at_call && !(method->block.flags & JET_FLAGS_TRACING))
        point->phase = JET_AT_CALL;
    else if (point->is_in_prologue)
        point->phase = JET_SETTING_UP;
    else if (bytecode.returns && !point->starts_bytecode)
        point->phase = JET_LEAVING;
    else
        point->phase = JET_BETWEEN_CALLS;

    if (point->is_return_address)
        return;
    /* The epilogue ends by releasing the frame's stack and returning. Only sp is valid there. */
    if (scan->at.kind == JET_RETURN)
        set_sp_based(method, point, JET_LEAVING, 0);
    else if (scan->at.growth == -method->block.size && scan->after.kind == JET_RETURN)
        set_sp_based(method, point, JET_LEAVING, method->block.size);
}

bool jet_find_point(const jitscope_jet_method *method, uint64_t ip, bool is_ip_past,
                    struct jet_point *point, js_error **error)
{
    *point = (struct jet_point){.bci = bci_at(method, ip, is_ip_past, error),
                                .is_in_prologue = ip - is_ip_past < method->addresses[0],
                                .is_return_address = is_ip_past,
                                .base_register = method->cpu->bp};
    if (*error)
        return false;
    point->starts_bytecode = !is_ip_past && ip == method->addresses[point->bci];
    bool is_in_warmup = ip - method->block.code_start <= method->block.warmup_len;
    if (!is_ip_past && (is_in_warmup || jet_is_frameless(method))) {
        set_sp_based(method, point, JET_ENTERING, jet_warmup_growth(method, ip, error));
        return !*error;
    }
    struct scan_result scan = scan_instructions(method, point, ip, error);
    if (is_ip_past && (!scan.follows_call || jet_is_frameless(method)))
        js_corrupt(error, "0x%" PRIx64 " is not a return address", ip);
    else if (!is_ip_past && !scan.starts_instruction)
        js_corrupt(error, "0x%" PRIx64 " is inside an instruction", ip);
    classify_phase(method, &scan, point);
    return !*error;
}
