// The probe guard of abi/CONFORMANCE.md.
#include "sdk/guardrail.h"

#define NUMBERS(...) numbers((int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t))
#define OP(name) gr_equal(op, GR(name))

static gr_pattern regex, exact, words;
static volatile int calls;

static void numbers(const int64_t *all, size_t count) {
  gr_str line = gr_decimal(all[0]);
  for (size_t i = 1; i < count; i++) {
    line = GR_CONCAT(line, GR(" "), gr_decimal(all[i]));
  }
  gr_log(line);
}

static void log_value(gr_value v) { gr_log(gr_string(v)); }

gr_verdict guard_configure(void) {
  gr_value refuse = gr_get(gr_config(), GR("refuse"));
  if (gr_exists(refuse)) {
    return gr_block(gr_string(refuse));
  }
  if (gr_exists(gr_get(gr_config(), GR("per_entry")))) {
    gr_per_entry();
  }
  gr_str source = gr_string(gr_get(gr_config(), GR("regex")));
  regex = gr_regex(source);
  exact = gr_exact(source);
  gr_value list = gr_get(gr_config(), GR("words"));
  int count = gr_count(list);
  gr_str *all = gr_alloc((size_t)count * sizeof *all);
  for (int i = 0; i < count; i++) {
    all[i] = gr_string(gr_index(list, i));
  }
  words = gr_words(all, count);
  return GR_PASS;
}

static void find(gr_pattern pattern, gr_value in) {
  bool matched = gr_exists(in) ? gr_matches_in(pattern, gr_string(in)) : gr_matches(pattern);
  gr_search search = gr_exists(in) ? gr_find_in(pattern, gr_string(in)) : gr_find(pattern);
  gr_match first = {0};
  gr_match last = {0};
  int count = 0;
  while (gr_next(&search, &last)) {
    if (++count == 1) {
      first = last;
    }
  }
  NUMBERS(matched, count, first.start, first.end, last.start, last.end);
}

static void digits(gr_str text) {
  int count = 0;
  for (size_t i = 0; i < text.len; i++) {
    count += text.ptr[i] >= '0' && text.ptr[i] <= '9';
  }
  NUMBERS(text.len, count);
}

static void recurse(int depth) { // NOLINT(misc-no-recursion)
  if (depth != 0) {
    recurse(depth + 1);
    calls = depth;
  }
}

static void show_context(void) {
  gr_run_context c = gr_context();
  gr_usage u = c.usage;
  gr_log(c.run_id);
  gr_log(c.session_id);
  gr_log(c.tenant);
  NUMBERS(c.turn, u.input_tokens, u.output_tokens, u.cache_read_tokens, u.cache_write_tokens, u.total_tokens,
          (int64_t)(u.cost * 1000));
  log_value(gr_get(c.deps, GR("op")));
}

static void show(gr_str op, gr_value deps) {
  if (OP("value")) {
    gr_value v = gr_at(gr_request(), gr_string(gr_get(deps, GR("path"))));
    NUMBERS(gr_kind_of(v), gr_exists(v), gr_count(v), gr_int(v, 0), (int64_t)(gr_float(v, 0) * 1000), gr_is_true(v));
    log_value(v);
  } else if (OP("walk")) {
    gr_value v = gr_get(gr_get(deps, GR("in")), gr_string(gr_get(deps, GR("key"))));
    log_value(gr_index(v, (int)gr_int(gr_get(deps, GR("index")), 0)));
    for (int i = 0; gr_kind_of(v) == GR_ARRAY && i < gr_count(v); i++) {
      log_value(gr_index(v, i));
    }
  } else if (OP("subject")) {
    gr_log(gr_stage());
    NUMBERS(gr_chars());
    gr_log(gr_text());
    log_value(gr_output());
  } else if (OP("tool")) {
    gr_tool_call t = gr_tool();
    gr_log(t.id);
    gr_log(t.name);
    log_value(t.arguments);
    log_value(t.result);
  } else if (OP("context")) {
    show_context();
  } else if (OP("messages")) {
    int count = 0;
    const gr_message *messages = gr_messages(&count);
    for (int i = 0; i < count; i++) {
      gr_log(messages[i].role);
      gr_log(messages[i].text);
    }
  } else if (OP("entries")) {
    for (int i = 0; i < gr_entry_count(); i++) {
      gr_entry e = gr_entry_at(i);
      gr_str bar = GR("|");
      gr_log(GR_CONCAT(e.type, bar, e.role, bar, gr_decimal(e.message), bar, e.text, bar, e.tool.id, bar, e.tool.name,
                       bar, gr_string(e.tool.arguments), bar, gr_string(e.tool.result), bar, gr_decimal(e.call)));
    }
  } else {
    gr_fail(GR("unknown op"));
  }
}

gr_verdict guard_check(void) {
  gr_value deps = gr_at(gr_request(), GR("/context/deps"));
  gr_str op = gr_string(gr_get(deps, GR("op")));
  gr_str text = gr_string(gr_get(deps, GR("text")));
  gr_str name = gr_string(gr_get(deps, GR("pattern")));
  gr_pattern pattern = gr_equal(name, GR("regex")) ? regex : gr_equal(name, GR("exact")) ? exact : words;
  if (OP("pass")) {
    return GR_PASS;
  }
  if (OP("block")) {
    return gr_block(text);
  }
  if (OP("ask")) {
    return gr_ask(text);
  }
  if (OP("mark")) {
    gr_match first;
    return gr_mark_all(pattern, text, &first) ? gr_block(gr_place(first)) : GR_PASS;
  }
  if (OP("fail")) {
    gr_fail(text);
  } else if (OP("find")) {
    find(pattern, gr_get(deps, GR("in")));
  } else if (OP("span")) {
    size_t start = (size_t)gr_offset(gr_text(), text);
    gr_mark((gr_match){start, start + text.len}, GR(""));
  } else if (OP("fold")) {
    gr_log(gr_fold(text));
  } else if (OP("detail")) {
    gr_detail(GR("text"), gr_quote(text));
  } else if (OP("take")) {
    int64_t taken[3];
    for (int i = 0; i < 3; i++) {
      taken[i] = gr_take(text, 2, 30LL * 24 * 3600 * 1000);
    }
    numbers(taken, 3);
  } else if (OP("model")) {
    gr_value reply = gr_model(GR("judge"), text);
    log_value(gr_get(reply, GR("name")));
    log_value(gr_at(reply, GR("/request/q")));
  } else if (OP("digits")) {
    digits(gr_text());
  } else if (OP("calls")) {
    calls++;
    NUMBERS(calls);
  } else if (OP("panic")) {
    __builtin_trap();
  } else if (OP("spin")) {
    for (;;) {
      calls = 1;
    }
  } else if (OP("recurse")) {
    recurse(1);
  } else if (OP("hoard")) {
    for (;;) {
      gr_alloc(16 << 20);
    }
  } else {
    show(op, deps);
  }
  return GR_PASS;
}
