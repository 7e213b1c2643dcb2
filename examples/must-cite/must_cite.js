// Blocks an answer that names no source. Reasoning, and words beside a tool call, need none.
function check(output, ctx) {
  if (!ctx.aside && !ctx.text.toLowerCase().includes("source:")) return "missing source citation";
}
