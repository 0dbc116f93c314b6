/*
 * Works out from memory what a method would return: a plain getter, or one of the JDK's accessors.
 * Any other method is refused, and so is an accessor that the object's class overrides.
 */
#pragma once

#include "java/expression/accessors.h"

struct js_operand js_work_out_call(const struct js_call *call);
/* Gives an array's element. On a string it is charAt(), and on a list or a map it is get(). */
struct js_operand js_work_out_index(const struct js_call *call);
