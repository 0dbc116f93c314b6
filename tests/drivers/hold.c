/* Keeps a JVM paused until standard input gives a line. Usage: hold PID */
#include "driver.h"

int main(int argc, char **argv)
{
    if (argc != 2)
        return EXIT_FAILURE;
    jitscope_vm *vm;
    check(jitscope_open_process(number(argv[1]), &vm));
    check(jitscope_pause(vm));
    puts("HELD");
    fflush(stdout);
    getchar();
    jitscope_close(vm);
    return EXIT_SUCCESS;
}
