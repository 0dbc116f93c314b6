// libem.so: the table from addresses to code. It exports none of it.
#include "drlvm.hpp"

#pragma GCC visibility push(hidden)

class Method_Code
{
  public:
    char padding[PADDING];
    void *data;
    size_t size;
    void *code_addr;
};

class Method_Lookup_Table
{
  public:
    char padding[PADDING];
    unsigned _next_free_entry;
    unsigned _capacity = 64;
    Method_Code **_table = new Method_Code *[_capacity];
};

class DrlEMImpl
{
  public:
    virtual ~DrlEMImpl() = default;
    Method_Lookup_Table method_lookup_table;
};

class DrlEMFactory
{
  public:
    static DrlEMImpl *emInstance;
};

DrlEMImpl *DrlEMFactory::emInstance;

#pragma GCC visibility pop

// Leaves the last entry there twice, as when the process stops during an insertion.
void add_to_lookup_table(void *code, size_t size, void *chunk)
{
    if (!DrlEMFactory::emInstance)
        DrlEMFactory::emInstance = new DrlEMImpl();
    Method_Lookup_Table &table = DrlEMFactory::emInstance->method_lookup_table;
    unsigned index = table._next_free_entry ? table._next_free_entry - 1 : 0;
    table._table[index] = table._table[index + 1] = new Method_Code{{}, chunk, size, code};
    table._next_free_entry = index + 2;
}
