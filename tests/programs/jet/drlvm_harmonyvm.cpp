// libharmonyvm.so: methods, and the stubs between Java and native code, which have no unwind table.
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <sys/mman.h>
#include <ucontext.h>

#include "drlvm.hpp"
#include "jit.h"

typedef uint16_t uint16;

struct String {
    char padding[PADDING];
    unsigned len;
    char bytes[64];
};

struct Class {
    char padding[PADDING];
    const String *m_src_file_name, *m_name;
};

class Handler
{
  public:
    char padding[PADDING];
    uint16 _start_pc, _end_pc, _handler_pc, _catch_type_index;
};

struct Line_Number_Entry {
    char padding[PADDING];
    uint16 start_pc, line_number;
};

struct Line_Number_Table {
    uint16 length;
    Line_Number_Entry table[MAX_SLOTS];
};

struct Local_Var_Entry {
    char padding[PADDING];
    uint16 start_pc, length, index;
    String *name, *type;
};

struct Local_Var_Table {
    uint16 length;
    Local_Var_Entry table[MAX_SLOTS];
};

struct Class_Member {
    char padding[PADDING];
    uint16 _access_flags;
    String *_name, *_descriptor;
    Class *_class;
};

struct Earlier_Base {
    char other[PADDING];
};

struct Method : Earlier_Base, Class_Member {
    uint16 _n_handlers, _max_locals;
    uint32_t _byte_code_length;
    const uint8_t *_byte_codes;
    Handler *_handlers;
    Line_Number_Table *_line_number_table;
    Local_Var_Table *_local_vars_table;
};

class CodeChunkInfo
{
  public:
    char padding[PADDING];
    Method *_method;
    const void *_jit_info_block;
    size_t _jit_info_block_size;
};

struct Global_Env {
    char padding[PADDING];
    uint8_t *managed_null;
};

class VM_Global_State
{
  public:
    static Global_Env *loader_env;
};

struct Registers {
    uint64_t rax, rbx, rcx, rdx, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15, rbp, rsp, rip;
};

// The stubs below push this, so its order is fixed.
struct M2nFrame {
    M2nFrame *prev_m2nf;
    M2nFrame **p_lm2nf;
    uint64_t rbx, rbp, r15, r14, r13, r12, rip;
    Registers *regs;
};

struct VM_thread {
    HyThread hy_thread;
    void *last_m2n_frame;
};

Global_Env *VM_Global_State::loader_env;
static thread_local VM_thread self;
static uint8_t *next_stub;
static void (*entry_stub)(const void *);
static uint8_t *divert_stub;

static void emit(std::initializer_list<uint8_t> bytes)
{
    for (uint8_t byte : bytes)
        *next_stub++ = byte;
}

static void emit_address(uint64_t address)
{
    memcpy(next_stub, &address, sizeof address);
    next_stub += sizeof address;
}

void host_start(uint64_t null_reference)
{
    VM_Global_State::loader_env = new Global_Env{{}, reinterpret_cast<uint8_t *>(null_reference)};
    next_stub = static_cast<uint8_t *>(mmap(nullptr, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
                                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    entry_stub = reinterpret_cast<void (*)(const void *)>(next_stub);
    emit({0x55, 0x48, 0x89, 0xE5, 0xFF, 0xD7, 0xC9, 0xC3}); // link, call rdi, unlink, return
    divert_stub = next_stub;
    emit({0xFF, 0xD7, 0xCC}); // call rdi
}

void host_attach_thread(void)
{
    self.hy_thread.java_status = 2;
    attach_to_group(&self.hy_thread);
}

static String *intern(const char *text)
{
    String *string = new String{{}, static_cast<unsigned>(strlen(text)), {}};
    memset(string->bytes, '#', sizeof string->bytes);
    memcpy(string->bytes, text, string->len);
    return string;
}

static void copy_tables(const jitscope_jet_entry &entry, Method *method)
{
    method->_n_handlers = entry.handler_count;
    method->_handlers = new Handler[entry.handler_count];
    for (int i = 0; i < entry.handler_count; i++) {
        const jitscope_jet_handler &row = entry.handlers[i];
        method->_handlers[i] = {{}, row.start_bci, row.end_bci, row.handler_bci, row.catch_type};
    }
    method->_line_number_table = new Line_Number_Table{entry.line_count, {}};
    for (int i = 0; i < entry.line_count; i++)
        method->_line_number_table->table[i] = {{}, entry.lines[i].start_bci, entry.lines[i].line};
    if (entry.local_count)
        method->_local_vars_table = new Local_Var_Table{entry.local_count, {}};
    for (int i = 0; i < entry.local_count; i++) {
        const jitscope_jet_local &row = entry.locals[i];
        method->_local_vars_table->table[i] = {{},       row.start_bci,    row.length,
                                               row.slot, intern(row.name), intern(row.descriptor)};
    }
}

void host_publish(struct method *compiled)
{
    const jitscope_jet_entry &entry = compiled->entry;
    Method *method = new Method();
    method->_access_flags = entry.access_flags;
    method->_name = intern(entry.name);
    method->_descriptor = intern(entry.descriptor);
    method->_class = new Class{{}, intern(entry.source_file), intern(entry.class_name)};
    method->_max_locals = entry.max_locals;
    method->_byte_codes = entry.bytecode;
    method->_byte_code_length = entry.bytecode_size;
    copy_tables(entry, method);
    CodeChunkInfo *chunk = new CodeChunkInfo{{}, method, entry.info, entry.info_size};
    add_to_lookup_table(const_cast<void *>(entry.code), entry.code_size, chunk);
}

static void link(M2nFrame *frame)
{
    frame->prev_m2nf = static_cast<M2nFrame *>(self.last_m2n_frame);
    self.last_m2n_frame = frame;
}

static void run_native(long integer, M2nFrame *frame, void (*function)(long, double), double real)
{
    frame->p_lm2nf = reinterpret_cast<M2nFrame **>(&self.last_m2n_frame);
    link(frame);
    function(integer, real);
    self.last_m2n_frame = frame->prev_m2nf;
}

uint64_t host_wrap_native(void (*function)(void))
{
    uint64_t stub = reinterpret_cast<uint64_t>(next_stub);
    emit({0x41, 0x54, 0x41, 0x55, 0x41, 0x56, 0x41, 0x57, 0x55, 0x53}); // push six registers
    emit({0x31, 0xDB, 0x31, 0xED, 0x4D, 0x31, 0xFF});                   // clear rbx, rbp and r15
    emit({0x50, 0x50, 0x48, 0x89, 0xE6, 0x50});                         // rsi = the M2nFrame
    emit({0x48, 0xBA});                                                 // rdx =
    emit_address(reinterpret_cast<uint64_t>(function));
    emit({0x48, 0xB8}); // rax =
    emit_address(reinterpret_cast<uint64_t>(run_native));
    emit({0xFF, 0xD0, 0x48, 0x83, 0xC4, 0x18});                               // call rax
    emit({0x5B, 0x5D, 0x41, 0x5F, 0x41, 0x5E, 0x41, 0x5D, 0x41, 0x5C, 0xC3}); // pop them, return
    return stub;
}

void host_enter(const void *code)
{
    entry_stub(code);
}

void host_divert(void *context, void (*function)(void))
{
    static Registers saved;
    static M2nFrame frame;
    greg_t *now = static_cast<ucontext_t *>(context)->uc_mcontext.gregs;
    uint64_t *next = &saved.rax;
    for (int reg : {REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI, REG_R8, REG_R9, REG_R10,
                    REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RBP, REG_RSP, REG_RIP})
        *next++ = now[reg];
    frame.p_lm2nf = reinterpret_cast<M2nFrame **>(1);
    frame.regs = &saved;
    link(&frame);
    now[REG_RSP] = (now[REG_RSP] - 256) & ~15;
    now[REG_RBP] = now[REG_RBX] = 0;
    now[REG_RDI] = reinterpret_cast<greg_t>(function);
    now[REG_RIP] = reinterpret_cast<greg_t>(divert_stub);
}
