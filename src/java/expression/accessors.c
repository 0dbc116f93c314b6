#include "java/expression/accessors.h"

#include "java/contents/contents.h"
#include "java/expression/text.h"
#include "java/expression/types.h"
#include "model/heap.h"

struct js_operand js_mirror_operand(const struct js_evaluator *evaluator,
                                    const struct js_class *class)
{
    struct js_operand mirror = js_no_value("java.lang.Class");
    if (class && !*evaluator->error)
        mirror.place.value =
            js_reference(js_statics_of(evaluator->runtime, class, evaluator->error));
    return mirror;
}

struct js_operand js_work_out_call(const struct js_call *call)
{
    js_reject(call->evaluator, call->node, "this method cannot be worked out from memory");
    return js_no_value(nullptr);
}

struct js_operand js_work_out_index(const struct js_call *call)
{
    struct js_object array;
    if (!js_open_operand(call->evaluator, &call->receiver, &array))
        return js_no_value(nullptr);
    if (!array.class->element)
        js_reject_type(call->evaluator, &call->receiver, "an array");
    size_t index = js_require_index(call->evaluator, &call->arguments[0], array.count);
    return *call->evaluator->error
               ? js_no_value(array.class->element ? array.class->element->type : nullptr)
               : js_member_operand(&array, index);
}
