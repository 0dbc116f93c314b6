/* Descriptors follow section 4.3 of the JVM specification, and modified UTF-8 section 4.4.7. */
#include "java/names.h"
#include "units.h"

static void test_types(void)
{
    static const char *const types[][2] = {
        {"B", "byte"},
        {"C", "char"},
        {"D", "double"},
        {"F", "float"},
        {"I", "int"},
        {"J", "long"},
        {"S", "short"},
        {"Z", "boolean"},
        {"[[[D", "double[][][]"},
        {"Ljava/lang/Object;", "java.lang.Object"},
        {"[La/B$C;", "a.B$C[]"},
    };
    g_auto(js_arena) arena = {};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        const char *descriptor = types[i][0];
        const char *followed = js_arena_printf(&arena, "%sI", descriptor);
        g_assert_true(js_is_type_descriptor(descriptor));
        g_assert_false(js_is_type_descriptor(followed));
        g_assert_cmpuint(js_descriptor_length(followed), ==, strlen(descriptor));
        g_assert_cmpstr(js_type_name(&arena, descriptor), ==, types[i][1]);
    }
}

static void test_bad_descriptors(void)
{
    static const char *const bad[] = {"",     "V",    "[",   "[V", "X",    "Ljava/lang/Object",
                                      "()",   "(V)V", "I)V", "(I", "()II", "()VV",
                                      "(La)V"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++) {
        if (js_is_type_descriptor(bad[i]) || js_is_method_descriptor(bad[i]))
            g_error("\"%s\" is taken for a descriptor", bad[i]);
    }
}

static void test_signatures(void)
{
    static const char *const methods[][3] = {
        {"()V", "V", "void a.B.m()"},
        {"(IDLjava/lang/Thread;)Ljava/lang/Object;", "Ljava/lang/Object;",
         "java.lang.Object a.B.m(int, double, java.lang.Thread)"},
        /* A class's name may hold a parenthesis. */
        {"(La)b;)[J", "[J", "long[] a.B.m(a)b)"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++) {
        g_autoptr(GString) text = g_string_new(nullptr);
        g_assert_true(js_is_method_descriptor(methods[i][0]));
        g_assert_cmpstr(js_return_descriptor(methods[i][0]), ==, methods[i][1]);
        js_append_signature(text, "a.B.m", methods[i][0]);
        g_assert_cmpstr(text->str, ==, methods[i][2]);
    }
}

static void test_source_paths_stay_under_the_root(void)
{
    static const char *const paths[][3] = {
        {"shop.Cart$Item", "Cart.java", "shop/Cart.java"},
        {"Cart", "../../Cart.java", "Cart.java"},
        {"..shop.Cart", "/src/Cart.java", "shop/Cart.java"},
        {"shop.Cart", nullptr, nullptr},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        g_autofree char *path = js_source_path(paths[i][0], paths[i][1]);
        g_assert_cmpstr(path, ==, paths[i][2]);
    }
}

static void test_utf16_agrees_with_glib(void)
{
    g_autoptr(GRand) random = seeded_random();
    for (int round = 0; round < 2000; round++) {
        gunichar code = g_rand_int_range(random, 1, 2 << g_rand_int_range(random, 1, 20));
        if (!g_unichar_validate(code))
            continue;
        glong count;
        g_autofree gunichar2 *units = g_ucs4_to_utf16(&code, 1, nullptr, &count, nullptr);
        g_autofree char *expected = g_ucs4_to_utf8(&code, 1, nullptr, nullptr, nullptr);
        g_autoptr(GString) text = g_string_new(nullptr);
        js_append_utf16(text, units, count);
        g_assert_cmpstr(text->str, ==, expected);
    }
}

static void test_modified_utf8(void)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    js_append_utf16(text, (const uint16_t[]){0, 0xd83d, '!'}, 3);
    g_assert_cmpstr(text->str, ==, "\xc0\x80\xed\xa0\xbd!");
    g_autofree char *unpaired = js_from_modified_utf8(text->str);
    g_assert_cmpstr(unpaired, ==, text->str);
    g_autofree char *paired = js_from_modified_utf8("\xed\xa0\xbd\xed\xb8\x80");
    g_assert_cmpstr(paired, ==, "\U0001F600");
}

void add_name_tests(void)
{
    g_test_add_func("/names/types", test_types);
    g_test_add_func("/names/bad-descriptors", test_bad_descriptors);
    g_test_add_func("/names/signatures", test_signatures);
    g_test_add_func("/names/source-paths", test_source_paths_stay_under_the_root);
    g_test_add_func("/names/utf16-agrees-with-glib", test_utf16_agrees_with_glib);
    g_test_add_func("/names/modified-utf8", test_modified_utf8);
}
