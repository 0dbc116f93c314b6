/*
 * Holds a deoptimization buffer as the JVM would, with a JNI handle to its oop map, and stops.
 * Usage: holder BUFFER OOPMAP ARRAY_HEADER_SIZE
 */
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { CAPACITY = 1 << 16, HANDLE = 56 / sizeof(void *) };

void *info[CAPACITY / sizeof(void *)];
static uint32_t array[CAPACITY / sizeof(uint32_t)];
static void *handle = array;

static size_t load(const char *path, void *memory)
{
    FILE *file = fopen(path, "rb");
    size_t size = file ? fread(memory, 1, CAPACITY / 2, file) : 0;
    if (!file || fclose(file))
        exit(EXIT_FAILURE);
    return size;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return EXIT_FAILURE;
    size_t header = strtoul(argv[3], nullptr, 10) / sizeof *array;
    load(argv[1], info);
    array[header == 4 ? 3 : 4] = load(argv[2], array + header) / sizeof *array;
    info[HANDLE] = &handle;
    return raise(SIGTRAP);
}
