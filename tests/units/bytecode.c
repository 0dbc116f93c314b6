/* The opcodes and what they do are from chapter 6 of the JVM specification. */
#include "java/bytecode.h"
#include "units.h"

enum {
    NOP = 0,
    ACONST_NULL = 1,
    ICONST_0 = 3,
    LCONST_0 = 9,
    FCONST_0 = 11,
    SIPUSH = 17,
    ILOAD = 21,
    ILOAD_0 = 26,
    ILOAD_1 = 27,
    ISTORE = 54,
    ISTORE_1 = 60,
    ISTORE_2 = 61,
    LSTORE_1 = 64,
    FSTORE_1 = 68,
    ASTORE_1 = 76,
    POP = 87,
    IINC = 132,
    IFEQ = 153,
    GOTO = 167,
    TABLESWITCH = 170,
    IRETURN = 172,
    RETURN = 177,
    WIDE = 196,
};

enum { MAX_LOCALS = 300, PRIVATE_ILOAD_0 = 230 };

/* The result is good until the next call. HANDLER may be nullptr. */
static struct js_flow *flow_of(const uint8_t *code, size_t size, const struct js_handler *handler)
{
    static uint8_t standard[256];
    static struct js_method_body body;
    static struct js_method method;
    for (size_t i = 0; i < sizeof standard; i++)
        standard[i] = i == PRIVATE_ILOAD_0 ? ILOAD_0 : i;
    body = (struct js_method_body){code, standard, .handlers = handler, .handler_count = !!handler};
    method = (struct js_method){.descriptor = "(I)I",
                                .access = JS_ACCESS_STATIC,
                                .max_locals = MAX_LOCALS,
                                .code_size = size,
                                .body = &body};
    return js_flow_create(&method);
}

static void test_instructions(void)
{
    // clang-format off
    static const uint8_t code[] = {
        PRIVATE_ILOAD_0,     // 0
        WIDE, ISTORE, 1, 2,  // 1
        IINC, 0, 1,          // 5
        ILOAD, 0,            // 8
        IRETURN,             // 10
    };
    // clang-format on
    g_autoptr(js_flow) flow = flow_of(code, sizeof code, nullptr);
    struct js_instruction found;
    for (unsigned bci = 0; bci <= sizeof code; bci++) {
        bool starts = bci == 0 || bci == 1 || bci == 5 || bci == 8 || bci == 10;
        g_assert_cmpint(js_flow_instruction(flow, bci, &found), ==, starts);
    }
    js_flow_instruction(flow, 0, &found);
    g_assert_true(found.loads && !found.stores && found.slot == 0 && found.type == JS_FROM_INT);
    js_flow_instruction(flow, 1, &found);
    g_assert_true(!found.loads && found.stores && found.slot == 0x102);
    js_flow_instruction(flow, 5, &found);
    g_assert_true(found.loads && found.stores && !found.returns);
    js_flow_instruction(flow, 10, &found);
    g_assert_true(found.returns);
}

static void test_branches_merge(void)
{
    // clang-format off
    static const uint8_t code[] = {
        ILOAD_0, IFEQ, 0, 8,             // 0: to 9
        FCONST_0, FSTORE_1, GOTO, 0, 5,  // 4: to 11
        ACONST_NULL, ASTORE_1,           // 9
        RETURN,                          // 11
    };
    // clang-format on
    g_autoptr(js_flow) flow = flow_of(code, sizeof code, nullptr);
    g_assert_cmphex(js_flow_origins(flow, 6, 1), ==, JS_FROM_FLOAT);
    g_assert_cmphex(js_flow_origins(flow, 10, 1), ==, JS_FROM_ENTRY);
    g_assert_cmphex(js_flow_origins(flow, 11, 1), ==, JS_FROM_FLOAT | JS_FROM_REFERENCE);
    g_assert_cmphex(js_flow_origins(flow, 11, 0), ==, JS_FROM_ENTRY);
}

static void test_a_long_takes_two_slots(void)
{
    static const uint8_t code[] = {ICONST_0, ISTORE_2, LCONST_0, LSTORE_1, RETURN};
    g_autoptr(js_flow) flow = flow_of(code, sizeof code, nullptr);
    for (unsigned slot = 0; slot < 4; slot++)
        g_assert_cmpint(js_flow_writes(flow, 3, slot), ==, slot == 1 || slot == 2);
    g_assert_cmphex(js_flow_origins(flow, 3, 2), ==, JS_FROM_INT);
    g_assert_cmphex(js_flow_origins(flow, 4, 1), ==, JS_FROM_LONG);
    g_assert_cmphex(js_flow_origins(flow, 4, 2), ==, JS_FROM_OTHER);
}

static void test_a_loop_keeps_a_slot_live(void)
{
    // clang-format off
    static const uint8_t code[] = {
        ICONST_0, ISTORE_1,         // 0
        ILOAD_1, POP,               // 2
        ILOAD_0, IFEQ, 0xff, 0xfd,  // 4: to 2
        RETURN,                     // 8
    };
    // clang-format on
    g_autoptr(js_flow) flow = flow_of(code, sizeof code, nullptr);
    g_assert_false(js_flow_is_live(flow, 1, 1));
    g_assert_true(js_flow_is_live(flow, 5, 1));
    g_assert_false(js_flow_is_live(flow, 8, 1));
}

static void test_a_handler_keeps_a_slot_live(void)
{
    static const uint8_t code[] = {NOP, NOP, ICONST_0, IRETURN, POP, ILOAD_0, IRETURN};
    static const struct js_handler handler = {.start_bci = 1, .end_bci = 2, .handler_bci = 4};
    g_autoptr(js_flow) flow = flow_of(code, sizeof code, &handler);
    g_assert_true(js_flow_is_live(flow, 0, 0));
    g_assert_true(js_flow_is_live(flow, 1, 0));
    g_assert_false(js_flow_is_live(flow, 3, 0));
}

static void test_a_switch_is_padded(void)
{
    // clang-format off
    static const uint8_t code[] = {
        ILOAD_0, TABLESWITCH, 0, 0,  // 0
        0, 0, 0, 21,                 // The default goes to 22.
        0, 0, 0, 7, 0, 0, 0, 7,      // The only case is 7.
        0, 0, 0, 19,                 // It goes to 20.
        ICONST_0, ISTORE_1,          // 20
        RETURN,                      // 22
    };
    // clang-format on
    g_autoptr(js_flow) flow = flow_of(code, sizeof code, nullptr);
    g_assert_cmphex(js_flow_origins(flow, 22, 1), ==, JS_FROM_ENTRY | JS_FROM_INT);
}

static void test_malformed_code(void)
{
    static const uint8_t cut_short[] = {NOP, SIPUSH, 0};
    static const uint8_t unknown_opcode[] = {NOP, 0xfd, RETURN};
    static const uint8_t wide_twice[] = {WIDE, WIDE, ILOAD, 0, 0, RETURN};
    g_assert_null(flow_of(cut_short, sizeof cut_short, nullptr));
    g_assert_null(flow_of(unknown_opcode, sizeof unknown_opcode, nullptr));
    g_assert_null(flow_of(wide_twice, sizeof wide_twice, nullptr));
}

/* Such code is accepted, and the jump leads nowhere. */
static void test_a_jump_to_no_instruction(void)
{
    static const uint8_t out_of_the_method[] = {GOTO, 0, 99, ILOAD_0, IRETURN};
    static const uint8_t into_an_operand[] = {GOTO, 0, 4, SIPUSH, ILOAD_0, ILOAD_0, IRETURN};
    g_autoptr(js_flow) out = flow_of(out_of_the_method, sizeof out_of_the_method, nullptr);
    g_assert_false(js_flow_is_live(out, 0, 0));
    g_autoptr(js_flow) into = flow_of(into_an_operand, sizeof into_an_operand, nullptr);
    g_assert_false(js_flow_is_live(into, 0, 0));
}

/* With no branches, a slot is live just if its next use is a load. */
static void test_random_straight_code(void)
{
    enum { STEPS = 20, SLOTS = 4, STEP_SIZE = 3, END = STEPS * STEP_SIZE };
    g_autoptr(GRand) random = seeded_random();
    for (int round = 0; round < 200; round++) {
        uint8_t code[END + 1] = {[END] = RETURN};
        for (unsigned bci = 0; bci < END; bci += STEP_SIZE) {
            uint8_t slot = g_rand_int_range(random, 0, SLOTS);
            const uint8_t steps[][STEP_SIZE] = {{ILOAD, slot, POP}, {ICONST_0, ISTORE, slot}};
            memcpy(&code[bci], steps[g_rand_boolean(random)], STEP_SIZE);
        }
        g_autoptr(js_flow) flow = flow_of(code, sizeof code, nullptr);
        bool is_live[SLOTS] = {};
        for (int bci = END - STEP_SIZE; bci >= 0; bci -= STEP_SIZE) {
            bool loads = code[bci] == ILOAD;
            is_live[code[bci + (loads ? 1 : 2)]] = loads;
            for (unsigned slot = 0; slot < SLOTS; slot++)
                g_assert_cmpint(js_flow_is_live(flow, bci, slot), ==, is_live[slot]);
        }
    }
}

void add_bytecode_tests(void)
{
    g_test_add_func("/bytecode/instructions", test_instructions);
    g_test_add_func("/bytecode/branches-merge", test_branches_merge);
    g_test_add_func("/bytecode/a-long-takes-two-slots", test_a_long_takes_two_slots);
    g_test_add_func("/bytecode/a-loop-keeps-a-slot-live", test_a_loop_keeps_a_slot_live);
    g_test_add_func("/bytecode/a-handler-keeps-a-slot-live", test_a_handler_keeps_a_slot_live);
    g_test_add_func("/bytecode/a-switch-is-padded", test_a_switch_is_padded);
    g_test_add_func("/bytecode/malformed-code", test_malformed_code);
    g_test_add_func("/bytecode/a-jump-to-no-instruction", test_a_jump_to_no_instruction);
    g_test_add_func("/bytecode/random-straight-code", test_random_straight_code);
}
