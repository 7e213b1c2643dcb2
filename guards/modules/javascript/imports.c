// The ABI's imports as JavaScript functions. Only prelude.js calls them, and it has checked the types.
// Offsets cross here between the host's UTF-8 bytes and JavaScript's UTF-16 units.
#include "imports.h"

#include <stdlib.h>
#include <unistd.h>

IMPORT("size") int host_size(const char *path, size_t len);
IMPORT("read") int host_read(const char *path, size_t len, char *buf, size_t cap);
IMPORT("kind") int host_kind(const char *path, size_t len);
IMPORT("count") int host_count(const char *path, size_t len);
IMPORT("block") void host_block(const char *reason, size_t len);
IMPORT("ask") void host_ask(const char *reason, size_t len);
IMPORT("log") void host_log(const char *message, size_t len);
IMPORT("span") void host_span(int start, int end, const char *label, size_t len);
IMPORT("detail") void host_detail(const char *key, size_t key_len, const char *json, size_t len);
IMPORT("compile") int host_compile(const char *source, size_t len, int syntax);
IMPORT("find") int host_find(int handle, const char *text, int len, int skip, int *out, int cap);
IMPORT("fold") size_t host_fold(const char *text, size_t len, char *buf, size_t cap);
IMPORT_FROM("guardrail_counter_v1", "take") int host_take(const char *key, size_t len, int limit, uint32_t window);
IMPORT_FROM("guardrail_model_v1", "call")
void host_model(const char *name, size_t name_len, const char *json, size_t len);

// A cursor is one place in a text, counted both ways. Moving it costs the distance, so offsets in order cost one pass.
typedef struct {
  const char *data;
  int len, byte, unit;
} cursor;

static int units_at(const cursor *c) { return (uint8_t)c->data[c->byte] >= 0xF0 ? 2 : 1; }

static bool within_character(const cursor *c) { return c->byte < c->len && (c->data[c->byte] & 0xC0) == 0x80; }

static void step_forward(cursor *c) {
  c->unit += units_at(c);
  do
    c->byte++;
  while (within_character(c));
}

static void step_back(cursor *c) {
  do
    c->byte--;
  while (c->byte > 0 && within_character(c));
  c->unit -= units_at(c);
}

// seek moves the cursor until count, which is its byte or its unit, reaches target or the text ends.
static void seek(cursor *c, const int *count, int target) {
  while (*count > target && c->byte > 0)
    step_back(c);
  while (*count < target && c->byte < c->len)
    step_forward(c);
}

static cursor request_text;

static cursor *text(void) {
  if (request_text.data == NULL) {
    int size = host_size("/text", 5);
    char *data = malloc(size > 0 ? size : 1);
    request_text = (cursor){data, size > 0 ? host_read("/text", 5, data, size) : 0, 0, 0};
  }
  return &request_text;
}

void forget_text(void) {
  free((char *)request_text.data);
  request_text = (cursor){0};
}

// An argument is a string or a number, by the type that was passed.
typedef struct {
  const char *data;
  size_t len;
  int number;
} argument;

static JSValue read_value(JSContext *js, argument path) {
  int size = host_size(path.data, path.len);
  if (size < 0)
    return JS_UNDEFINED;
  char *data = malloc(size + 1);
  JSValue value = JS_NewStringLen(js, data, host_read(path.data, path.len, data, size));
  free(data);
  return value;
}

static JSValue fold(JSContext *js, argument from) {
  size_t size = host_fold(from.data, from.len, NULL, 0);
  char *data = malloc(size + 1);
  JSValue folded = JS_NewStringLen(js, data, host_fold(from.data, from.len, data, size));
  free(data);
  return folded;
}

// The length by which the host knows to search the request's text.
static int length_to_search(argument in) { return in.data == NULL ? -1 : (int)in.len; }

// find returns the start and the end of each match, in one flat array.
static JSValue find(JSContext *js, int handle, argument in) {
  enum { PAGE = 1024 };
  int page[2 * PAGE];
  cursor own = {in.data, (int)in.len, 0, 0};
  JSValue offsets = JS_NewArray(js);
  for (int skip = 0, found = PAGE; found == PAGE; skip += found) {
    found = host_find(handle, in.data, length_to_search(in), skip, page, PAGE);
    for (int i = 0; i < 2 * found; i++) {
      cursor *c = in.data == NULL ? text() : &own;
      seek(c, &c->byte, page[i]);
      JS_SetPropertyUint32(js, offsets, 2 * skip + i, JS_NewInt32(js, c->unit));
    }
  }
  return offsets;
}

static double random_fraction(void) {
  uint64_t bits = 0;
  getentropy(&bits, sizeof bits);
  return (double)(bits >> 11) / (double)(1ULL << 53);
}

#define IMPORTS(X)                                                                                                     \
  X(read)                                                                                                              \
  X(kind) X(count) X(block) X(ask) X(fail) X(log) X(span) X(detail) X(compile) X(test) X(find) X(fold) X(take)         \
      X(model) X(toBytes) X(toUnits) X(random)

#define AS_CONSTANT(name) IMPORT_##name,
#define AS_NAME(name) #name,
enum { IMPORTS(AS_CONSTANT) IMPORT_TOTAL };
static const char *const names[] = {IMPORTS(AS_NAME)};

static JSValue dispatch(JSContext *js, int import, const argument *a) {
  int match[2];
  switch (import) {
  case IMPORT_read:
    return read_value(js, a[0]);
  case IMPORT_kind:
    return JS_NewInt32(js, host_kind(a[0].data, a[0].len));
  case IMPORT_count:
    return JS_NewInt32(js, host_count(a[0].data, a[0].len));
  case IMPORT_block:
    host_block(a[0].data, a[0].len);
    break;
  case IMPORT_ask:
    host_ask(a[0].data, a[0].len);
    break;
  case IMPORT_fail:
    host_fail(a[0].data, a[0].len);
  case IMPORT_log:
    host_log(a[0].data, a[0].len);
    break;
  case IMPORT_span:
    host_span(a[0].number, a[1].number, a[2].data, a[2].len);
    break;
  case IMPORT_detail:
    host_detail(a[0].data, a[0].len, a[1].data, a[1].len);
    break;
  case IMPORT_compile:
    return JS_NewInt32(js, host_compile(a[0].data, a[0].len, a[1].number));
  case IMPORT_test:
    return JS_NewBool(js, host_find(a[0].number, a[1].data, length_to_search(a[1]), 0, match, 1));
  case IMPORT_find:
    return find(js, a[0].number, a[1]);
  case IMPORT_fold:
    return fold(js, a[0]);
  case IMPORT_take:
    return JS_NewBool(js, host_take(a[0].data, a[0].len, a[1].number, (uint32_t)a[2].number));
  case IMPORT_model:
    host_model(a[0].data, a[0].len, a[1].data, a[1].len);
    break;
  case IMPORT_toBytes:
    seek(text(), &request_text.unit, a[0].number);
    return JS_NewInt32(js, request_text.unit < a[0].number ? -1 : request_text.byte);
  case IMPORT_toUnits:
    seek(text(), &request_text.byte, a[0].number);
    return JS_NewInt32(js, request_text.unit);
  case IMPORT_random:
    return JS_NewFloat64(js, random_fraction());
  }
  return JS_UNDEFINED;
}

enum { MAX_ARGUMENTS = 3 };

// QuickJS pads the values to the length that the function was declared with.
static JSValue call(JSContext *js, JSValueConst self, int count, JSValueConst *values, int import) {
  argument arguments[MAX_ARGUMENTS] = {0};
  for (int i = 0; i < MAX_ARGUMENTS; i++) {
    if (JS_IsString(values[i])) {
      arguments[i].data = JS_ToCStringLen(js, &arguments[i].len, values[i]);
    } else if (JS_IsNumber(values[i])) {
      JS_ToInt32(js, &arguments[i].number, values[i]);
    }
  }
  JSValue result = dispatch(js, import, arguments);
  for (int i = 0; i < MAX_ARGUMENTS; i++) {
    if (arguments[i].data != NULL)
      JS_FreeCString(js, arguments[i].data);
  }
  return result;
}

void add_imports(JSContext *js, JSValue host) {
  for (int i = 0; i < IMPORT_TOTAL; i++) {
    JSValue function = JS_NewCFunctionMagic(js, call, names[i], MAX_ARGUMENTS, JS_CFUNC_generic_magic, i);
    JS_SetPropertyStr(js, host, names[i], function);
  }
}
