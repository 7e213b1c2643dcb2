// The JavaScript guest: QuickJS as a guard. Its config is {"file": NAME, "source": TEXT, "config": THE SCRIPT'S OWN}.
// This file starts the engine and runs its jobs. What a script sees is in prelude.js.
#include "imports.h"

#define EXPORT(name) __attribute__((export_name(name)))

static const char prelude[] = {
#embed "prelude.js"
    , 0};

static JSRuntime *runtime;
static JSContext *js;
// hooks is the object that the prelude returns.
static JSValue hooks;

// uncaught ends the call with the exception that is pending. The hook returns only if describing that throws too.
static _Noreturn void uncaught(void) {
  static const char reason[] = "threw a value that cannot be described";
  JSValue thrown = JS_GetException(js);
  JS_Call(js, JS_GetPropertyStr(js, hooks, "uncaught"), JS_UNDEFINED, 1, &thrown);
  host_fail(reason, sizeof reason - 1);
}

static JSValue must(JSValue value) {
  if (JS_IsException(value))
    uncaught();
  return value;
}

static void call_hook(const char *name, int count, JSValueConst *values) {
  JSValue hook = JS_GetPropertyStr(js, hooks, name);
  JS_FreeValue(js, must(JS_Call(js, hook, JS_UNDEFINED, count, values)));
  JS_FreeValue(js, hook);
}

static void track_rejection(JSContext *context, JSValueConst promise, JSValueConst reason, bool handled, void *opaque) {
  call_hook("rejection", 3, (JSValueConst[]){promise, reason, JS_NewBool(js, handled)});
}

// compile(source, file, asModule) throws a syntax error, or returns what run takes.
static JSValue compile(JSContext *context, JSValueConst self, int count, JSValueConst *values) {
  size_t len;
  const char *source = JS_ToCStringLen(js, &len, values[0]);
  const char *file = JS_ToCString(js, values[1]);
  int type = JS_ToBool(js, values[2]) ? JS_EVAL_TYPE_MODULE : JS_EVAL_TYPE_GLOBAL;
  JSValue code = JS_Eval(js, source, len, file, type | JS_EVAL_FLAG_COMPILE_ONLY);
  JS_FreeCString(js, source);
  JS_FreeCString(js, file);
  return code;
}

// run(code) returns a script's last value, or a promise that a module has run.
static JSValue run(JSContext *context, JSValueConst self, int count, JSValueConst *values) {
  return JS_EvalFunction(js, JS_DupValue(js, values[0]));
}

static JSValue exports_of(JSContext *context, JSValueConst self, int count, JSValueConst *values) {
  return JS_GetModuleNamespace(js, JS_VALUE_GET_PTR(values[0]));
}

// last_stack returns where a value that is not an Error was last thrown. The engine gives that only to its own shell.
static JSValue last_stack(JSContext *context, JSValueConst self, int count, JSValueConst *values) {
  enum { ERROR_BACK_TRACE = 2 };
  JSValue stack = JS_UNDEFINED;
  js_std_cmd(ERROR_BACK_TRACE, js, &stack);
  return stack;
}

// run_to_end calls a hook, and then all that its promises have left to do.
static int run_to_end(const char *hook) {
  call_hook(hook, 0, NULL);
  JSContext *context;
  while (JS_IsJobPending(runtime)) {
    if (JS_ExecutePendingJob(runtime, &context) < 0)
      uncaught();
  }
  call_hook("finish", 0, NULL);
  return 0;
}

EXPORT("configure") int configure(void) {
  runtime = JS_NewRuntime();
  // The margin lets the engine throw, and the prelude report the line, before the stack itself runs out.
  JS_SetMaxStackSize(runtime, STACK_SIZE - (48 << 10));
  JS_SetHostPromiseRejectionTracker(runtime, track_rejection, NULL);
  js = JS_NewContext(runtime);

  JSValue host = JS_NewObject(js);
  add_imports(js, host);
  JS_SetPropertyStr(js, host, "compileCode", JS_NewCFunction(js, compile, "compileCode", 3));
  JS_SetPropertyStr(js, host, "run", JS_NewCFunction(js, run, "run", 1));
  JS_SetPropertyStr(js, host, "exportsOf", JS_NewCFunction(js, exports_of, "exportsOf", 1));
  JS_SetPropertyStr(js, host, "lastStack", JS_NewCFunction(js, last_stack, "lastStack", 0));
  JSValue start = must(JS_Eval(js, prelude, sizeof prelude - 1, "<prelude>", JS_EVAL_FLAG_STRICT));
  hooks = must(JS_Call(js, start, JS_UNDEFINED, 1, &host));

  run_to_end("configure");
  // A collection that was nearly due here would otherwise be paid for in every check.
  JS_RunGC(runtime);
  JS_SetGCThreshold(runtime, JS_GetGCThreshold(runtime) + (1 << 20));
  return 0;
}

EXPORT("check") int check(void) {
  forget_text();
  return run_to_end("check");
}
