/* Writes a producer's sections as an ELF file. */
#pragma once

#include "dwarf/producer.h"

/* Replaces PATH atomically. */
bool js_write_elf(const struct js_producer *producer, const char *path, js_error **error);
