/*
 * The constants that HotSpot exports in runtime/vmStructs.cpp. Each row has an id, the largest
 * plausible value, the default for tested releases that do not export the constant, and the
 * constant's names, newest first.
 */
#pragma once

#include <stdint.h>

/* In place of a default: the constant counts as missing if the JVM does not export it. */
constexpr int64_t HS_ALWAYS_EXPORTED = INT64_MIN;

// clang-format off
#define HS_CONSTANTS(C)                                                                            \
    C(THREAD_NEW, 255, HS_ALWAYS_EXPORTED, "_thread_new")                                          \
    C(THREAD_IN_NATIVE, 255, HS_ALWAYS_EXPORTED, "_thread_in_native")                              \
    C(THREAD_IN_VM, 255, HS_ALWAYS_EXPORTED, "_thread_in_vm")                                      \
    C(THREAD_IN_JAVA, 255, HS_ALWAYS_EXPORTED, "_thread_in_Java")                                  \
    C(THREAD_BLOCKED, 255, HS_ALWAYS_EXPORTED, "_thread_blocked")                                  \
    C(MONITOR_WAIT, 255, 3, "MONITOR_WAIT")                                                        \
    C(CONDVAR_WAIT, 255, 4, "CONDVAR_WAIT")                                                        \
    C(OBJECT_WAIT, 255, 5, "OBJECT_WAIT")                                                          \
    C(ANONYMOUS_OWNER, 255, 1, "ObjectMonitor::ANONYMOUS_OWNER")                                   \
    C(DEFLATER_MARKER, 255, 2, "ObjectMonitor::DEFLATER_MARKER")                                   \
    /* Frames and compiled code */                                                                 \
    C(CALL_WRAPPER_SLOT, 255, -6, "frame::entry_frame_call_wrapper_offset")                        \
    C(SENDER_SP_SLOT, 255, -1, "frame::interpreter_frame_sender_sp_offset")                        \
    C(STACK_SLOT_SIZE, 8, 4, "VMRegImpl::stack_slot_size")                                         \
    C(ENTRY_BCI, 0, HS_ALWAYS_EXPORTED, "InvocationEntryBci")                                      \
    C(TOP_TIER, 255, 4, "CompLevel_full_optimization")                                             \
    C(LOCATION_TYPE_MASK, 255, HS_ALWAYS_EXPORTED, "Location::TYPE_MASK")                          \
    C(LOCATION_WHERE_MASK, 255, HS_ALWAYS_EXPORTED, "Location::WHERE_MASK")                        \
    C(LOCATION_OFFSET_SHIFT, 31, HS_ALWAYS_EXPORTED, "Location::OFFSET_SHIFT")                     \
    C(LOCATION_INVALID, 255, HS_ALWAYS_EXPORTED, "Location::invalid")                              \
    C(LOCATION_NORMAL, 255, HS_ALWAYS_EXPORTED, "Location::normal")                                \
    C(LOCATION_OOP, 255, HS_ALWAYS_EXPORTED, "Location::oop")                                      \
    C(LOCATION_NARROW_OOP, 255, HS_ALWAYS_EXPORTED, "Location::narrowoop")                         \
    C(LOCATION_INT_IN_LONG, 255, HS_ALWAYS_EXPORTED, "Location::int_in_long")                      \
    C(LOCATION_LONG, 255, HS_ALWAYS_EXPORTED, "Location::lng")                                     \
    C(LOCATION_FLOAT_IN_DOUBLE, 255, HS_ALWAYS_EXPORTED, "Location::float_in_dbl")                 \
    C(LOCATION_DOUBLE, 255, HS_ALWAYS_EXPORTED, "Location::dbl")                                   \
    C(OOP_MAP_TYPE_MASK, 255, HS_ALWAYS_EXPORTED, "OopMapValue::type_mask_in_place")               \
    C(OOP_MAP_REGISTER_SHIFT, 31, HS_ALWAYS_EXPORTED, "OopMapValue::register_shift")               \
    C(OOP_MAP_OOP, 255, HS_ALWAYS_EXPORTED, "OopMapValue::oop_value")                              \
    C(OOP_MAP_NARROW_OOP, 255, HS_ALWAYS_EXPORTED, "OopMapValue::narrowoop_value")                 \
    C(OOP_MAP_CALLEE_SAVED, 255, HS_ALWAYS_EXPORTED, "OopMapValue::callee_saved_value")            \
    C(OOP_MAP_DERIVED_OOP, 255, HS_ALWAYS_EXPORTED, "OopMapValue::derived_oop_value")              \
    /* Methods and classes */                                                                      \
    HS_METHOD_FLAG(C, HAS_LINES, 0x1, linenumber_table)                                            \
    HS_METHOD_FLAG(C, HAS_CHECKED_EXCEPTIONS, 0x2, checked_exceptions)                             \
    HS_METHOD_FLAG(C, HAS_LOCALS, 0x4, localvariable_table)                                        \
    HS_METHOD_FLAG(C, HAS_HANDLERS, 0x8, exception_table)                                          \
    HS_METHOD_FLAG(C, HAS_GENERIC_SIGNATURE, 0x10, generic_signature)                              \
    HS_METHOD_FLAG(C, HAS_PARAMETERS, 0x20, method_parameters)                                     \
    HS_METHOD_FLAG(C, HAS_METHOD_ANNOTATIONS, 0x80, method_annotations)                            \
    HS_METHOD_FLAG(C, HAS_PARAMETER_ANNOTATIONS, 0x100, parameter_annotations)                     \
    HS_METHOD_FLAG(C, HAS_TYPE_ANNOTATIONS, 0x200, type_annotations)                               \
    HS_METHOD_FLAG(C, HAS_DEFAULT_ANNOTATIONS, 0x400, default_annotations)                         \
    C(COUNT_SHIFT, 31, 3, "InvocationCounter::count_shift")                                        \
    C(BRANCH_DATA_TAG, 255, 7, "DataLayout::branch_data_tag")                                      \
    C(LINKED, 255, HS_ALWAYS_EXPORTED, "InstanceKlass::linked")                                    \
    C(BEING_INITIALIZED, 255, HS_ALWAYS_EXPORTED, "InstanceKlass::being_initialized")              \
    C(FIELD_IS_INTERNAL, UINT16_MAX, 0x400, "JVM_ACC_FIELD_INTERNAL")                              \
    C(FIELD_HAS_SIGNATURE, UINT16_MAX, 0x800, "JVM_ACC_FIELD_HAS_GENERIC_SIGNATURE")               \
    C(FIELD_TAG_SIZE, 31, 2, "FIELDINFO_TAG_SIZE")                                                 \
    C(FIELD_INITIALIZED_BIT, 31, 0, "FieldInfo::FieldFlags::_ff_initialized")                      \
    C(FIELD_INJECTED_BIT, 31, 1, "FieldInfo::FieldFlags::_ff_injected")                            \
    C(FIELD_GENERIC_BIT, 31, 2, "FieldInfo::FieldFlags::_ff_generic")                              \
    C(FIELD_CONTENDED_BIT, 31, 4, "FieldInfo::FieldFlags::_ff_contended")                          \
    C(ELEMENT_SIZE_SHIFT, 31, HS_ALWAYS_EXPORTED, "Klass::_lh_log2_element_size_shift")            \
    C(ELEMENT_SIZE_MASK, 255, HS_ALWAYS_EXPORTED, "Klass::_lh_log2_element_size_mask")             \
    C(ARRAY_HEADER_SHIFT, 31, HS_ALWAYS_EXPORTED, "Klass::_lh_header_size_shift")                  \
    C(ARRAY_HEADER_MASK, 255, HS_ALWAYS_EXPORTED, "Klass::_lh_header_size_mask")                   \
    /* Value classes, from JDK 28 on. The defaults match no field or class of older JDKs. */       \
    C(FIELD_FLAT_BIT, 31, 31, "FieldInfo::FieldFlags::_ff_flat")                                   \
    C(FIELD_NULL_MARKER_BIT, 31, 31, "FieldInfo::FieldFlags::_ff_null_marker")                     \
    C(FLAT_ARRAY_KIND, 255, -1, "Klass::KlassKind::FlatArrayKlassKind")                            \
    /* The Java heap */                                                                            \
    C(MARK_LOCK_MASK, 255, HS_ALWAYS_EXPORTED, "markWord::lock_mask_in_place",                     \
      "markOopDesc::lock_mask_in_place")                                                           \
    C(MARK_FORWARDED, 255, HS_ALWAYS_EXPORTED, "markWord::marked_value",                           \
      "markOopDesc::marked_value")                                                                 \
    C(MARK_LOCKED, 255, HS_ALWAYS_EXPORTED, "markWord::fast_locked_value",                         \
      "markWord::locked_value", "markOopDesc::locked_value")                                       \
    C(MARK_MONITOR, 255, HS_ALWAYS_EXPORTED, "markWord::monitor_value",                            \
      "markOopDesc::monitor_value")                                                                \
    C(MARK_BIAS_MASK, 255, 0, "markWord::biased_lock_mask_in_place",                               \
      "markOopDesc::biased_lock_mask_in_place")                                                    \
    C(MARK_BIASED, 255, 5, "markWord::biased_lock_pattern", "markOopDesc::biased_lock_pattern")    \
    C(MARK_KLASS_SHIFT, 63, HS_ALWAYS_EXPORTED, "markWord::klass_shift")                           \
    C(Z_GRANULE_SHIFT, 31, 21, "ZGranuleSizeShift")

#define HS_METHOD_FLAG(C, id, value, name)                                                         \
    C(id, INT32_MAX, value, "ConstMethodFlags::_misc_has_" #name, "ConstMethod::_has_" #name)
// clang-format on

#define HS_CONSTANT_ID(id, ...) HS_##id,
enum hs_constant_id { HS_CONSTANTS(HS_CONSTANT_ID) HS_CONSTANT_COUNT };
