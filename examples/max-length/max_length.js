// Blocks text of more than 2,000 characters.
function check(output, ctx) {
  if (ctx.chars > 2000) return "longer than 2,000 characters";
}
