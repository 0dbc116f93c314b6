#include "java/expression/token.h"

#include <errno.h>
#include <locale.h>
#include <math.h>

#include "java/expression/strings.h"

void js_reject_at(const struct js_lexer *lexer, const char *at, const char *problem)
{
    constexpr int MAX_QUOTED = 24;
    long column = g_utf8_pointer_to_offset(lexer->text, at) + 1;
    g_autofree char *rest = g_utf8_substring(at, 0, MIN(g_utf8_strlen(at, -1), MAX_QUOTED));
    if (*at)
        js_fail(lexer->error, JITSCOPE_ERROR_USAGE, "column %ld, at `%s%s`: %s", column, rest,
                at[strlen(rest)] ? "..." : "", problem);
    else
        js_fail(lexer->error, JITSCOPE_ERROR_USAGE, "column %ld, at the end: %s", column, problem);
}

static bool is_in_identifier(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || byte == '$' || (guchar)byte > 127;
}

static void read_word(struct js_token *token)
{
    while (is_in_identifier(*token->end))
        token->end++;
    g_autofree char *word = g_strndup(token->start, token->end - token->start);
    if (g_str_equal(word, "null"))
        token->value.kind = JITSCOPE_REFERENCE;
    else if (g_str_equal(word, "true") || g_str_equal(word, "false"))
        token->value = (struct jitscope_value){JITSCOPE_BOOLEAN, .as.integer = *word == 't'};
    else
        token->kind = JS_IDENTIFIER;
}

/* DIGITS has no underscores. Returns false if the number is out of range. */
static bool convert_integer(const char *digits, struct js_token *token)
{
    bool is_long = strpbrk(digits, "lL");
    bool is_binary = g_ascii_strncasecmp(digits, "0b", 2) == 0;
    errno = 0;
    uint64_t bits = g_ascii_strtoull(digits + (is_binary ? 2 : 0), nullptr, is_binary ? 2 : 0);
    uint64_t all_ones = is_long ? UINT64_MAX : UINT32_MAX;
    bool is_decimal = *digits != '0';
    token->value = (struct jitscope_value){is_long ? JITSCOPE_LONG : JITSCOPE_INT,
                                           .as.integer = is_long ? (int64_t)bits : (int32_t)bits};
    token->needs_minus = is_decimal && bits == (all_ones / 2) + 1;
    return !errno && bits <= (is_decimal ? (all_ones / 2) + 1 : all_ones);
}

static bool convert_real(const char *digits, struct js_token *token)
{
    /* A float is rounded once, and not by way of a double. */
    bool is_float = g_ascii_tolower(digits[strlen(digits) - 1]) == 'f';
    locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
    errno = 0;
    double real = is_float ? strtof_l(digits, nullptr, plain) : strtod_l(digits, nullptr, plain);
    bool fits = !errno || (isfinite(real) && real != 0);
    freelocale(plain);
    token->value =
        (struct jitscope_value){is_float ? JITSCOPE_FLOAT : JITSCOPE_DOUBLE, .as.real = real};
    return fits;
}

#define RUN(digit) digit "(_*" digit ")*"
#define DECIMAL RUN("[0-9]")
#define HEX RUN("[0-9a-f]")

static void read_number(const struct js_lexer *lexer, struct js_token *token)
{
    static const char integer[] = "^(0(_*[0-7])*|(?!0)" DECIMAL "|0x" HEX "|0b" RUN("[01]") ")l?$";
    static const char real[] =
        "^((?=.*[.efd])(" DECIMAL "(\\.(" DECIMAL ")?)?|\\." DECIMAL ")(e[+-]?" DECIMAL ")?"
        "|0x(" HEX "(\\.(" HEX ")?)?|\\." HEX ")p[+-]?" DECIMAL ")[fd]?$";
    char exponent = g_ascii_strncasecmp(token->start, "0x", 2) == 0 ? 'p' : 'e';
    do {
        token->end++;
    } while (is_in_identifier(*token->end) || *token->end == '.' ||
             ((*token->end == '+' || *token->end == '-') &&
              g_ascii_tolower(token->end[-1]) == exponent));
    g_autoptr(GString) text = g_string_new_len(token->start, token->end - token->start);
    bool is_integer = g_regex_match_simple(integer, text->str, G_REGEX_CASELESS, 0);
    if (!is_integer && !g_regex_match_simple(real, text->str, G_REGEX_CASELESS, 0)) {
        js_reject_at(lexer, token->start, "this is not a number");
        return;
    }
    g_string_replace(text, "_", "", 0);
    if (!(is_integer ? convert_integer : convert_real)(text->str, token))
        js_reject_at(lexer, token->start, "the number is out of range");
}

/* Reads at most LIMIT digits at *AT. Returns -1 if there are fewer than LEAST. */
static int read_digits(const char **at, int base, int least, int limit)
{
    int number = 0;
    int count = 0;
    for (; count < limit && (unsigned)g_ascii_xdigit_value(**at) < (unsigned)base; count++)
        number = (number * base) + g_ascii_xdigit_value(*(*at)++);
    return count < least ? -1 : number;
}

/* *AT follows a backslash. Returns -1 if Java has no such escape. */
static int read_escape(const char **at)
{
    static const char letters[] = "btnfrs\"'\\";
    const char *letter = **at ? strchr(letters, **at) : nullptr;
    if (letter) {
        ++*at;
        return "\b\t\n\f\r \"'\\"[letter - letters];
    }
    if (**at != 'u')
        return read_digits(at, 8, 1, **at < '4' ? 3 : 2);
    *at += strspn(*at, "u");
    return read_digits(at, 16, 4, 4);
}

static void read_character(const struct js_lexer *lexer, const char **at, GArray *chars)
{
    const char *start = *at;
    *at = g_utf8_next_char(start);
    if (*start != '\\') {
        g_autofree char *character = g_strndup(start, *at - start);
        js_append_chars(chars, character);
        return;
    }
    int escaped = read_escape(at);
    if (escaped < 0)
        js_reject_at(lexer, start, "Java has no such escape");
    g_array_append_vals(chars, &(uint16_t){escaped}, 1);
}

static void read_quoted(const struct js_lexer *lexer, struct js_token *token)
{
    g_autoptr(GArray) chars = js_new_chars();
    char quote = *token->end++;
    while (*token->end && *token->end != quote)
        read_character(lexer, &token->end, chars);
    if (!*token->end++)
        js_reject_at(lexer, token->start, "the closing quote is missing");
    else if (quote == '"')
        token->value = js_make_string(lexer->arena, chars);
    else if (chars->len != 1)
        js_reject_at(lexer, token->start,
                     "single quotes hold one char. A string needs double ones");
    else
        token->value =
            (struct jitscope_value){JITSCOPE_CHAR, .as.integer = g_array_index(chars, uint16_t, 0)};
}

static void read_symbol(struct js_token *token)
{
    static const char *const long_symbols[] = {
        ">>>", ">>", "<<", "<=", ">=", "==", "!=", "&&", "||", "++", "--"};
    token->kind = JS_SYMBOL;
    for (size_t i = 0; i < G_N_ELEMENTS(long_symbols); i++) {
        if (g_str_has_prefix(token->start, long_symbols[i])) {
            token->end += strlen(long_symbols[i]);
            return;
        }
    }
    token->end++;
}

struct js_token js_read_token(const struct js_lexer *lexer, const char *at)
{
    at += strspn(at, " \t\f\r\n");
    struct js_token end = {JS_END, .start = at, .end = at};
    struct js_token token = {JS_LITERAL_TOKEN, .start = at, .end = at};
    if (!*at || *lexer->error)
        return end;
    if (g_ascii_isdigit(at[*at == '.']))
        read_number(lexer, &token);
    else if (is_in_identifier(*at))
        read_word(&token);
    else if (*at == '"' || *at == '\'')
        read_quoted(lexer, &token);
    else
        read_symbol(&token);
    return *lexer->error ? end : token;
}
