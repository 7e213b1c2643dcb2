// The SDK for writing a guardrail guard in C. It needs no C library.
//
// A guard defines guard_check, and guard_configure if it has a config. Nothing is freed by hand: what is
// allocated in guard_configure lasts, and what is allocated in guard_check lasts until that returns.
#ifndef GUARDRAIL_H
#define GUARDRAIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// UTF-8 text. Checked text can hold NUL bytes, so always go by len.
typedef struct {
  const char *ptr;
  size_t len;
} gr_str;

// Makes a gr_str of a string literal.
#define GR(literal) ((gr_str){"" literal, sizeof(literal) - 1})

// Joins any number of gr_str.
#define GR_CONCAT(...) gr_concat((gr_str[]){__VA_ARGS__}, sizeof((gr_str[]){__VA_ARGS__}) / sizeof(gr_str))

// Verdicts

typedef enum { GR_PASS, GR_BLOCK } gr_verdict;

// Judges one request.
gr_verdict guard_check(void);
// Runs once, when the policy loads. A block fails the load.
gr_verdict guard_configure(void);

// A reason reaches callers and logs, so name the kind and the place of a finding rather than quoting it.
gr_verdict gr_block(gr_str reason);
// Holds the request until a person approves it.
gr_verdict gr_ask(gr_str reason);
// Ends the call with an error, for a guard that cannot decide.
_Noreturn void gr_fail(gr_str reason);
// Adds a line to the record of this call.
void gr_log(gr_str message);
// Attaches a fact to the verdict, such as a score. The value must be JSON; see gr_quote.
void gr_detail(gr_str key, gr_str json);
// Declares that the guard judges each message or tool result alone. Call it from guard_configure.
// The host then asks about one at a time and remembers the answer.
void gr_per_entry(void);

// Values

// A place in the request or the config. It holds only a path: each function asks the host.
typedef struct {
  gr_str path;
} gr_value;

typedef enum { GR_ABSENT, GR_NULL, GR_BOOL, GR_NUMBER, GR_STRING, GR_ARRAY, GR_OBJECT } gr_kind;

// The whole request, from which gr_at reaches "/context/deps/plan" or "/messages/-1/content".
gr_value gr_request(void);
gr_value gr_config(void);
// Follows a JSON Pointer.
gr_value gr_at(gr_value v, gr_str pointer);
// Returns a member of an object.
gr_value gr_get(gr_value v, gr_str key);
// Returns an item of an array. A negative index counts from the end.
gr_value gr_index(gr_value v, int index);
gr_kind gr_kind_of(gr_value v);
// Reports whether there is a value, null included.
bool gr_exists(gr_value v);
// Returns the number of items in an array or members in an object, and otherwise zero.
int gr_count(gr_value v);
// Returns a string's content, the JSON of any other value, or "" if there is none. A NUL byte follows it.
gr_str gr_string(gr_value v);
// Returns a number, or the one that a string holds, or else the fallback. It is correctly rounded up to
// 15 digits and an exponent of 22, and beyond those may differ in its last digits.
double gr_float(gr_value v, double fallback);
// Is gr_float without the fraction, and exact for every int64_t.
int64_t gr_int(gr_value v, int64_t fallback);
bool gr_is_true(gr_value v);

// The request

// A range of bytes in the text that was searched, before any folding.
typedef struct {
  size_t start, end;
} gr_match;

// A tool call, with its result at the tool_result stage. Arguments sent as a string of JSON arrive decoded.
typedef struct {
  gr_str id, name;
  gr_value arguments, result;
} gr_tool_call;

// What a run has spent so far. total_tokens is input plus output.
typedef struct {
  int64_t input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, total_tokens;
  double cost;
} gr_usage;

// The run that the request belongs to. deps is the caller's own data.
typedef struct {
  gr_str run_id, session_id, tenant;
  int64_t turn;
  gr_usage usage;
  gr_value deps;
} gr_run_context;

// One message of the transcript. Its text parts are joined by line feeds.
typedef struct {
  gr_str role, text;
} gr_message;

// One thing said or done in the transcript, in the same shape for OpenAI's and Anthropic's formats.
typedef struct {
  // type is "input", "assistant_text", "reasoning", "tool_call" or "tool_result".
  gr_str type, role, text;
  // The index of the entry's message, and of the entry that a tool result answers or -1.
  int message, call;
  gr_tool_call tool;
} gr_entry;

// Returns "input", "output", "tool_call", "tool_result" or "trajectory".
gr_str gr_stage(void);
// Returns the stage's subject as plain text. Each call copies it from the host.
gr_str gr_text(void);
// Counts the characters of the subject, without the separators between its pieces.
int gr_chars(void);
// Says where a match lies, such as "message 2", for use in a reason.
gr_str gr_place(gr_match match);
// Reports a range of the text. With action = "redact" the host replaces it with [label].
void gr_mark(gr_match match, gr_str label);
// Returns the output stage's subject: a string, or any JSON value.
gr_value gr_output(void);
gr_tool_call gr_tool(void);
gr_run_context gr_context(void);
// Returns the whole transcript, whatever the guard's scope. The entries have its tool calls and reasoning.
const gr_message *gr_messages(int *count);
int gr_entry_count(void);
gr_entry gr_entry_at(int index);

// Patterns

// The host matches a pattern in linear time. Make it in guard_configure, where an invalid one fails the load.
typedef struct {
  int32_t handle;
} gr_pattern;

// A search under way; see gr_next. Its fields are private.
typedef struct {
  gr_pattern pattern;
  const char *text;
  int32_t len, fetched, next, count, cap;
  gr_match *page;
} gr_search;

// Compiles an RE2 expression that sees through full-width forms and invisible characters.
gr_pattern gr_regex(gr_str expression);
// Compiles an RE2 expression that is matched against the text as it is.
gr_pattern gr_exact(gr_str expression);
// Compiles words and phrases. It ignores case, width and runs of white space, and matches whole words
// except in scripts that are written without spaces.
gr_pattern gr_words(const gr_str *words, int count);
// These search the request's text without copying it into the guest; those that end in _in search a string.
bool gr_matches(gr_pattern pattern);
bool gr_matches_in(gr_pattern pattern, gr_str text);
gr_search gr_find(gr_pattern pattern);
gr_search gr_find_in(gr_pattern pattern, gr_str text);
// Stores the next match, or returns false if there is none.
bool gr_next(gr_search *search, gr_match *match);
// Reports every match in the request's text under label. If there is one, stores the first, unless first is NULL.
bool gr_mark_all(gr_pattern pattern, gr_str label, gr_match *first);
// Returns text as gr_regex sees it, so that "１３８" is "138".
gr_str gr_fold(gr_str text);

// Capabilities

// Counts one event under key and returns true, unless limit events already lie within the window. The host
// takes the event back if the request does not pass. The policy must say grant = ["counter"].
bool gr_take(gr_str key, int32_t limit, int64_t window_ms);
// Puts a JSON request to one of the policy's models. The reply is valid until the next call, and a failure
// ends the check with an error. The policy must say grant = ["model:NAME"].
gr_value gr_model(gr_str name, gr_str json);

// Memory and strings

// Returns memory aligned for any type, and not zeroed. Running out ends the call with an error.
void *gr_alloc(size_t size);
bool gr_equal(gr_str a, gr_str b);
// Returns the offset of the first part in text, or -1.
ptrdiff_t gr_offset(gr_str text, gr_str part);
bool gr_contains(gr_str text, gr_str part);
gr_str gr_concat(const gr_str *parts, size_t count);
gr_str gr_decimal(int64_t n);
// Returns text as a JSON string.
gr_str gr_quote(gr_str text);

#endif
