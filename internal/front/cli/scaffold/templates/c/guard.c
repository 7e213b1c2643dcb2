#include "sdk/guardrail.h"

gr_verdict guard_check(void) {
  if (gr_contains(gr_text(), GR("CONFIDENTIAL"))) {
    return gr_block(GR("the text is marked confidential"));
  }
  return GR_PASS;
}
