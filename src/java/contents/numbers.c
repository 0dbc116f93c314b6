/* Writes BigInteger, BigDecimal and UUID as their toString() does. */
#include <gmp.h>

#include "java/contents/reader.h"

/* Appends the digits of a BigInteger, and returns whether it is negative. */
static bool append_magnitude(struct js_reader *reader, const struct js_object *integer,
                             GString *out)
{
    constexpr size_t MAX_WORDS = 1 << 14;
    struct js_object array;
    if (!js_need_array(reader, integer, "mag", &array))
        return false;
    if (array.count > MAX_WORDS)
        return js_refuse(reader, "it has too many digits");
    g_autofree uint32_t *words = g_new(uint32_t, array.count + 1);
    for (size_t i = 0; i < array.count; i++) {
        struct jitscope_value word = js_object_member(&array, i);
        js_require_settled(reader, word.kind == JITSCOPE_INT);
        words[i] = word.as.integer;
    }
    int64_t sign = js_get_integer(reader, integer, "signum");
    js_require_settled(reader, !sign == !array.count);
    mpz_t number;
    mpz_init(number);
    mpz_import(number, array.count, 1, sizeof *words, 0, 0, words);
    g_autofree char *digits = g_malloc(mpz_sizeinbase(number, 10) + 2);
    g_string_append(out, mpz_get_str(digits, 10, number));
    mpz_clear(number);
    return sign < 0;
}

static void read_big_integer(struct js_reader *reader, const struct js_object *integer,
                             const struct js_known_class *)
{
    GString *out = js_begin_text(reader);
    if (append_magnitude(reader, integer, out))
        g_string_prepend_c(out, '-');
}

/* Turns DIGITS into the number DIGITS * 10^-SCALE. */
static void apply_scale(GString *digits, int64_t scale)
{
    constexpr int LEAST_PLAIN_EXPONENT = -6;
    int64_t exponent = (int64_t)digits->len - 1 - scale;
    if (scale < 0 || exponent < LEAST_PLAIN_EXPONENT) {
        if (digits->len > 1)
            g_string_insert_c(digits, 1, '.');
        g_string_append_printf(digits, "E%+" PRId64, exponent);
    } else if (scale) {
        while ((int64_t)digits->len <= scale)
            g_string_prepend_c(digits, '0');
        g_string_insert_c(digits, (gssize)digits->len - scale, '.');
    }
}

/* The digits are in `intCompact` unless that has its least value. */
static void read_big_decimal(struct js_reader *reader, const struct js_object *decimal,
                             const struct js_known_class *)
{
    GString *out = js_begin_text(reader);
    struct js_object integer;
    int64_t compact = js_get_integer(reader, decimal, "intCompact");
    bool is_negative = compact < 0;
    if (compact != INT64_MIN)
        g_string_printf(out, "%lld", llabs(compact));
    else if (js_need_field(reader, decimal, "intVal", &integer))
        is_negative = append_magnitude(reader, &integer, out);
    int64_t scale = js_get_integer(reader, decimal, "scale");
    if (!reader->error)
        apply_scale(out, scale);
    if (is_negative)
        g_string_prepend_c(out, '-');
}

static void read_uuid(struct js_reader *reader, const struct js_object *uuid,
                      const struct js_known_class *)
{
    GString *out = js_begin_text(reader);
    uint64_t high = js_get_integer(reader, uuid, "mostSigBits");
    uint64_t low = js_get_integer(reader, uuid, "leastSigBits");
    g_string_printf(out, "%016" PRIx64 "%016" PRIx64, high, low);
    for (gssize at = 20; at >= 8; at -= 4)
        g_string_insert_c(out, at, '-');
}

const struct js_known_class js_number_classes[] = {
    {"math.BigInteger", .read = read_big_integer},
    {"math.BigDecimal", .read = read_big_decimal},
    {"util.UUID", .read = read_uuid},
    {},
};
