#include "hotspot/layout.h"

constexpr int MAX_NAMES = 4;

#define NAMES(id, ...) {__VA_ARGS__},
static const char *const field_names[][MAX_NAMES] = {HS_FIELDS(NAMES)};
static const char *const type_names[][MAX_NAMES] = {HS_TYPES(NAMES)};

struct constant {
    int64_t largest, if_absent;
    const char *names[MAX_NAMES];
};

#define CONSTANT(id, largest, if_absent, ...) {largest, if_absent, {__VA_ARGS__}},
static const struct constant constants[] = {HS_CONSTANTS(CONSTANT)};

/* Each comment gives the first JDK release that had a change, and then the change itself. */
static struct hs_rules rules_for(int release)
{
    return (struct hs_rules){
        /* 9: JDK-8151956 inserted the state not_used before not_entrant and zombie. */
        .first_dead_state = release >= 9 ? 3 : 2,
        /* 9: JDK-8154580 saved the mirror in interpreted frames. */
        .interpreter_mirror_words = release >= 9,
        /* 9: JDK-8004128 stopped the collector from turning bytecode pointers into indexes. */
        .saves_bytecode_index = release < 9,
        /* 16: JDK-8244997 (threads) and JDK-8247281 (monitors) moved the oops to OopStorage. */
        .objects_are_in_handles = release >= 16,
        /* 20: JDK-8292758 made the UNSIGNED5 encoding avoid zero bytes. */
        .stream_excess = release >= 20,
        /*
         * 19: JDK-8284161 (virtual threads) took one bit of the offset for the type.
         * 21: JDK-8307058 (generational ZGC) took another for the format.
         */
        .relocation_offset_bits = 10 - (release >= 19) - (release >= 21),
        .relocation_type_bits = release >= 19 ? 5 : 4,
        /* 17: JDK-8261250 removed unused dependency types, and JDK-8266074 added one. */
        .has_old_dependencies = release < 17,
        /* 10: JDK-8171392 moved the Klass pointers out of the constant pool's entries. */
        .pool_holds_klass_pointers = release < 10,
        /* 9: JDK-8149741 removed StubCodeDesc::_index. */
        .stub_descs_have_index = release < 9,
        /* 10: JDK-8186777 made Klass::_java_mirror an OopHandle. */
        .mirror_is_handle = release >= 10,
        /* 22: JDK-8287061 added is_root, to describe merges of eliminated objects. */
        .objects_have_root_byte = release >= 22,
        /* 25: JDK-8350892 gave the fields the order of Class.getDeclaredFields. */
        .fields_in_declared_order = release >= 25,
        /* 21: JDK-8299229 (ZGC for JVMCI) added the entry barrier's offset. */
        .jvmci_header_may_be_short = release <= 20,
        /* 20: JDK-8288064 added InstanceKlass::_init_monitor. 23: JDK-8333542 removed it. */
        .classes_have_init_monitor = release >= 20 && release <= 22,
        /* 22: JDK-8318609 shrank upcall stubs, and removed their exception handler. */
        .upcall_stubs_have_handler = release <= 21,
        /* 13: JDK-8203469 made threads wait out a safepoint on a barrier, not on Threads_lock. */
        .safepoints_block_in_wait = (release < 13),
        /* 20: JDK-8290025 removed the sweeper. */
        .has_sweeper = (release < 20),
        /* 9: JDK-8080775 made the fields of VMError static. */
        .vm_error_is_instance = (release < 9),
        .is_untested = (release > HS_NEWEST_TESTED_RELEASE),
    };
}

static struct hs_field find_field(const struct hs_vmstructs *vmstructs, const char *const *names)
{
    for (const char *const *name = names; *name; name++) {
        struct hs_field field = hs_vmstructs_field(vmstructs, *name);
        if (field.is_present)
            return field;
    }
    return (struct hs_field){.name = names[0]};
}

static struct hs_field find_size(const struct hs_vmstructs *vmstructs, const char *const *names)
{
    uint64_t size = 0;
    for (const char *const *name = names; *name && !size; name++)
        size = hs_vmstructs_size(vmstructs, *name);
    return (struct hs_field){.name = names[0], .is_present = size, .offset = size};
}

/*
 * A value out of range counts as missing. Only a constant whose largest value is 0, or whose
 * default is negative, may be negative.
 */
static struct hs_field find_constant(const struct hs_vmstructs *vmstructs, enum hs_constant_id id,
                                     bool is_untested)
{
    const struct constant *constant = &constants[id];
    int64_t value = is_untested ? HS_ALWAYS_EXPORTED : constant->if_absent;
    for (const char *const *name = constant->names; *name; name++)
        value = hs_vmstructs_constant(vmstructs, *name, value);
    bool may_be_negative = constant->largest == 0 ||
                           (constant->if_absent < 0 && constant->if_absent != HS_ALWAYS_EXPORTED);
    bool is_valid = value <= constant->largest && value >= (may_be_negative ? INT8_MIN : 0);
    return (struct hs_field){constant->names[0], is_valid, .offset = is_valid ? value : 0};
}

/* Defines field ID as the WIDTH bytes at DISTANCE from the exported field NEIGHBOUR. */
static void place_beside(struct hs_layout *layout, enum hs_field_id id, enum hs_field_id neighbour,
                         int distance, uint8_t width)
{
    const struct hs_field *known = &layout->fields[neighbour];
    layout->fields[id] =
        (struct hs_field){known->name, known->is_present, width, known->offset + distance};
}

/* Locates the fields that the JVM does not export. Comments cite changes as in rules_for(). */
static void place_unexported(struct hs_layout *layout)
{
    const struct hs_field *fields = layout->fields;
    for (int id = HS_EXPORTED_COUNT; id < HS_FIELD_COUNT; id++)
        layout->fields[id] = (struct hs_field){.name = "JVMCI's fields"};
    /*
     * 19: JDK-8284161 (virtual threads) added ContinuationEntry. JDK 21 to 26 do not export its
     * _parent, which is the second word: see runtime/continuationEntry.hpp.
     */
    if (!fields[HS_ENTRY_PARENT].is_present && !layout->rules.is_untested)
        layout->fields[HS_ENTRY_PARENT] =
            (struct hs_field){.is_present = true, .width = JS_WORD, .offset = JS_WORD};
    /* 9: JDK-8136421 added JVMCI. 27: JDK-8382582 removed it. Only JVMCI needs the rest. */
    if (layout->release < 9 || layout->release >= 27)
        return;

    if (fields[HS_NMETHOD_IMMUTABLE_DATA].is_present) {
        /* 23: JDK-8329433 put nmethod::_compiler_type right after _comp_level. */
        place_beside(layout, HS_BLOB_COMPILER, HS_NMETHOD_LEVEL, 1, 1);
    } else if (fields[HS_BLOB_SIZE].offset == 12) {
        /* 9: JDK-8166377 added CodeBlob::_type, between the vtable pointer and _size. */
        place_beside(layout, HS_BLOB_COMPILER, HS_BLOB_SIZE, -4, 1);
    } else if (layout->release >= 20) {
        /* 20: JDK-8288477 reordered CodeBlob. Now _type follows _frame_size and two bools. */
        place_beside(layout, HS_BLOB_COMPILER, HS_BLOB_FRAME_WORDS, 6, 1);
    }

    if (fields[HS_BLOB_MUTABLE_DATA].is_present) {
        /* 25: JDK-8343789 moved JVMCI's data to the C heap; JDK-8355896 added _metadata_size. */
        place_beside(layout, HS_JVMCI_METADATA_SIZE, HS_NMETHOD_NULL_TABLE, -2, 2);
    } else if (fields[HS_NMETHOD_IMMUTABLE_DATA].is_present) {
        /* 23: JDK-8331087 left JVMCI's data last in the blob, and its offset after the metadata's.
         */
        place_beside(layout, HS_JVMCI_DATA, HS_NMETHOD_METADATA, 2, 2);
    } else if (fields[HS_NMETHOD_END].offset - fields[HS_NMETHOD_NULL_TABLE].offset == 4) {
        /* 10: JDK-8188102 made nmethod::_jvmci_installed_code a weak handle. */
        place_beside(layout, HS_JVMCI_INSTALLED_CODE, HS_NMETHOD_ENTRY_BCI, 8, JS_WORD);
    } else {
        /* 13: JDK-8220623 (libgraal) put _jvmci_data_offset just before _nmethod_end_offset. */
        place_beside(layout, HS_JVMCI_DATA, HS_NMETHOD_END, -4, 4);
    }
}

void hs_layout_init_for_library(struct hs_layout *layout)
{
    *layout = (struct hs_layout){.rules = rules_for(HS_AOT_RELEASE)};
    struct hs_field first = {.is_present = true, .width = sizeof(int32_t)};
    layout->fields[HS_OOP_MAP_SET_COUNT] = layout->fields[HS_PC_DESC_PC] = first;
    layout->fields[HS_PC_DESC_SCOPE] = layout->fields[HS_PC_DESC_OBJECTS] = first;
    layout->fields[HS_PC_DESC_SCOPE].offset = sizeof(int32_t);
    layout->fields[HS_PC_DESC_OBJECTS].offset = 2 * sizeof(int32_t);
    layout->sizes[HS_SIZEOF_PC_DESC] =
        (struct hs_field){.is_present = true, .offset = 4 * sizeof(int32_t)};
}

bool hs_layout_init(struct hs_layout *layout, struct js_target *target,
                    const struct hs_vmstructs *vmstructs, js_error **error)
{
    for (int id = 0; id < HS_EXPORTED_COUNT; id++)
        layout->fields[id] = find_field(vmstructs, field_names[id]);
    for (int id = 0; id < HS_TYPE_COUNT; id++)
        layout->sizes[id] = find_size(vmstructs, type_names[id]);

    const struct hs_field *release = &layout->fields[HS_RELEASE];
    if (!release->is_present)
        return js_fail(error, JITSCOPE_ERROR_UNSUPPORTED, "the JVM does not export %s",
                       release->name);
    /* JDK 8 reports HotSpot's own version, 25. It is the last with a single code heap. */
    layout->release =
        !layout->fields[HS_CODE_HEAPS].is_present && hs_vmstructs_size(vmstructs, "Flag")
            ? 8
            : js_read_i32(target, release->offset, error);
    layout->rules = rules_for(layout->release);
    /* 28: JDK-8390603 removed the transition states. */
    layout->rules.threads_have_transitions =
        hs_vmstructs_constant(vmstructs, "_thread_new_trans", 0);
    /* 28: JDK-8389219 added value objects (JEP 401). */
    layout->rules.objects_have_properties = hs_vmstructs_size(vmstructs, "ValueKlass");
    for (int id = 0; id < HS_CONSTANT_COUNT; id++)
        layout->constants[id] = find_constant(vmstructs, id, layout->rules.is_untested);
    place_unexported(layout);
    return !*error;
}
