// The exports, the verdicts, the capabilities and memory.
#include "host.h"

enum { PAGE = 65536, ALIGNMENT = 16 };

// The linker's name for the first free byte.
extern char __heap_base; // NOLINT(bugprone-reserved-identifier)

// Memory is handed out upward from top. Each check starts again at what configure kept.
static uint64_t top, kept;

void *gr_alloc(size_t size) {
  uint64_t start = top ? top : (uintptr_t)&__heap_base;
  start = (start + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  top = start + size;
  size_t pages = (size_t)((top + PAGE - 1) / PAGE);
  size_t have = __builtin_wasm_memory_size(0);
  if (pages > have && __builtin_wasm_memory_grow(0, pages - have) == SIZE_MAX) {
    gr_fail(GR("ran out of memory"));
  }
  return (void *)(uintptr_t)start; // NOLINT(performance-no-int-to-ptr)
}

__attribute__((weak)) gr_verdict guard_configure(void) { return GR_PASS; }

__attribute__((export_name("configure"))) int32_t gr_export_configure(void) {
  gr_verdict verdict = guard_configure();
  kept = top;
  return (int32_t)verdict;
}

__attribute__((export_name("check"))) int32_t gr_export_check(void) {
  top = kept;
  return (int32_t)guard_check();
}

gr_verdict gr_block(gr_str reason) {
  gr_host_block(reason.ptr, reason.len);
  return GR_BLOCK;
}

gr_verdict gr_ask(gr_str reason) {
  gr_host_ask(reason.ptr, reason.len);
  return GR_PASS;
}

_Noreturn void gr_fail(gr_str reason) {
  gr_host_fail(reason.ptr, reason.len);
  __builtin_trap();
}

void gr_log(gr_str message) { gr_host_log(message.ptr, message.len); }

void gr_detail(gr_str key, gr_str json) { gr_host_detail(key.ptr, key.len, json.ptr, json.len); }

void gr_per_entry(void) { gr_detail(GR("per_entry"), GR("true")); }

bool gr_take(gr_str key, int32_t limit, int64_t window_ms) {
  if (window_ms < 1 || window_ms > UINT32_MAX) {
    gr_fail(GR("a counter's window must be from 1 ms to 49 days"));
  }
  return gr_host_take(key.ptr, key.len, limit, (uint32_t)window_ms) != 0;
}

gr_value gr_model(gr_str name, gr_str json) {
  gr_host_call(name.ptr, name.len, json.ptr, json.len);
  return (gr_value){GR("/reply")};
}
