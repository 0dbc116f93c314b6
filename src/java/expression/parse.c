#include "java/expression/parse.h"

#include <string.h>

/* These limits bound the recursion of parsing and of evaluation. */
constexpr int MAX_NESTING = 100;
constexpr int MAX_NODES = 2000;

struct parser {
    struct js_arena *arena;
    const char *at;
    int nesting, nodes;
    js_error **error;
};

#define refuse(parser, ...) js_fail((parser)->error, JITSCOPE_ERROR_USAGE, __VA_ARGS__)

static bool consume(struct parser *parser, char symbol)
{
    parser->at += strspn(parser->at, " \t");
    bool matches = !*parser->error && *parser->at == symbol;
    parser->at += matches && symbol;
    return matches;
}

static const char *consume_name(struct parser *parser)
{
    parser->at += strspn(parser->at, " \t");
    const char *start = parser->at;
    while (g_ascii_isalnum(*parser->at) || *parser->at == '_' || *parser->at == '$' ||
           (guchar)*parser->at > 127)
        parser->at++;
    if (parser->at == start)
        refuse(parser, "expected a name at \"%s\"", start);
    return js_arena_take(parser->arena, g_strndup(start, parser->at - start));
}

/* Copies NODE to the arena. NODE's text ends at the parser's current position. */
static const struct js_expression *add_node(struct parser *parser, struct js_expression node)
{
    if (++parser->nodes > MAX_NODES)
        refuse(parser, "the expression has more than %d parts", MAX_NODES);
    node.length = (int)(parser->at - node.text);
    return js_arena_copy(parser->arena, &node, sizeof node);
}

static const struct js_expression *parse_primary(struct parser *parser)
{
    parser->at += strspn(parser->at, " \t");
    struct js_expression node = {JS_NAME, .text = parser->at};
    bool is_negative = consume(parser, '-');
    if (!is_negative && !g_ascii_isdigit(*parser->at)) {
        node.name = consume_name(parser);
        return add_node(parser, node);
    }
    gint64 number = 0;
    if (!g_ascii_string_to_signed(consume_name(parser), 10, 0, INT32_MAX, &number, nullptr))
        refuse(parser, "expected a decimal int");
    node.kind = JS_INT_LITERAL;
    node.literal = (int32_t)(is_negative ? -number : number);
    return add_node(parser, node);
}

static const struct js_expression *parse_accesses(struct parser *parser)
{
    if (++parser->nesting > MAX_NESTING)
        refuse(parser, "the expression is nested more than %d deep", MAX_NESTING);
    const struct js_expression *tree = parse_primary(parser);
    for (;;) {
        struct js_expression node = {JS_FIELD_ACCESS, .text = tree->text, .operand = tree};
        if (consume(parser, '.')) {
            node.name = consume_name(parser);
        } else if (consume(parser, '[')) {
            node.kind = JS_ARRAY_ACCESS;
            node.index = parse_accesses(parser);
            if (!consume(parser, ']'))
                refuse(parser, "expected ] at \"%s\"", parser->at);
        } else {
            break;
        }
        tree = add_node(parser, node);
    }
    parser->nesting--;
    return tree;
}

const struct js_expression *js_parse_expression(const char *text, struct js_arena *arena,
                                                js_error **error)
{
    struct parser parser = {arena, js_arena_string(arena, text), .error = error};
    const struct js_expression *tree = parse_accesses(&parser);
    if (!consume(&parser, '\0'))
        refuse(&parser, "only names, .field and [index] are understood, not \"%s\"", parser.at);
    return *error ? nullptr : tree;
}
