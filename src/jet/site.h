/* Converts a method's jet_points to js_sites, and describes their variables. */
#pragma once

#include "jet/vm.h"

/* Fails unless a thread can be at PC. */
struct jet_site *jet_site(struct jet_vm *vm, const struct jet_code *code, uint64_t pc,
                          bool is_return_address, js_error **error);

struct js_site *jet_site_at(struct js_runtime *runtime, const struct js_code *code, uint64_t pc,
                            js_error **error);
bool jet_list_sites(struct js_runtime *runtime, const struct js_code *code, GArray *pcs,
                    js_error **error);
bool jet_list_pc_ranges(struct js_runtime *runtime, const struct js_code *code, bool wants_lines,
                        GArray *ranges, js_error **error);
bool jet_list_breakpoint_sites(struct js_runtime *runtime, const struct js_code *code,
                               GArray *sites, js_error **error);
void jet_describe_site(struct js_runtime *runtime, struct js_site *site);
