/** @type {Check<Message[]>} */
function check(messages, ctx) {
  if (ctx.text.includes("CONFIDENTIAL")) {
    return "the text is marked confidential";
  }
}
