/* Decodes one x86-64 instruction with Zydis. */
#pragma once

#include <Zydis/Zydis.h>

#include "arch/x86.h"

struct x86_instruction {
    uint64_t address, next;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

bool x86_decode(const struct js_memory *memory, uint64_t pc, struct x86_instruction *instruction);

/* Returns the x86_register that contains REG, or JS_NO_REGISTER. */
int x86_register(ZydisRegister reg);

/* Returns the target of a direct call or jump, or 0. */
uint64_t x86_direct_target(const struct x86_instruction *instruction);
