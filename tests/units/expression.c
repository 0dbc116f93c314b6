#include "java/expression/evaluate.h"
#include "units.h"

static void test_tree(void)
{
    g_auto(js_arena) arena = {};
    g_autoptr(js_error) error = nullptr;
    g_autofree char *text = g_strdup(" cart . items[ at[-7] ].$größe_1");
    const struct js_expression *field = js_parse_expression(text, &arena, &error);
    assert_no_failure(error);
    /* The tree must not depend on the caller's text. */
    memset(text, '?', strlen(text));
    g_assert_cmpint(field->kind, ==, JS_FIELD_ACCESS);
    g_assert_cmpstr(field->name, ==, "$größe_1");
    const struct js_expression *element = field->operand;
    g_assert_cmpint(element->kind, ==, JS_ARRAY_ACCESS);
    g_autofree char *quoted = g_strndup(element->text, element->length);
    g_assert_cmpstr(quoted, ==, "cart . items[ at[-7] ]");
    g_assert_cmpstr(element->operand->name, ==, "items");
    g_assert_cmpint(element->operand->operand->kind, ==, JS_NAME);
    g_assert_cmpstr(element->operand->operand->name, ==, "cart");
    g_assert_cmpstr(element->second->operand->name, ==, "at");
    g_assert_cmpint(element->second->second->op, ==, JS_OP_MINUS);
    g_assert_cmpint(element->second->second->operand->value.as.integer, ==, 7);
}

static void assert_refused(const char *text)
{
    g_auto(js_arena) arena = {};
    js_error *error = nullptr;
    if (js_parse_expression(text, &arena, &error))
        g_error("\"%.40s\" is taken for an expression", text);
    assert_fails(&error, JITSCOPE_ERROR_USAGE);
}

static void test_refusals(void)
{
    static const char *const bad[] = {"",    "a.",  ".a",   "a[",    "a[]", "a[1", "a]",
                                      "a b", "a +", "a.m(", "a = 1", "--a", "12x", "2147483648"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_refused(bad[i]);
}

static void test_messages_point_at_the_place(void)
{
    static const char *const cases[][2] = {
        {"größe + * 2", "column 9, at `* 2`: expected a value"},
        {"a[1", "column 4, at the end: expected ]"},
        {"a ? b c", "column 7, at `c`: expected :"},
        {"a = 1", "column 3, at `= 1`: an expression cannot assign. To compare, write =="},
        {"1 + 09", "column 5, at `09`: this is not a number"},
        {"-(2147483648)", "column 3, at `2147483648)`: the number is out of range"},
        {"1e39f", "column 1, at `1e39f`: the number is out of range"},
        {"s == \"a\\q\"", "column 8, at `\\q\"`: Java has no such escape"},
        {"s == \"abc", "column 6, at `\"abc`: the closing quote is missing"},
        {"a\xFF", "column 2: the text is not UTF-8"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(js_arena) arena = {};
        g_autoptr(js_error) error = nullptr;
        g_assert_null(js_parse_expression(cases[i][0], &arena, &error));
        g_assert_cmpstr(error->message, ==, cases[i][1]);
    }
}

static bool parses_repeated(const char *before, const char *after, int count)
{
    g_auto(js_arena) arena = {};
    g_autoptr(js_error) error = nullptr;
    g_autoptr(GString) text = g_string_new("a");
    while (count--)
        g_string_append(g_string_prepend(text, before), after);
    return js_parse_expression(text->str, &arena, &error);
}

static void test_limits(void)
{
    static const char *const forms[][2] = {{"(", ")"}, {"!", ""},    {"a[", "]"}, {"", ".a"},
                                           {"", "+a"}, {"a?a:", ""}, {"(a)", ""}, {"f(", ")"}};
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_assert_true(parses_repeated(forms[i][0], forms[i][1], JS_MAX_EXPRESSION_DEPTH - 1));
        g_assert_false(parses_repeated(forms[i][0], forms[i][1], JS_MAX_EXPRESSION_DEPTH));
    }
    g_assert_true(parses_repeated("", "a", JS_MAX_EXPRESSION_LENGTH - 1));
    g_assert_false(parses_repeated("", "a", JS_MAX_EXPRESSION_LENGTH));
}

static void test_recursion_is_bounded(void)
{
    g_autoptr(GString) nested = g_string_new(nullptr);
    g_autoptr(GString) chained = g_string_new("a");
    for (int i = 0; i < 200'000; i++) {
        g_string_append(nested, "a[");
        g_string_append(chained, ".a");
    }
    assert_refused(nested->str);
    assert_refused(chained->str);
}

/*
 * A heap for `class Cart { static Cart current; static int at; long[] prices; }` in package shop.
 * An object's first word says whether it is an array, and an array's second is its length.
 */
enum { STATICS = FAKE_START, CURRENT = 16, AT = 24, PRICES = 8, LENGTH = 8, ELEMENTS = 16 };

static const struct js_field prices = {"prices", "[J", "long[]", .offset = PRICES};
static const struct js_field price = {"", "J", "long", .offset = ELEMENTS};
static const struct js_field statics[] = {
    {"current", "Lshop/Cart;", "shop.Cart", .offset = CURRENT},
    {"at", "I", "int", .offset = AT},
};
static const struct js_class cart_class = {"shop.Cart", .fields = &prices, .field_count = 1,
                                           .statics = statics, .static_count = 2};
static const struct js_class array_class = {"long[]", .element = &price, .element_size = 8};

static const struct js_class *class_of(struct js_runtime *runtime, uint64_t object,
                                       js_error **error)
{
    return js_read_word(runtime->target, object, error) ? &array_class : &cart_class;
}

static bool find_classes(struct js_runtime *, const char *name, GPtrArray *classes, js_error **)
{
    if (strcmp(name, cart_class.name) == 0)
        g_ptr_array_add(classes, (gpointer)&cart_class);
    return true;
}

static bool find_class_names(struct js_runtime *, const char *, GPtrArray *, js_error **)
{
    return true;
}

static bool has_begun_initializing(struct js_runtime *, const struct js_class *, js_error **)
{
    return true;
}

static uint64_t statics_of(struct js_runtime *, const struct js_class *, js_error **)
{
    return STATICS;
}

static size_t array_length(struct js_runtime *runtime, uint64_t array, js_error **error)
{
    return js_read_word(runtime->target, array + LENGTH, error);
}

static uint64_t locate(struct js_runtime *, uint64_t bits, enum js_encoding,
                       const struct js_frame *, js_error **)
{
    return bits;
}

static void test_one_tree_at_many_stops(void)
{
    static const struct js_frame_ops frames = {.locate = locate};
    static const struct js_heap_ops heap = {.class_of = class_of,
                                            .find_classes = find_classes,
                                            .find_class_names = find_class_names,
                                            .has_begun_initializing = has_begun_initializing,
                                            .statics_of = statics_of,
                                            .array_length = array_length};
    g_autoptr(js_target) process = fake_process_create();
    struct js_runtime runtime = {.frames = &frames, .heap = &heap, .reference_size = 8};
    js_runtime_init(&runtime, process);
    g_auto(js_arena) arena = {};
    js_error *error = nullptr;
    const struct js_expression *element =
        js_parse_expression("shop.Cart.current.prices[shop.Cart.at]", &arena, &error);
    const struct js_expression *length =
        js_parse_expression("shop.Cart.current.prices.length", &arena, &error);
    assert_no_failure(error);

    g_autoptr(GRand) random = seeded_random();
    for (uint64_t stop = 1; stop <= 50; stop++) {
        /* Both objects have moved since the last stop, and all that was decoded is gone. */
        js_epoch_restart(runtime.epoch);
        uint64_t cart = FAKE_START + (stop * 1024);
        uint64_t array = cart + 64;
        int count = g_rand_int_range(random, 1, 100);
        int at = g_rand_int_range(random, 0, count);
        int64_t value = (int64_t)g_rand_int(random) * -1'000'003;
        uint64_t address = array + ELEMENTS + (at * sizeof value);
        fake_store_word(process, STATICS + CURRENT, cart);
        fake_store_word(process, STATICS + AT, at);
        fake_store_word(process, cart + PRICES, array);
        fake_store_word(process, array, true);
        fake_store_word(process, array + LENGTH, count);
        fake_store_word(process, address, value);

        struct js_lvalue found = js_evaluate_expression(&runtime, nullptr, element, &error);
        assert_no_failure(error);
        g_assert_cmpint(found.value.kind, ==, JITSCOPE_LONG);
        g_assert_cmpint(found.value.as.integer, ==, value);
        g_assert_cmphex(found.address, ==, address);
        found = js_evaluate_expression(&runtime, nullptr, length, &error);
        g_assert_cmpint(found.value.as.integer, ==, count);
        g_assert_cmphex(found.address, ==, 0);

        /* An index out of bounds or a null fails at this stop alone. */
        fake_store_word(process, STATICS + AT, stop % 2 ? count : -1);
        js_evaluate_expression(&runtime, nullptr, element, &error);
        assert_fails(&error, JITSCOPE_ERROR_USAGE);
        fake_store_word(process, cart + PRICES, 0);
        js_evaluate_expression(&runtime, nullptr, length, &error);
        assert_fails(&error, JITSCOPE_ERROR_USAGE);
    }
    js_epoch_clear(runtime.epoch);
}

void add_expression_tests(void)
{
    g_test_add_func("/expression/tree", test_tree);
    g_test_add_func("/expression/refusals", test_refusals);
    g_test_add_func("/expression/messages-point-at-the-place", test_messages_point_at_the_place);
    g_test_add_func("/expression/limits", test_limits);
    g_test_add_func("/expression/recursion-is-bounded", test_recursion_is_bounded);
    g_test_add_func("/expression/one-tree-at-many-stops", test_one_tree_at_many_stops);
}
