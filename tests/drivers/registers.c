/* Prints a line of registers for a JVM's CPU, and one for this machine's. Usage: registers PID */
#include "driver.h"

static void print_register(const char *name, bool is_vector, bool is_argument)
{
    printf("%s%s%s ", name, is_vector ? ":vector" : "", is_argument ? ":argument" : "");
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return EXIT_FAILURE;
    jitscope_vm *vm;
    check(jitscope_open_process(number(argv[1]), &vm));
    for (unsigned i = 0; jitscope_vm_register_name(vm, i); i++)
        print_register(jitscope_vm_register_name(vm, i), jitscope_vm_register_is_vector(vm, i),
                       i == jitscope_vm_argument_register(vm));
    putchar('\n');
    for (unsigned i = 0; jitscope_register_name(i); i++)
        print_register(jitscope_register_name(i), jitscope_register_is_vector(i),
                       i == jitscope_argument_register());
    putchar('\n');
    jitscope_close(vm);
    return EXIT_SUCCESS;
}
