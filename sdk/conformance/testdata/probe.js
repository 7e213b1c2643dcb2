// The probe of abi/CONFORMANCE.md. A script's offsets are its language's own, so the probe reports them in bytes itself.
if ("refuse" in config) throw new Error(config.refuse);
if ("per_entry" in config) perEntry();

const patterns = { regex: regex(config.regex), exact: exact(config.regex), words: words(config.words) };
let calls = 0;

const lines = (...all) => all.forEach((line) => log(line ?? ""));
const numbers = (...all) => log(...all.map((n) => (typeof n === "bigint" ? n : Number(n))));
const show = (value) => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));
const bytes = (text) => unescape(encodeURIComponent(text)).length;
const recurse = (depth) => recurse(depth + 1) + 1;

function kindOf(value) {
  if (value === null) return 1;
  return Array.isArray(value) ? 5 : { undefined: 0, boolean: 2, number: 3, string: 4, object: 6 }[typeof value];
}

const ops = {
  pass() {},
  block: ({ text }) => block(text),
  ask: async ({ text }) => ask(await text),
  fail: ({ text }) => abort(text),
  value({ path }) {
    const [value, text] = [at(path), raw(path) ?? ""];
    const kind = kindOf(value);
    const number = Number(text) || 0;
    const integer = /^\d+$/.test(text) ? BigInt(text) : Math.trunc(number);
    numbers(kind, kind > 0, kind >= 5 ? Object.keys(value).length : 0, integer, BigInt(Math.trunc(number * 1000)), value === true);
    lines(text);
  },
  walk(deps) {
    const items = Array.isArray(deps.in[deps.key]) ? deps.in[deps.key] : [];
    lines(...[items.at(deps.index), ...items].map(show));
  },
  subject: (_, ctx) => lines(ctx.stage, ctx.chars, ctx.text, show(ctx.output)),
  tool: (_, { tool }) => lines(tool.id, tool.name, show(tool.arguments), show(tool.result)),
  context(_, { run_id, session_id, tenant, turn, usage: u, deps }) {
    lines(run_id, session_id, tenant);
    numbers(turn, u.input_tokens, u.output_tokens, u.cache_read_tokens, u.cache_write_tokens, u.total_tokens, u.cost * 1000);
    lines(deps.op);
  },
  messages: (_, ctx) => ctx.messages.forEach((m) => lines(m.role, m.text)),
  entries(_, ctx) {
    for (const e of ctx.entries) {
      log([e.type, e.role, e.message, e.text, e.id, e.name, e.arguments, e.result, e.call ?? -1].map(show).join("|"));
    }
  },
  find(deps, ctx) {
    const [pattern, own] = [patterns[deps.pattern], "in" in deps ? [deps.in] : []];
    const found = pattern.find(...own);
    const ends = [found[0], found.at(-1)].flatMap((m) => (m ? [m.start, m.end] : [0, 0]));
    numbers(pattern.test(...own), found.length, ...ends.map((offset) => bytes((deps.in ?? ctx.text).slice(0, offset))));
  },
  mark({ pattern, text }) {
    const first = patterns[pattern].mark(text);
    return first && place(first.start);
  },
  span: ({ text }, ctx) => mark(ctx.text.indexOf(text), ctx.text.indexOf(text) + text.length),
  fold: ({ text }) => log(fold(text)),
  detail: ({ text }) => detail("text", text),
  take: ({ text }) => numbers(...[1, 2, 3].map(() => take(text, 2, 30 * 86400))),
  model({ text }) {
    const reply = model("judge", JSON.parse(text));
    lines(reply.name, reply.request.q);
  },
  digits(_, { text }) {
    numbers(bytes(text), text.length - [..."0123456789"].reduce((rest, digit) => rest.replaceAll(digit, ""), text).length);
  },
  calls: () => numbers(++calls),
  panic() {
    throw new Error("asked to");
  },
  spin() {
    for (;;) calls++;
  },
  recurse: () => recurse(1),
  hoard() {
    for (const hoard = []; ; ) hoard.push(new ArrayBuffer(16 << 20));
  },
};

export const check = (_, ctx) => ops[ctx.deps.op](ctx.deps, ctx);
