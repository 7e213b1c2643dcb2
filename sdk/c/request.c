#include "host.h"

#define AT(pointer) ((gr_value){GR(pointer)})

gr_str gr_stage(void) { return gr_string(AT("/stage")); }

gr_str gr_text(void) { return gr_string(AT("/text")); }

int gr_chars(void) { return (int)gr_int(AT("/chars"), 0); }

gr_str gr_place(gr_match match) { return gr_string(gr_index(AT("/place"), (int)match.start)); }

void gr_mark(gr_match match, gr_str label) { gr_host_span(match.start, match.end, label.ptr, label.len); }

gr_value gr_output(void) { return AT("/output"); }

static gr_tool_call tool(gr_value v) {
  return (gr_tool_call){
      .id = gr_string(gr_at(v, GR("/id"))),
      .name = gr_string(gr_at(v, GR("/name"))),
      .arguments = gr_at(v, GR("/arguments")),
      .result = gr_at(v, GR("/result")),
  };
}

gr_tool_call gr_tool(void) { return tool(AT("/tool")); }

gr_run_context gr_context(void) {
  gr_usage usage = {
      .input_tokens = gr_int(AT("/context/usage/input_tokens"), 0),
      .output_tokens = gr_int(AT("/context/usage/output_tokens"), 0),
      .cache_read_tokens = gr_int(AT("/context/usage/cache_read_tokens"), 0),
      .cache_write_tokens = gr_int(AT("/context/usage/cache_write_tokens"), 0),
      .total_tokens = gr_int(AT("/context/usage/total_tokens"), 0),
      .cost = gr_float(AT("/context/usage/cost"), 0),
  };
  return (gr_run_context){
      .run_id = gr_string(AT("/context/run_id")),
      .session_id = gr_string(AT("/context/session_id")),
      .tenant = gr_string(AT("/context/tenant")),
      .turn = gr_int(AT("/context/turn"), 0),
      .usage = usage,
      .deps = AT("/context/deps"),
  };
}

int gr_entry_count(void) { return gr_count(AT("/context/entries")); }

gr_entry gr_entry_at(int index) {
  gr_value v = gr_index(AT("/context/entries"), index);
  return (gr_entry){
      .type = gr_string(gr_at(v, GR("/type"))),
      .role = gr_string(gr_at(v, GR("/role"))),
      .text = gr_string(gr_at(v, GR("/text"))),
      .message = (int)gr_int(gr_at(v, GR("/message")), 0),
      .call = (int)gr_int(gr_at(v, GR("/call")), -1),
      .tool = tool(v),
  };
}

const gr_message *gr_messages(int *count) {
  *count = gr_count(AT("/messages"));
  int entries = gr_entry_count();
  gr_message *messages = gr_alloc((size_t)*count * sizeof *messages);
  // Each part of the message at hand, and a line feed after it.
  gr_str *parts = gr_alloc(2 * (size_t)entries * sizeof *parts);
  for (int i = 0, next = 0; i < *count; i++) {
    size_t n = 0;
    for (; next < entries; next++) {
      gr_value entry = gr_index(AT("/context/entries"), next);
      if (gr_int(gr_at(entry, GR("/message")), 0) != i) {
        break;
      }
      gr_str type = gr_string(gr_at(entry, GR("/type")));
      if (!gr_equal(type, GR("tool_call")) && !gr_equal(type, GR("reasoning"))) {
        parts[n++] = gr_string(gr_at(entry, GR("/text")));
        parts[n++] = GR("\n");
      }
    }
    messages[i].role = gr_string(gr_at(gr_index(AT("/messages"), i), GR("/role")));
    messages[i].text = n == 0 ? GR("") : n == 2 ? parts[0] : gr_concat(parts, n - 1);
  }
  return messages;
}
