/* Lists the supported CPUs. Each NAME needs a js_arch_NAME, and an hs_cpu_NAME in hotspot/. */
#pragma once

#define JS_CPUS(CPU) CPU(x86)
