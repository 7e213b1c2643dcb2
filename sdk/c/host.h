// The imports of abi/SPEC.md. The linker keeps only those that a guard uses.
#ifndef GUARDRAIL_HOST_H
#define GUARDRAIL_HOST_H

#include "guardrail.h"

#define GR_IMPORT(module, name) __attribute__((import_module("guardrail_" module "v1"), import_name(name)))

GR_IMPORT("", "size") int32_t gr_host_size(const char *path, size_t len);
GR_IMPORT("", "read") int32_t gr_host_read(const char *path, size_t len, char *buf, size_t cap);
GR_IMPORT("", "kind") int32_t gr_host_kind(const char *path, size_t len);
GR_IMPORT("", "count") int32_t gr_host_count(const char *path, size_t len);
GR_IMPORT("", "block") void gr_host_block(const char *reason, size_t len);
GR_IMPORT("", "ask") void gr_host_ask(const char *reason, size_t len);
GR_IMPORT("", "fail") void gr_host_fail(const char *reason, size_t len);
GR_IMPORT("", "span") void gr_host_span(size_t start, size_t end, const char *label, size_t len);
GR_IMPORT("", "detail") void gr_host_detail(const char *key, size_t key_len, const char *json, size_t len);
GR_IMPORT("", "log") void gr_host_log(const char *message, size_t len);
GR_IMPORT("", "compile") int32_t gr_host_compile(const char *source, size_t len, int32_t syntax);
GR_IMPORT("", "find")
int32_t gr_host_find(int32_t handle, const char *text, int32_t len, int32_t skip, gr_match *out, int32_t cap);
GR_IMPORT("", "fold") size_t gr_host_fold(const char *text, size_t len, char *buf, size_t cap);
GR_IMPORT("counter_", "take") int32_t gr_host_take(const char *key, size_t len, int32_t limit, uint32_t window_ms);
GR_IMPORT("model_", "call") void gr_host_call(const char *name, size_t name_len, const char *request, size_t len);

#endif
