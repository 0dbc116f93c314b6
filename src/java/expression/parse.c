#include "java/expression/parse.h"

#include "java/expression/token.h"
#include "java/names.h"

#define OPERATOR_ROW(id, symbol, precedence) {symbol, precedence},
static const struct {
    const char *symbol;
    int precedence;
} operators[] = {JS_OPERATORS(OPERATOR_ROW)};

struct parser {
    struct js_lexer lexer;
    struct js_token token; /* the first that is not yet consumed */
    const char *consumed_end;
    int nesting;
};

static const struct js_expression *parse_conditional(struct parser *parser);
static const struct js_expression *parse_unary(struct parser *parser);

/* Nothing more is parsed after a mistake, so the first one is reported. */
static void refuse(struct parser *parser, const char *problem)
{
    js_reject_at(&parser->lexer, parser->token.start, problem);
    parser->token.kind = JS_END;
}

static void advance(struct parser *parser)
{
    parser->consumed_end = parser->token.end;
    parser->token = js_read_token(&parser->lexer, parser->token.end);
}

static bool is_at(const struct parser *parser, const char *text)
{
    const struct js_token *token = &parser->token;
    return token->kind != JS_END && (size_t)(token->end - token->start) == strlen(text) &&
           g_str_has_prefix(token->start, text);
}

static bool consume(struct parser *parser, const char *text)
{
    bool matches = is_at(parser, text);
    if (matches)
        advance(parser);
    return matches;
}

static void refuse_unexpected(struct parser *parser, const char *expected)
{
    if (is_at(parser, "=") || is_at(parser, "++") || is_at(parser, "--"))
        refuse(parser, "an expression cannot assign. To compare, write ==");
    else
        refuse(parser, js_arena_printf(parser->lexer.arena, "expected %s", expected));
}

static void expect(struct parser *parser, const char *symbol)
{
    if (!consume(parser, symbol))
        refuse_unexpected(parser, symbol);
}

static const char *expect_name(struct parser *parser, const char *expected)
{
    struct js_token token = parser->token;
    if (is_at(parser, "new"))
        refuse(parser, "an expression cannot create an object");
    if (parser->token.kind != JS_IDENTIFIER) {
        refuse_unexpected(parser, expected);
        return "";
    }
    advance(parser);
    return js_arena_take(parser->lexer.arena, g_strndup(token.start, token.end - token.start));
}

static void check_depth(struct parser *parser, int depth)
{
    if (depth > JS_MAX_EXPRESSION_DEPTH)
        refuse(parser, js_arena_printf(parser->lexer.arena, "it is more than %d levels deep",
                                       JS_MAX_EXPRESSION_DEPTH));
}

/* Copies NODE to the arena. NODE's text ends with the last token that was consumed. */
static struct js_expression *add_node(struct parser *parser, struct js_expression node)
{
    const struct js_expression *children[] = {node.operand, node.second, node.third};
    for (size_t i = 0; i < G_N_ELEMENTS(children); i++)
        node.height = MAX(node.height, children[i] ? children[i]->height + 1 : 1);
    check_depth(parser, node.height);
    node.length = (int)(parser->consumed_end - node.text);
    return js_arena_copy(parser->lexer.arena, &node, sizeof node);
}

/* Parses a name, which follows OPERAND and a dot unless OPERAND is nullptr. */
static struct js_expression parse_name(struct parser *parser, const struct js_expression *operand,
                                       const char *expected)
{
    struct js_expression node = {operand ? JS_FIELD_ACCESS : JS_NAME,
                                 operand ? operand->text : parser->token.start, .operand = operand};
    node.name = expect_name(parser, expected);
    if (!operand)
        node.dotted_name = node.name;
    else if (operand->dotted_name)
        node.dotted_name =
            js_arena_printf(parser->lexer.arena, "%s.%s", operand->dotted_name, node.name);
    return node;
}

static const struct js_expression *
parse_name_or_call(struct parser *parser, const struct js_expression *operand, const char *expected)
{
    struct js_expression node = parse_name(parser, operand, expected);
    if (consume(parser, "(")) {
        node.kind = JS_METHOD_CALL;
        node.dotted_name = nullptr;
        node.second = is_at(parser, ")") ? nullptr : parse_conditional(parser);
        node.third = consume(parser, ",") ? parse_conditional(parser) : nullptr;
        if (is_at(parser, ","))
            refuse(parser, "no method that can be worked out has more than two arguments");
        expect(parser, ")");
    }
    return add_node(parser, node);
}

static const struct js_expression *parse_type(struct parser *parser)
{
    struct js_expression *type = nullptr;
    do {
        type = add_node(parser, parse_name(parser, type, "a type"));
    } while (consume(parser, "."));
    for (; consume(parser, "["); type->dimensions++)
        expect(parser, "]");
    type->length = (int)(parser->consumed_end - type->text);
    return type;
}

static const struct js_expression *parse_primary(struct parser *parser)
{
    struct js_token token = parser->token;
    if (consume(parser, "(")) {
        struct js_expression inner = *parse_conditional(parser);
        expect(parser, ")");
        inner.text = token.start;
        inner.dotted_name = nullptr;
        return add_node(parser, inner);
    }
    if (token.kind != JS_LITERAL_TOKEN)
        return parse_name_or_call(parser, nullptr, "a value");
    if (token.needs_minus)
        refuse(parser, "the number is out of range");
    advance(parser);
    return add_node(parser, (struct js_expression){JS_LITERAL, token.start, .value = token.value});
}

static const struct js_expression *parse_postfix(struct parser *parser)
{
    const struct js_expression *tree = parse_primary(parser);
    for (;;) {
        if (consume(parser, ".")) {
            tree = parse_name_or_call(parser, tree, "a name");
        } else if (consume(parser, "[")) {
            struct js_expression node = {JS_ARRAY_ACCESS, tree->text, .operand = tree,
                                         .second = parse_conditional(parser)};
            expect(parser, "]");
            tree = add_node(parser, node);
        } else {
            return tree;
        }
    }
}

/* As in Java, `(a) - b` is a subtraction unless `a` is a primitive type. */
static bool is_at_cast(const struct parser *parser)
{
    g_autoptr(js_error) error = nullptr;
    struct parser trial = *parser;
    trial.lexer.error = &error;
    if (!consume(&trial, "(") || trial.token.kind != JS_IDENTIFIER)
        return false;
    const struct js_expression *type = parse_type(&trial);
    if (!consume(&trial, ")"))
        return false;
    if (type->dimensions || js_primitive_kind(type->dotted_name))
        return true;
    if (trial.token.kind == JS_SYMBOL)
        return is_at(&trial, "(") || is_at(&trial, "!") || is_at(&trial, "~");
    return trial.token.kind != JS_END && !is_at(&trial, "instanceof");
}

static enum js_operator operator_at(const struct parser *parser)
{
    enum js_operator op = 0;
    while (op < JS_OPERATOR_COUNT && !is_at(parser, operators[op].symbol))
        op++;
    return op;
}

static const struct js_expression *parse_prefixed(struct parser *parser)
{
    struct js_expression node = {JS_UNARY, parser->token.start, .op = operator_at(parser)};
    if (is_at_cast(parser)) {
        node.kind = JS_CAST;
        expect(parser, "(");
        node.second = parse_type(parser);
        expect(parser, ")");
    } else if (node.op <= JS_OP_COMPLEMENT || node.op == JS_OP_PLUS || node.op == JS_OP_MINUS) {
        advance(parser);
        parser->token.needs_minus &= node.op != JS_OP_MINUS;
    } else {
        return parse_postfix(parser);
    }
    node.operand = parse_unary(parser);
    return add_node(parser, node);
}

static const struct js_expression *nest(struct parser *parser,
                                        const struct js_expression *(*parse)(struct parser *))
{
    check_depth(parser, ++parser->nesting);
    const struct js_expression *tree = parse(parser);
    parser->nesting--;
    return tree;
}

static const struct js_expression *parse_unary(struct parser *parser)
{
    return nest(parser, parse_prefixed);
}

/* Parses operands, and the operators between them whose precedence is above FLOOR. */
static const struct js_expression *parse_binary(struct parser *parser, int floor)
{
    const struct js_expression *tree = parse_unary(parser);
    for (enum js_operator op;
         (op = operator_at(parser)) < JS_OPERATOR_COUNT && operators[op].precedence > floor;) {
        advance(parser);
        bool has_type = op == JS_OP_INSTANCEOF;
        const struct js_expression *right =
            has_type ? parse_type(parser) : parse_binary(parser, operators[op].precedence);
        tree = add_node(parser,
                        (struct js_expression){has_type ? JS_INSTANCEOF : JS_BINARY, tree->text,
                                               .op = op, .operand = tree, .second = right});
    }
    return tree;
}

static const struct js_expression *parse_conditional(struct parser *parser)
{
    const struct js_expression *tree = parse_binary(parser, 0);
    if (!consume(parser, "?"))
        return tree;
    struct js_expression node = {JS_CONDITIONAL, tree->text, .operand = tree,
                                 .second = nest(parser, parse_conditional)};
    expect(parser, ":");
    node.third = nest(parser, parse_conditional);
    return add_node(parser, node);
}

const struct js_expression *js_parse_expression(const char *text, struct js_arena *arena,
                                                js_error **error)
{
    const char *valid_end;
    if (strlen(text) > JS_MAX_EXPRESSION_LENGTH)
        js_fail(error, JITSCOPE_ERROR_USAGE, "the expression is longer than %d bytes",
                JS_MAX_EXPRESSION_LENGTH);
    else if (!g_utf8_validate(text, -1, &valid_end))
        js_fail(error, JITSCOPE_ERROR_USAGE, "column %ld: the text is not UTF-8",
                g_utf8_pointer_to_offset(text, valid_end) + 1);
    if (*error)
        return nullptr;
    text = js_arena_string(arena, text);
    struct parser parser = {{arena, text, error}, .token.end = text};
    advance(&parser);
    const struct js_expression *tree = parse_conditional(&parser);
    if (parser.token.kind != JS_END)
        refuse_unexpected(&parser, "an operator, or the end");
    return *error ? nullptr : tree;
}
