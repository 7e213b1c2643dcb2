#include "host.h"

gr_value gr_request(void) { return (gr_value){GR("")}; }

gr_value gr_config(void) { return (gr_value){GR("/config")}; }

gr_value gr_at(gr_value v, gr_str pointer) { return (gr_value){GR_CONCAT(v.path, pointer)}; }

gr_value gr_get(gr_value v, gr_str key) {
  char *pointer = gr_alloc(1 + 2 * key.len);
  size_t len = 0;
  pointer[len++] = '/';
  for (size_t i = 0; i < key.len; i++) {
    if (key.ptr[i] == '~' || key.ptr[i] == '/') {
      pointer[len++] = '~';
      pointer[len++] = key.ptr[i] == '~' ? '0' : '1';
    } else {
      pointer[len++] = key.ptr[i];
    }
  }
  return gr_at(v, (gr_str){pointer, len});
}

gr_value gr_index(gr_value v, int index) {
  gr_str digits = gr_decimal(index);
  return (gr_value){GR_CONCAT(v.path, GR("/"), digits)};
}

gr_kind gr_kind_of(gr_value v) { return (gr_kind)gr_host_kind(v.path.ptr, v.path.len); }

bool gr_exists(gr_value v) { return gr_kind_of(v) != GR_ABSENT; }

int gr_count(gr_value v) {
  int32_t count = gr_host_count(v.path.ptr, v.path.len);
  return count < 0 ? 0 : count;
}

gr_str gr_string(gr_value v) {
  int32_t size = gr_host_size(v.path.ptr, v.path.len);
  if (size <= 0) {
    return GR("");
  }
  char *buf = gr_alloc((size_t)size + 1);
  gr_host_read(v.path.ptr, v.path.len, buf, (size_t)size);
  buf[size] = '\0';
  return (gr_str){buf, (size_t)size};
}

bool gr_is_true(gr_value v) { return gr_equal(gr_string(v), GR("true")); }

// A decimal is digits times ten to the power of exponent.
typedef struct {
  bool negative;
  uint64_t digits;
  int64_t exponent;
} decimal;

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool read_sign(const char **at) {
  bool negative = **at == '-';
  *at += negative || **at == '+';
  return negative;
}

// text must be followed by a NUL byte.
static bool parse(gr_str text, decimal *d) {
  const char *at = text.ptr;
  *d = (decimal){.negative = read_sign(&at)};
  bool any = false;
  for (bool fraction = false; is_digit(*at) || (*at == '.' && !fraction); at++) {
    if (*at == '.') {
      fraction = true;
    } else if (d->digits < UINT64_MAX / 10) {
      d->digits = d->digits * 10 + (uint64_t)(*at - '0');
      d->exponent -= fraction;
      any = true;
    } else {
      d->exponent += !fraction;
    }
  }
  if (*at == 'e' || *at == 'E') {
    at++;
    bool negative = read_sign(&at);
    any = any && is_digit(*at);
    int64_t exponent = 0;
    for (; is_digit(*at); at++) {
      exponent = exponent < INT32_MAX ? exponent * 10 + (*at - '0') : exponent;
    }
    d->exponent += negative ? -exponent : exponent;
  }
  return any && at == text.ptr + text.len;
}

double gr_float(gr_value v, double fallback) {
  decimal d;
  if (!parse(gr_string(v), &d)) {
    return fallback;
  }
  for (; d.digits > 0 && d.digits % 10 == 0; d.digits /= 10) {
    d.exponent++;
  }
  double n = (double)d.digits;
  // Powers of ten are exact up to the 22nd.
  for (int64_t left = d.exponent < 0 ? -d.exponent : d.exponent; left > 0 && n > 0 && !__builtin_isinf(n);) {
    double scale = 1;
    for (int i = 0; i < 22 && left > 0; i++, left--) {
      scale *= 10;
    }
    n = d.exponent < 0 ? n / scale : n * scale;
  }
  return d.negative ? -n : n;
}

int64_t gr_int(gr_value v, int64_t fallback) {
  decimal d;
  if (!parse(gr_string(v), &d)) {
    return fallback;
  }
  for (; d.exponent < 0 && d.digits > 0; d.exponent++) {
    d.digits /= 10;
  }
  for (; d.exponent > 0 && d.digits > 0 && d.digits < UINT64_MAX / 10; d.exponent--) {
    d.digits *= 10;
  }
  if (d.digits > INT64_MAX || (d.exponent > 0 && d.digits > 0)) {
    return d.negative ? INT64_MIN : INT64_MAX;
  }
  return d.negative ? -(int64_t)d.digits : (int64_t)d.digits;
}
