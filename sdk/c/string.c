#include "guardrail.h"

bool gr_equal(gr_str a, gr_str b) {
  if (a.len != b.len) {
    return false;
  }
  for (size_t i = 0; i < a.len; i++) {
    if (a.ptr[i] != b.ptr[i]) {
      return false;
    }
  }
  return true;
}

ptrdiff_t gr_offset(gr_str text, gr_str part) {
  for (size_t i = 0; i + part.len <= text.len; i++) {
    if (gr_equal((gr_str){text.ptr + i, part.len}, part)) {
      return (ptrdiff_t)i;
    }
  }
  return -1;
}

bool gr_contains(gr_str text, gr_str part) { return gr_offset(text, part) >= 0; }

gr_str gr_concat(const gr_str *parts, size_t count) {
  size_t len = 0;
  for (size_t i = 0; i < count; i++) {
    if (__builtin_add_overflow(len, parts[i].len, &len)) {
      gr_fail(GR("ran out of memory"));
    }
  }
  char *out = gr_alloc(len);
  for (size_t i = 0, at = 0; i < count; at += parts[i++].len) {
    __builtin_memcpy(out + at, parts[i].ptr, parts[i].len);
  }
  return (gr_str){out, len};
}

gr_str gr_decimal(int64_t n) {
  const size_t longest = 20;
  char *end = (char *)gr_alloc(longest) + longest;
  char *start = end;
  uint64_t rest = n < 0 ? -(uint64_t)n : (uint64_t)n;
  do {
    *--start = (char)('0' + rest % 10);
    rest /= 10;
  } while (rest > 0);
  if (n < 0) {
    *--start = '-';
  }
  return (gr_str){start, (size_t)(end - start)};
}

static bool needs_escape(unsigned char c) { return c < ' ' || c == '"' || c == '\\'; }

gr_str gr_quote(gr_str text) {
  size_t len = text.len + 2;
  for (size_t i = 0; i < text.len; i++) {
    len += needs_escape((unsigned char)text.ptr[i]) ? 5 : 0;
  }
  char *out = gr_alloc(len);
  char *at = out;
  *at++ = '"';
  for (size_t i = 0; i < text.len; i++) {
    unsigned char c = (unsigned char)text.ptr[i];
    if (needs_escape(c)) {
      const char escape[] = {'\\', 'u', '0', '0', (char)('0' + c / 16), "0123456789abcdef"[c % 16]};
      __builtin_memcpy(at, escape, sizeof escape);
      at += sizeof escape;
    } else {
      *at++ = (char)c;
    }
  }
  *at = '"';
  return (gr_str){out, len};
}
