#include "dwarf/functions.h"

#include "base/escape.h"
#include "dwarf/expression.h"
#include "dwarf/types.h"
#include "java/expression/fields.h"
#include "java/names.h"

struct writer {
    bool covers_pc;
    struct js_producer *producer;
    struct js_types types;
    GHashTable *files;           /* their numbers, by path */
    GHashTable *method_files;    /* the same numbers, by method */
    GHashTable *inlined_methods; /* their abstract DIEs */
    struct js_die *field_marker; /* the type of the names that hide_c_symbols() declares */
    GByteArray *expression;
    struct js_arena arena;
};

/* An argument of the outermost method. It has one DIE, with a location list for all the sites. */
struct argument {
    const struct js_variable *variable;
    GByteArray *locations;
    /*
     * If so, it has the type of a dead variable at every site. Where it is live, the site's block
     * declares it again, so that GDB can compute with it and assign to it.
     */
    bool is_ever_dead;
};

static uint64_t file_number(struct writer *writer, const struct js_method *method)
{
    uint64_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(writer->method_files, method));
    if (number)
        return number;
    char *path = js_source_path(method->class_name, method->source_file);
    number = GPOINTER_TO_SIZE(g_hash_table_lookup(writer->files, path));
    if (!number)
        number = js_producer_add_file(writer->producer, path);
    g_hash_table_insert(writer->files, path, js_key(number));
    g_hash_table_insert(writer->method_files, (gpointer)method, js_key(number));
    return number;
}

static bool has_line(const struct js_scope *scope)
{
    return scope->position.line && scope->position.file;
}

/*
 * Adds one sequence to the line table, with no row if SCOPE is nullptr. The row is not marked as a
 * statement, so `break FILE:LINE` cannot land inside an instruction.
 */
static void add_line(struct writer *writer, const struct js_scope *scope, struct js_range span)
{
    js_producer_add_line(writer->producer, scope ? file_number(writer, scope->method) : 0,
                         scope ? scope->position.line : 0, span.start, span.end);
}

static const GByteArray *expression_for(struct writer *writer, const struct js_variable *variable,
                                        const struct js_placement *placement)
{
    g_byte_array_set_size(writer->expression, 0);
    js_append_expression(writer->expression, writer->types.runtime, placement,
                         variable->descriptor);
    return writer->expression;
}

/* A reference needs a list even if it is empty: with no location, GDB 18 reads address 0. */
static void add_location_list(struct js_producer *producer, struct js_die *die,
                              const GByteArray *entries)
{
    js_die_section_offset(producer, die, DW_AT_location, producer->location_lists->len);
    g_byte_array_append(producer->location_lists, entries->data, entries->len);
    js_append_range(producer->location_lists, 0, 0);
}

static void add_variable(struct writer *writer, struct js_die *parent, unsigned tag,
                         const struct js_variable *variable, const struct js_placement *placement)
{
    struct js_producer *producer = writer->producer;
    struct js_die *die = js_die(producer, parent, tag, variable->name);
    js_die_type(producer, die,
                js_placement_type(&writer->types, JS_AS_LOCAL, placement, variable->descriptor,
                                  variable->type));
    const GByteArray *expression = expression_for(writer, variable, placement);
    if (expression->len)
        js_die_expression(producer, die, DW_AT_location, expression);
    else if (js_is_reference(variable->descriptor))
        add_location_list(producer, die, expression);
}

static struct argument *argument_for(GArray *arguments, const struct js_variable *variable)
{
    if (variable->slot >= arguments->len)
        g_array_set_size(arguments, variable->slot + 1);
    return &g_array_index(arguments, struct argument, variable->slot);
}

static const struct js_placement *end_of_placements(const struct js_description *description)
{
    const struct js_placement *end = description->placements;
    for (size_t i = 0; i < description->site->scope_count; i++)
        end += description->site->scopes[i].variable_count;
    return end;
}

static void find_dead_arguments(GArray *arguments, const struct js_description *description)
{
    const struct js_scope *scope = &description->site->scopes[description->site->scope_count - 1];
    const struct js_placement *placements = end_of_placements(description) - scope->variable_count;
    for (size_t i = 0; i < scope->variable_count; i++) {
        if (scope->variables[i].is_argument && placements[i].is_dead)
            argument_for(arguments, &scope->variables[i])->is_ever_dead = true;
    }
}

/* Returns false if the site's block has to declare the variable. */
static bool add_argument_location(struct writer *writer, GArray *arguments, struct js_range span,
                                  const struct js_variable *variable,
                                  const struct js_placement *placement)
{
    if (!variable->is_argument || placement->location.kind == JS_ELIMINATED)
        return false;
    struct argument *argument = argument_for(arguments, variable);
    if (!argument->variable)
        *argument = (struct argument){variable, g_byte_array_new(), argument->is_ever_dead};
    if (strcmp(argument->variable->name, variable->name) != 0 ||
        strcmp(argument->variable->type, variable->type) != 0)
        return false;
    struct js_placement as_dead = {.is_dead = true, .index = placement->index};
    const GByteArray *expression =
        expression_for(writer, variable, argument->is_ever_dead ? &as_dead : placement);
    uint16_t size = expression->len;
    if (size) {
        js_append_range(argument->locations, span.start, span.end);
        g_byte_array_append(argument->locations, (guint8 *)&size, sizeof size);
        g_byte_array_append(argument->locations, expression->data, size);
    }
    return placement->is_dead == argument->is_ever_dead;
}

static void add_arguments(struct writer *writer, struct js_die *function, const GArray *arguments)
{
    struct js_producer *producer = writer->producer;
    for (guint i = 0; i < arguments->len; i++) {
        const struct argument *argument = &g_array_index(arguments, struct argument, i);
        const struct js_variable *variable = argument->variable;
        if (!variable)
            continue;
        g_autoptr(GByteArray) locations = argument->locations;
        struct js_die *die = js_die(producer, function, DW_TAG_formal_parameter, variable->name);
        js_die_type(producer, die,
                    argument->is_ever_dead
                        ? js_dead_type(&writer->types, variable->type)
                        : js_declared_type(&writer->types, JS_AS_LOCAL, variable->descriptor,
                                           variable->type));
        if (locations->len || js_is_reference(variable->descriptor))
            add_location_list(producer, die, locations);
    }
}

static void add_return_type(struct writer *writer, struct js_die *die,
                            const struct js_method *method)
{
    const char *descriptor = js_return_descriptor(method->descriptor);
    js_die_type(writer->producer, die,
                js_declared_type(&writer->types, JS_AS_RESULT, descriptor,
                                 js_type_name(&writer->arena, descriptor)));
}

/*
 * A field's name alone would make GDB find a C symbol, such as libc's index(). Declared as a type,
 * the name is an error in an expression, and is not listed among the locals. DWARF cannot give a
 * field's value to a name without that.
 */
static void hide_c_symbols(struct writer *writer, struct js_die *function,
                           const struct js_method *method)
{
    if (!writer->field_marker)
        return;
    g_autoptr(GPtrArray) names = js_list_field_names(writer->types.runtime, method);
    for (guint i = 0; i < names->len; i++)
        js_die_type(writer->producer,
                    js_die(writer->producer, function, DW_TAG_typedef, names->pdata[i]),
                    writer->field_marker);
}

static struct js_die *add_inlined_call(struct writer *writer, struct js_die *parent,
                                       const struct js_scope *scope, const struct js_scope *caller)
{
    struct js_producer *producer = writer->producer;
    /*
     * A guess is marked in the name, the only attribute that GDB prints wherever it shows a frame.
     */
    bool is_guess = scope->position.guess;
    gpointer key = js_key((uintptr_t)scope->method | is_guess);
    struct js_die *origin = g_hash_table_lookup(writer->inlined_methods, key);
    if (!origin) {
        const char *name = scope->method->full_name;
        origin = js_die(producer, producer->unit, DW_TAG_subprogram,
                        is_guess ? js_arena_printf(&writer->arena, "%s [guess]", name) : name);
        js_die_number(producer, origin, DW_AT_inline, DW_INL_inlined);
        add_return_type(writer, origin, scope->method);
        hide_c_symbols(writer, origin, scope->method);
        g_hash_table_insert(writer->inlined_methods, key, origin);
    }
    struct js_die *die = js_die(producer, parent, DW_TAG_inlined_subroutine, nullptr);
    js_die_reference(producer, die, DW_AT_abstract_origin, origin);
    /* GDB shows no frame for a call that lacks these two attributes, so they are 0 if unknown. */
    js_die_number(producer, die, DW_AT_call_file,
                  has_line(caller) ? file_number(writer, caller->method) : 0);
    js_die_number(producer, die, DW_AT_call_line, has_line(caller) ? caller->position.line : 0);
    return die;
}

static void add_site(struct writer *writer, struct js_die *parent, GArray *arguments,
                     struct js_range span, const struct js_description *description)
{
    const struct js_site *site = description->site;
    const struct js_placement *placements = end_of_placements(description);
    for (size_t i = site->scope_count; i-- > 0;) {
        const struct js_scope *scope = &site->scopes[i];
        bool is_inlined = i + 1 < site->scope_count;
        parent = is_inlined ? add_inlined_call(writer, parent, scope, scope + 1)
                            : js_die(writer->producer, parent, DW_TAG_lexical_block, nullptr);
        js_die_range(writer->producer, parent, span.start, span.end);
        placements -= scope->variable_count;
        for (size_t j = 0; j < scope->variable_count; j++) {
            const struct js_variable *variable = &scope->variables[j];
            if (is_inlined ||
                !add_argument_location(writer, arguments, span, variable, &placements[j]))
                add_variable(writer, parent,
                             is_inlined && variable->is_argument ? DW_TAG_formal_parameter
                                                                 : DW_TAG_variable,
                             variable, &placements[j]);
        }
    }
    if (has_line(site->scopes))
        add_line(writer, site->scopes, span);
}

static void add_function(struct writer *writer, const struct js_function *function)
{
    struct js_producer *producer = writer->producer;
    struct js_die *die = js_die(producer, producer->unit, DW_TAG_subprogram, function->name);
    js_die_flag(producer, die, DW_AT_external);
    js_die_range(producer, die, function->start, function->end);
    js_producer_add_range(producer, function->start, function->end);
    if (function->method) {
        add_return_type(writer, die, function->method);
        hide_c_symbols(writer, die, function->method);
    }
    g_autoptr(GArray) arguments = g_array_new(false, true, sizeof(struct argument));
    for (size_t i = 0; i < function->site_count; i++)
        find_dead_arguments(arguments, &function->sites[i].description);
    for (size_t i = 0; i < function->site_count; i++) {
        uint64_t pc = function->sites[i].pc;
        struct js_range span = {MAX(pc - 1, function->start),
                                MIN(pc + writer->covers_pc, function->end)};
        add_site(writer, die, arguments, span, &function->sites[i].description);
    }
    add_arguments(writer, die, arguments);
}

void js_add_functions(struct js_producer *producer, struct js_runtime *runtime,
                      const GArray *functions, bool covers_pc)
{
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_autoptr(GHashTable) method_files = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GHashTable) inlined_methods = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GByteArray) expression = g_byte_array_new();
    struct writer writer = {.covers_pc = covers_pc,
                            .producer = producer,
                            .files = files,
                            .method_files = method_files,
                            .inlined_methods = inlined_methods,
                            .expression = expression};
    js_producer_begin_unit(producer, true);
    js_types_init(&writer.types, producer, runtime);
    if (covers_pc) {
        js_add_value_types(&writer.types);
        writer.field_marker = js_die(producer, producer->unit, DW_TAG_structure_type, nullptr);
        js_die_number(producer, writer.field_marker, DW_AT_byte_size, 0);
    }
    for (guint i = 0; i < functions->len; i++)
        add_function(&writer, &g_array_index(functions, struct js_function, i));
    /* dwarfdump expects the table to end where the last function does. */
    uint64_t end = g_array_index(functions, struct js_function, functions->len - 1).end;
    if (g_hash_table_size(files))
        add_line(&writer, nullptr, (struct js_range){end, end});
    js_append_range(producer->ranges, 0, 0);
    js_types_clear(&writer.types);
    js_arena_clear(&writer.arena);
}

/*
 * A method's call stubs become a function of their own. A thread in them has already left the
 * method, and its backtrace must not show the method twice.
 */
void js_split_code(const struct js_code *code, const GArray *sites, struct js_arena *arena,
                   GArray *functions)
{
    bool has_stubs = code->stubs_start < code->stubs_end;
    struct js_function candidates[] = {
        {code->start, has_stubs ? code->stubs_start : code->end, code->name,
         .method = code->method},
        {code->stubs_start, code->stubs_end, .name = JS_CALL_STUBS},
        {code->stubs_end, code->end, code->name, .method = code->method},
    };
    for (struct js_function *function = candidates;
         function < candidates + (has_stubs ? G_N_ELEMENTS(candidates) : 1); function++) {
        struct js_described_site *own = js_arena_new(arena, struct js_described_site, sites->len);
        for (guint i = 0; i < sites->len && function->method; i++) {
            const struct js_described_site *site =
                &g_array_index(sites, struct js_described_site, i);
            if (site->pc >= function->start && site->pc <= function->end)
                own[function->site_count++] = *site;
        }
        function->sites = own;
        function->code = code;
        if (!function->method)
            function->name = js_arena_printf(arena, "<%s>", function->name);
        if (function->start < function->end)
            g_array_append_val(functions, *function);
    }
}
