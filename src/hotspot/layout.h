/*
 * The layout of HotSpot's structures, and the rules that differ between releases. Fields and types
 * are found by name in the tables of runtime/vmStructs.cpp. Vendors backport changes, so wherever
 * those tables can tell, a layout is chosen by which fields are present and not by the release
 * number.
 */
#pragma once

#include "hotspot/constants.h"
#include "hotspot/vmstructs.h"

/* Each row has a field's id, less the HS_ prefix, and its names in HotSpot, newest first. */
#define HS_FIELDS(F)                                                                               \
    F(RELEASE, "Abstract_VM_Version::_vm_major_version")                                           \
    F(FLAGS, "JVMFlag::flags", "Flag::flags")                                                      \
    F(FLAG_COUNT, "JVMFlag::numFlags", "Flag::numFlags")                                           \
    F(FLAG_NAME, "JVMFlag::_name", "Flag::_name")                                                  \
    F(FLAG_ADDRESS, "JVMFlag::_addr", "Flag::_addr")                                               \
    F(ARCHIVE, "FileMapInfo::_current_info")                                                       \
    F(ARCHIVE_HEADER, "FileMapInfo::_header")                                                      \
    F(REGISTER_NAMES, "VMRegImpl::regName[0]")                                                     \
    F(FIRST_STACK_SLOT, "VMRegImpl::stack0")                                                       \
    /* Threads. JDK 8 and 11 have a linked list of threads; later releases an array. */            \
    F(FIRST_THREAD, "Threads::_thread_list")                                                       \
    F(THREAD_NEXT, "JavaThread::_next")                                                            \
    F(THREAD_LIST, "ThreadsSMRSupport::_java_thread_list")                                         \
    F(THREAD_LIST_LENGTH, "ThreadsList::_length")                                                  \
    F(THREAD_LIST_THREADS, "ThreadsList::_threads")                                                \
    F(THREAD_OBJECT, "JavaThread::_threadObj")                                                     \
    F(THREAD_MOUNTED, "JavaThread::_vthread")                                                      \
    F(THREAD_STATE, "JavaThread::_thread_state")                                                   \
    F(THREAD_ANCHOR, "JavaThread::_anchor")                                                        \
    F(THREAD_STACK_BASE, "JavaThread::_stack_base")                                                \
    F(THREAD_STACK_SIZE, "JavaThread::_stack_size")                                                \
    F(THREAD_OS_THREAD, "JavaThread::_osthread")                                                   \
    F(THREAD_PENDING_MONITOR, "JavaThread::_current_pending_monitor")                              \
    F(THREAD_WAITING_MONITOR, "JavaThread::_current_waiting_monitor")                              \
    F(THREAD_PENDING_EXCEPTION, "ThreadShadow::_pending_exception")                                \
    F(THREAD_OWNER_ID, "JavaThread::_monitor_owner_id")                                            \
    F(THREAD_LOCK_STACK, "JavaThread::_lock_stack")                                                \
    F(THREAD_ENTRY, "JavaThread::_cont_entry")                                                     \
    F(LOCK_STACK_TOP, "LockStack::_top")                                                           \
    F(LOCK_STACK_BASE, "LockStack::_base[0]")                                                      \
    F(OS_THREAD_ID, "OSThread::_thread_id")                                                        \
    F(OS_THREAD_STATE, "OSThread::_state")                                                         \
    F(OS_THREAD_POINTER, "OSThread::_pthread_id")                                                  \
    F(ANCHOR_SP, "JavaFrameAnchor::_last_Java_sp")                                                 \
    F(ANCHOR_PC, "JavaFrameAnchor::_last_Java_pc")                                                 \
    F(ANCHOR_FP, "JavaFrameAnchor::_last_Java_fp")                                                 \
    F(CALL_WRAPPER_ANCHOR, "JavaCallWrapper::_anchor")                                             \
    F(MONITOR_OBJECT, "ObjectMonitor::_object")                                                    \
    F(MONITOR_OWNER, "ObjectMonitor::_owner")                                                      \
    F(MONITOR_STACK_LOCKER, "ObjectMonitor::_stack_locker")                                        \
    F(MONITOR_NEXT, "ObjectMonitor::_next_om")                                                     \
    F(MONITORS_IN_USE, "ObjectSynchronizer::_in_use_list")                                         \
    F(MONITOR_LIST_HEAD, "MonitorList::_head")                                                     \
    F(LOCK_BASIC, "BasicObjectLock::_lock")                                                        \
    F(LOCK_OBJECT, "BasicObjectLock::_obj")                                                        \
    F(ENTRY_PARENT, "ContinuationEntry::_parent")                                                  \
    /* The code cache. JDK 8 has only one heap. */                                                 \
    F(CODE_HEAP, "CodeCache::_heap")                                                               \
    F(CODE_HEAPS, "CodeCache::_heaps")                                                             \
    F(GROWABLE_DATA, "GrowableArray<int>::_data")                                                  \
    F(HEAP_MEMORY, "CodeHeap::_memory")                                                            \
    F(HEAP_SEGMENT_MAP, "CodeHeap::_segmap")                                                       \
    F(HEAP_SEGMENT_SHIFT, "CodeHeap::_log2_segment_size")                                          \
    F(SPACE_LOW, "VirtualSpace::_low")                                                             \
    F(SPACE_HIGH, "VirtualSpace::_high")                                                           \
    F(SPACE_LIMIT, "VirtualSpace::_high_boundary")                                                 \
    F(BLOCK_USED, "HeapBlock::Header::_used")                                                      \
    F(INTERPRETER, "AbstractInterpreter::_code")                                                   \
    F(QUEUE_BUFFER, "StubQueue::_stub_buffer")                                                     \
    F(QUEUE_END, "StubQueue::_queue_end")                                                          \
    F(CODELET_SIZE, "InterpreterCodelet::_size")                                                   \
    F(CODELET_NAME, "InterpreterCodelet::_description")                                            \
    F(CODELET_OPCODE, "InterpreterCodelet::_bytecode")                                             \
    F(CALL_STUB_RETURN, "StubRoutines::_call_stub_return_address")                                 \
    /* Blobs. JDK 11 to 22 hold addresses where other releases hold offsets. */                    \
    F(BLOB_NAME, "CodeBlob::_name")                                                                \
    F(BLOB_SIZE, "CodeBlob::_size")                                                                \
    F(BLOB_FRAME_WORDS, "CodeBlob::_frame_size")                                                   \
    F(BLOB_OOP_MAPS, "CodeBlob::_oop_maps")                                                        \
    F(BLOB_CODE_BEGIN, "CodeBlob::_code_begin")                                                    \
    F(BLOB_CODE_END, "CodeBlob::_code_end")                                                        \
    F(BLOB_CODE_OFFSET, "CodeBlob::_code_offset")                                                  \
    F(BLOB_DATA_OFFSET, "CodeBlob::_data_offset")                                                  \
    F(BLOB_MUTABLE_DATA, "CodeBlob::_mutable_data")                                                \
    F(BLOB_MUTABLE_SIZE, "CodeBlob::_mutable_data_size")                                           \
    F(BLOB_RELOCATION_SIZE, "CodeBlob::_relocation_size")                                          \
    F(BLOB_HEADER_SIZE, "CodeBlob::_header_size")                                                  \
    F(BLOB_CONTENT_BEGIN, "CodeBlob::_content_begin")                                              \
    F(BLOB_CONTENT_OFFSET, "CodeBlob::_content_offset")                                            \
    F(BLOB_DATA_END, "CodeBlob::_data_end")                                                        \
    F(BLOB_FRAME_COMPLETE, "CodeBlob::_frame_complete_offset")                                     \
    F(UPCALL_FRAME_DATA, "UpcallStub::_frame_data_offset")                                         \
    F(NMETHOD_METHOD, "nmethod::_method")                                                          \
    F(NMETHOD_ID, "nmethod::_compile_id")                                                          \
    F(NMETHOD_LEVEL, "nmethod::_comp_level")                                                       \
    F(NMETHOD_STATE, "nmethod::_state")                                                            \
    F(NMETHOD_ENTRY_BCI, "nmethod::_entry_bci")                                                    \
    F(NMETHOD_OSR_ENTRY, "nmethod::_osr_entry_point")                                              \
    F(NMETHOD_ENTRY, "nmethod::_entry_point")                                                      \
    F(NMETHOD_ENTRY_OFFSET, "nmethod::_entry_offset")                                              \
    F(NMETHOD_VERIFIED_ENTRY, "nmethod::_verified_entry_point")                                    \
    F(NMETHOD_VERIFIED_ENTRY_OFFSET, "nmethod::_verified_entry_offset")                            \
    F(NMETHOD_STUBS, "nmethod::_stub_offset")                                                      \
    F(NMETHOD_EXCEPTION_HANDLER, "nmethod::_exception_offset")                                     \
    F(NMETHOD_ORIGINAL_PC, "nmethod::_orig_pc_offset")                                             \
    F(NMETHOD_DEOPT, "nmethod::_deopt_handler_begin")                                              \
    F(NMETHOD_DEOPT_MH, "nmethod::_deopt_mh_handler_begin")                                        \
    F(NMETHOD_DEOPT_ENTRY, "nmethod::_deopt_handler_entry_offset")                                 \
    F(NMETHOD_DEOPT_OFFSET, "nmethod::_deopt_handler_offset", "nmethod::_deoptimize_offset")       \
    F(NMETHOD_DEOPT_MH_OFFSET, "nmethod::_deopt_mh_handler_offset",                                \
      "nmethod::_deoptimize_mh_offset")                                                            \
    /* JDK 23 moved the debug info to the C heap, and JDK 25 moved the metadata. */                \
    F(NMETHOD_IMMUTABLE_DATA, "nmethod::_immutable_data")                                          \
    F(NMETHOD_IMMUTABLE_SIZE, "nmethod::_immutable_data_size")                                     \
    F(NMETHOD_IMMUTABLE_COUNT, "nmethod::_immutable_data_ref_count_offset")                        \
    F(NMETHOD_OOPS, "nmethod::_oops_offset")                                                       \
    F(NMETHOD_METADATA, "nmethod::_metadata_offset")                                               \
    F(NMETHOD_SCOPES_BEGIN, "nmethod::_scopes_data_begin")                                         \
    F(NMETHOD_SCOPES, "nmethod::_scopes_data_offset")                                              \
    F(NMETHOD_PCS, "nmethod::_scopes_pcs_offset")                                                  \
    F(NMETHOD_DEPENDENCIES, "nmethod::_dependencies_offset")                                       \
    F(NMETHOD_HANDLER_TABLE, "nmethod::_handler_table_offset")                                     \
    F(NMETHOD_NULL_TABLE, "nmethod::_nul_chk_table_offset")                                        \
    F(NMETHOD_END, "nmethod::_nmethod_end_offset")                                                 \
    F(PC_DESC_PC, "PcDesc::_pc_offset")                                                            \
    F(PC_DESC_SCOPE, "PcDesc::_scope_decode_offset")                                               \
    F(PC_DESC_OBJECTS, "PcDesc::_obj_decode_offset")                                               \
    /* Oop maps. JDK 8 has OopMap where later releases have ImmutableOopMap. */                    \
    F(OOP_MAP_SET_COUNT, "ImmutableOopMapSet::_count", "OopMapSet::_om_count")                     \
    F(OOP_MAP_SET_MAPS, "OopMapSet::_om_data")                                                     \
    F(OOP_MAP_COUNT, "ImmutableOopMap::_count", "OopMap::_omv_count")                              \
    F(OOP_MAP_PC, "OopMap::_pc_offset")                                                            \
    F(OOP_MAP_DATA, "OopMap::_omv_data")                                                           \
    /* Methods and classes */                                                                      \
    F(METHOD_CONST, "Method::_constMethod")                                                        \
    F(METHOD_ACCESS, "Method::_access_flags")                                                      \
    F(METHOD_CODE, "Method::_code")                                                                \
    F(METHOD_DATA, "Method::_method_data")                                                         \
    F(METHOD_COUNTERS, "Method::_method_counters")                                                 \
    F(METHOD_INTRINSIC, "Method::_intrinsic_id")                                                   \
    F(METHOD_INTERPRETER_ENTRY, "Method::_i2i_entry")                                              \
    F(METHOD_FROM_COMPILED, "Method::_from_compiled_entry")                                        \
    F(METHOD_FROM_INTERPRETED, "Method::_from_interpreted_entry")                                  \
    F(PROFILE_METHOD, "MethodData::_method")                                                       \
    F(COUNTERS_INVOCATION, "MethodCounters::_invocation_counter")                                  \
    F(COUNTERS_BACKEDGE, "MethodCounters::_backedge_counter")                                      \
    F(COUNTERS_INVOKE_MASK, "MethodCounters::_invoke_mask")                                        \
    F(CONST_POOL, "ConstMethod::_constants")                                                       \
    F(CONST_WORDS, "ConstMethod::_constMethod_size")                                               \
    F(CONST_FLAGS, "ConstMethod::_flags._flags", "ConstMethod::_flags")                            \
    F(CONST_CODE_SIZE, "ConstMethod::_code_size")                                                  \
    F(CONST_ID, "ConstMethod::_method_idnum")                                                      \
    F(CONST_NAME, "ConstMethod::_name_index")                                                      \
    F(CONST_DESCRIPTOR, "ConstMethod::_signature_index")                                           \
    F(CONST_MAX_LOCALS, "ConstMethod::_max_locals")                                                \
    F(LOCAL_START, "LocalVariableTableElement::start_bci")                                         \
    F(LOCAL_LENGTH, "LocalVariableTableElement::length")                                           \
    F(LOCAL_NAME, "LocalVariableTableElement::name_cp_index")                                      \
    F(LOCAL_DESCRIPTOR, "LocalVariableTableElement::descriptor_cp_index")                          \
    F(LOCAL_SLOT, "LocalVariableTableElement::slot")                                               \
    F(HANDLER_START, "ExceptionTableElement::start_pc")                                            \
    F(HANDLER_END, "ExceptionTableElement::end_pc")                                                \
    F(HANDLER_TARGET, "ExceptionTableElement::handler_pc")                                         \
    F(HANDLER_TYPE, "ExceptionTableElement::catch_type_index")                                     \
    F(POOL_KLASSES, "ConstantPool::_resolved_klasses")                                             \
    F(POOL_TAGS, "ConstantPool::_tags")                                                            \
    F(CACHE_ENTRY_INDICES, "ConstantPoolCacheEntry::_indices")                                     \
    F(CACHE_FIELDS, "ConstantPoolCache::_resolved_field_entries")                                  \
    F(CACHE_METHODS, "ConstantPoolCache::_resolved_method_entries")                                \
    F(CACHE_CALL_SITES, "ConstantPoolCache::_resolved_indy_entries")                               \
    F(FIELD_ENTRY_INDEX, "ResolvedFieldEntry::_cpool_index")                                       \
    F(METHOD_ENTRY_INDEX, "ResolvedMethodEntry::_cpool_index")                                     \
    F(INDY_ENTRY_INDEX, "ResolvedIndyEntry::_cpool_index")                                         \
    F(POOL_HOLDER, "ConstantPool::_pool_holder")                                                   \
    F(POOL_CACHE, "ConstantPool::_cache")                                                          \
    F(POOL_LENGTH, "ConstantPool::_length")                                                        \
    F(POOL_SOURCE_FILE, "ConstantPool::_source_file_name_index")                                   \
    F(SYMBOL_LENGTH, "Symbol::_length")                                                            \
    F(SYMBOL_BODY, "Symbol::_body")                                                                \
    F(VM_SYMBOLS, "Symbol::_vm_symbols[0]", "vmSymbols::_symbols[0]")                              \
    F(KLASS_NAME, "Klass::_name")                                                                  \
    F(KLASS_SUPER, "Klass::_super")                                                                \
    F(KLASS_LAYOUT, "Klass::_layout_helper")                                                       \
    F(KLASS_KIND, "Klass::_kind")                                                                  \
    F(KLASS_MIRROR, "Klass::_java_mirror")                                                         \
    F(KLASS_SUBCLASS, "Klass::_subklass")                                                          \
    F(KLASS_SIBLING, "Klass::_next_sibling")                                                       \
    F(KLASS_LOADER, "Klass::_class_loader_data", "InstanceKlass::_class_loader_data")              \
    F(KLASS_INTERFACES, "InstanceKlass::_transitive_interfaces")                                   \
    F(KLASS_METHODS, "InstanceKlass::_methods")                                                    \
    F(KLASS_ACCESS, "InstanceKlass::_access_flags")                                                \
    F(KLASS_INIT_STATE, "InstanceKlass::_init_state")                                              \
    F(KLASS_INIT_THREAD, "InstanceKlass::_init_thread")                                            \
    F(KLASS_POOL, "InstanceKlass::_constants")                                                     \
    F(KLASS_SOURCE_FILE, "InstanceKlass::_source_file_name_index")                                 \
    F(KLASS_FIELD_ARRAY, "InstanceKlass::_fields")                                                 \
    F(KLASS_FIELD_STREAM, "InstanceKlass::_fieldinfo_stream")                                      \
    F(OBJECT_KLASS, "vmClasses::_klasses[static_cast<int>(vmClassID::Object_klass_knum)]",         \
      "SystemDictionary::_well_known_klasses[SystemDictionary::Object_klass_knum]")                \
    F(MIRROR_KLASS_OFFSET, "java_lang_Class::_klass_offset")                                       \
    /* The Java heap */                                                                            \
    F(HEAP, "Universe::_collectedHeap")                                                            \
    F(HEAP_COLLECTIONS, "CollectedHeap::_total_collections")                                       \
    F(HEAP_IS_COLLECTING, "CollectedHeap::_is_stw_gc_active", "CollectedHeap::_is_gc_active")      \
    F(HEAP_RESERVED, "CollectedHeap::_reserved")                                                   \
    F(OOP_KLASS, "oopDesc::_compressed_klass", "oopDesc::_metadata._compressed_klass")             \
    F(OOP_BASE, "CompressedOops::_base", "CompressedOops::_narrow_oop._base",                      \
      "Universe::_narrow_oop._base")                                                               \
    F(OOP_SHIFT, "CompressedOops::_shift", "CompressedOops::_narrow_oop._shift",                   \
      "Universe::_narrow_oop._shift")                                                              \
    F(KLASS_BASE, "CompressedKlassPointers::_base",                                                \
      "CompressedKlassPointers::_narrow_klass._base", "Universe::_narrow_klass._base")             \
    F(KLASS_SHIFT, "CompressedKlassPointers::_shift",                                              \
      "CompressedKlassPointers::_narrow_klass._shift", "Universe::_narrow_klass._shift")

/* The types whose sizes are needed, in the same form as HS_FIELDS. */
#define HS_TYPES(T)                                                                                \
    T(FLAG, "JVMFlag", "Flag")                                                                     \
    T(POOL_CACHE, "ConstantPoolCache")                                                             \
    T(CACHE_ENTRY, "ConstantPoolCacheEntry")                                                       \
    T(FIELD_ENTRY, "ResolvedFieldEntry")                                                           \
    T(METHOD_ENTRY, "ResolvedMethodEntry")                                                         \
    T(INDY_ENTRY, "ResolvedIndyEntry")                                                             \
    T(HEAP_BLOCK, "HeapBlock")                                                                     \
    T(THREAD, "JavaThread")                                                                        \
    T(NMETHOD, "nmethod")                                                                          \
    T(CODE_HEAP, "CodeHeap")                                                                       \
    T(CODE_BLOB, "CodeBlob")                                                                       \
    T(OOP_MAP, "ImmutableOopMap")                                                                  \
    T(PC_DESC, "PcDesc")                                                                           \
    T(LOCK, "BasicObjectLock")                                                                     \
    T(LOCAL, "LocalVariableTableElement")                                                          \
    T(HANDLER, "ExceptionTableElement")                                                            \
    T(CHECKED_EXCEPTION, "CheckedExceptionElement")                                                \
    T(CONST_METHOD, "ConstMethod")                                                                 \
    T(CONSTANT_POOL, "ConstantPool")

#define HS_FIELD_ID(id, ...) HS_##id,
#define HS_TYPE_ID(id, ...) HS_SIZEOF_##id,
enum hs_field_id {
    HS_FIELDS(HS_FIELD_ID) HS_EXPORTED_COUNT,
    /* The remaining fields are not exported: see place_unexported() in layout.c. */
    HS_BLOB_COMPILER = HS_EXPORTED_COUNT, /* the CompilerType */
    HS_JVMCI_INSTALLED_CODE,              /* JDK 11: a weak handle to the InstalledCode */
    HS_JVMCI_DATA,                        /* JDK 13 to 24: the offset of JVMCINMethodData */
    HS_JVMCI_METADATA_SIZE,               /* JDK 25 and 26: JVMCINMethodData follows the metadata */
    HS_FIELD_COUNT
};
enum hs_type_id { HS_TYPES(HS_TYPE_ID) HS_TYPE_COUNT };

/* Differences that no exported field describes. layout.c cites the JDK change behind each. */
struct hs_rules {
    /* The lowest nmethod::_state in which the nmethod's metadata may have been freed. */
    int first_dead_state;
    /* 1 if an interpreted frame has a slot for the mirror of its method's class, or else 0. */
    int interpreter_mirror_words;
    /* During a collection, an interpreted frame may hold a bci in place of its bytecode pointer. */
    bool saves_bytecode_index;
    /* A JavaThread or ObjectMonitor refers to its object through a handle, not directly. */
    bool objects_are_in_handles;
    /* The amount added to each byte of a compressed integer, so that no byte is 0. */
    unsigned stream_excess;
    /* The widths of the low (pc offset) and high (type) fields of a 16-bit relocInfo. */
    unsigned relocation_offset_bits, relocation_type_bits;
    /* Dependencies::DepType is numbered as it was before JDK 17. */
    bool has_old_dependencies;
    /* A class entry in a constant pool points at a Klass or a Symbol, and is not an index pair. */
    bool pool_holds_klass_pointers;
    /* Klass::_java_mirror is an OopHandle, not a direct reference. */
    bool mirror_is_handle;
    /* A StubCodeDesc has an index between its name and its address range. */
    bool stub_descs_have_index;
    /* In the debug info, an eliminated object has an is_root byte after its id. */
    bool objects_have_root_byte;
    /* The debug info lists an eliminated object's fields as declared, not by offset. */
    bool fields_in_declared_order;
    /* JVMCINMethodData may lack the entry barrier's offset, so the code's name may start sooner. */
    bool jvmci_header_may_be_short;
    /* A thread waits for a class's initialization on a VM Monitor, not on an int[]. */
    bool classes_have_init_monitor;
    /* Each JavaThreadState is even, and the next odd number is the transition out of it. */
    bool threads_have_transitions;
    /*
     * In the debug info, an eliminated object has one more value after its class: a null marker, or
     * an array's layout.
     */
    bool objects_have_properties;
    /* An UpcallStub has an exception handler's address among its own fields. */
    bool upcall_stubs_have_handler;
    /* A thread at a safepoint blocks on a VM lock, just as in any other wait. */
    bool safepoints_block_in_wait;
    /* NMethodSweeper frees compiled code, where later the collector does. */
    bool has_sweeper;
    /* The details of a fatal error are in an instance of VMError, not in static fields. */
    bool vm_error_is_instance;
    /*
     * The release is newer than HS_NEWEST_TESTED_RELEASE. A decoder must then check whatever the
     * JVM does not export before relying on it, or refuse with hs_fail_untested().
     */
    bool is_untested;
};

constexpr int HS_NEWEST_TESTED_RELEASE = 28;
constexpr int HS_AOT_RELEASE = 11; /* the release whose jaotc libraries can be read */

struct hs_layout {
    int release;
    struct hs_rules rules;
    struct hs_field fields[HS_FIELD_COUNT];
    struct hs_field sizes[HS_TYPE_COUNT];         /* the offset member holds the size */
    struct hs_field constants[HS_CONSTANT_COUNT]; /* the offset member holds the value */
};

bool hs_layout_init(struct hs_layout *layout, struct js_target *target,
                    const struct hs_vmstructs *vmstructs, js_error **error);
/* Sets only what is needed to read a jaotc library from its file, with no JVM to ask. */
void hs_layout_init_for_library(struct hs_layout *layout);
