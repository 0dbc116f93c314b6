/* The bytecodes that the test JIT compiles. Its ldc takes longs and doubles too. */
#pragma once

enum {
    NOP = 0,
    ACONST_NULL = 1,
    LDC = 18,
    ILOAD = 21,
    LLOAD,
    FLOAD,
    DLOAD,
    ALOAD,
    ISTORE = 54,
    LSTORE,
    FSTORE,
    DSTORE,
    ASTORE,
    POP = 87,
    GOTO = 167,
    IRETURN = 172,
    RETURN = 177,
    INVOKESPECIAL = 183,
    INVOKESTATIC,
    ATHROW = 191,
};
