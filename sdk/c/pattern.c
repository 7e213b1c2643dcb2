#include "host.h"

enum { REGEX, EXACT, WORDS };
enum { FIRST_PAGE = 8, LARGEST_PAGE = 1 << 15, REQUEST_TEXT = -1 };

gr_pattern gr_regex(gr_str expression) { return (gr_pattern){gr_host_compile(expression.ptr, expression.len, REGEX)}; }

gr_pattern gr_exact(gr_str expression) { return (gr_pattern){gr_host_compile(expression.ptr, expression.len, EXACT)}; }

gr_pattern gr_words(const gr_str *words, int count) {
  size_t len = 0;
  for (int i = 0; i < count; i++) {
    len += words[i].len + 1;
  }
  char *list = gr_alloc(len);
  char *at = list;
  for (int i = 0; i < count; i++) {
    for (size_t j = 0; j < words[i].len; j++) {
      *at++ = (char)(words[i].ptr[j] == '\n' ? ' ' : words[i].ptr[j]);
    }
    *at++ = '\n';
  }
  return (gr_pattern){gr_host_compile(list, len, WORDS)};
}

bool gr_matches(gr_pattern pattern) {
  gr_match match;
  return gr_host_find(pattern.handle, NULL, REQUEST_TEXT, 0, &match, 1) > 0;
}

bool gr_matches_in(gr_pattern pattern, gr_str text) {
  gr_match match;
  return gr_host_find(pattern.handle, text.ptr, (int32_t)text.len, 0, &match, 1) > 0;
}

gr_search gr_find(gr_pattern pattern) { return (gr_search){.pattern = pattern, .len = REQUEST_TEXT}; }

gr_search gr_find_in(gr_pattern pattern, gr_str text) {
  return (gr_search){.pattern = pattern, .text = text.ptr, .len = (int32_t)text.len};
}

bool gr_next(gr_search *search, gr_match *match) {
  // Only a full page can have another after it.
  if (search->next == search->cap) {
    if (search->cap < LARGEST_PAGE) {
      search->cap = search->cap ? 8 * search->cap : FIRST_PAGE;
      search->page = gr_alloc((size_t)search->cap * sizeof(gr_match));
    }
    search->count =
        gr_host_find(search->pattern.handle, search->text, search->len, search->fetched, search->page, search->cap);
    search->fetched += search->count;
    search->next = 0;
  }
  if (search->next == search->count) {
    return false;
  }
  *match = search->page[search->next++];
  return true;
}

bool gr_mark_all(gr_pattern pattern, gr_str label, gr_match *first) {
  bool found = false;
  gr_match match;
  for (gr_search search = gr_find(pattern); gr_next(&search, &match); found = true) {
    gr_mark(match, label);
    if (!found && first) {
      *first = match;
    }
  }
  return found;
}

gr_str gr_fold(gr_str text) {
  for (size_t cap = text.len;;) {
    char *buf = gr_alloc(cap);
    size_t size = gr_host_fold(text.ptr, text.len, buf, cap);
    if (size <= cap) {
      return (gr_str){buf, size};
    }
    cap = size;
  }
}
