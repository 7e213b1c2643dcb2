// What the two halves of the JavaScript guest share.
#include "quickjs.h"

#define IMPORT_FROM(module, name) __attribute__((import_module(module), import_name(name)))
#define IMPORT(name) IMPORT_FROM("guardrail_v1", name)

IMPORT("fail") _Noreturn void host_fail(const char *reason, size_t len);

// add_imports makes the ABI's imports methods of an object, for prelude.js to build on.
void add_imports(JSContext *js, JSValue host);

// forget_text drops what was kept of the last request, for an instance that is reused.
void forget_text(void);
