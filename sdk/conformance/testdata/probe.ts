// The probe guard of abi/CONFORMANCE.md.

import { Match, Pattern, Value, Verdict, request } from "./sdk/guardrail";
import { ask, block, config, detail, fail, fold, log, model, pass, perEntry, quote, take } from "./sdk/guardrail";

const patterns = new Map<string, Pattern>();
const hoard: ArrayBuffer[] = [];
let calls = 0;

export function configure(): Verdict {
  if (config.get("refuse").exists()) return block(config.get("refuse").string());
  if (config.get("per_entry").exists()) perEntry();
  patterns.set("regex", Pattern.regex(config.get("regex").string()));
  patterns.set("exact", Pattern.exact(config.get("regex").string()));
  patterns.set("words", Pattern.words(config.get("words").strings()));
  return pass;
}

export function check(): Verdict {
  const deps = request.at("/context/deps");
  const op = deps.get("op").string();
  const text = deps.get("text").string();
  if (op == "pass") return pass;
  if (op == "block") return block(text);
  if (op == "ask") return ask(text);
  if (op == "fail") return fail(text);
  if (op == "find") {
    find(patterns.get(deps.get("pattern").string()), deps.get("in"));
  } else if (op == "mark") {
    const first = patterns.get(deps.get("pattern").string()).mark(request, text);
    if (first) return block(request.place(first));
  } else if (op == "span") {
    const subject = request.text();
    const start = subject.indexOf(text);
    request.mark(Match.of(subject, start, start + text.length));
  } else if (op == "fold") {
    log(fold(text));
  } else if (op == "detail") {
    detail("text", quote(text));
  } else if (op == "take") {
    const window = i64(30 * 24 * 3600) * 1000;
    numbers([i64(take(text, 2, window)), i64(take(text, 2, window)), i64(take(text, 2, window))]);
  } else if (op == "model") {
    const reply = model("judge", text);
    lines([reply.get("name").string(), reply.at("/request/q").string()]);
  } else if (op == "digits") {
    digits(request.at("/text").bytes());
  } else if (op == "calls") {
    numbers([++calls]);
  } else if (op == "panic") {
    throw new Error("asked to");
  } else if (op == "spin") {
    for (;;) calls++;
  } else if (op == "recurse") {
    numbers([recurse(1)]);
  } else if (op == "hoard") {
    for (;;) hoard.push(new ArrayBuffer(16 << 20));
  } else {
    show(op, deps);
  }
  return pass;
}

function show(op: string, deps: Value): void {
  if (op == "value") {
    const v = request.at(deps.get("path").string());
    numbers([v.kind(), i64(v.exists()), v.count(), v.int(), i64(v.float() * 1000), i64(v.isTrue())]);
    log(v.string());
  } else if (op == "walk") {
    const v = deps.get("in").get(deps.get("key").string());
    log(v.index(i32(deps.get("index").int())).string());
    lines(v.strings());
  } else if (op == "subject") {
    lines([request.stage(), request.chars().toString(), request.text(), request.output().string()]);
  } else if (op == "tool") {
    const t = request.tool();
    lines([t.id, t.name, t.arguments.string(), t.result.string()]);
  } else if (op == "context") {
    const c = request.context();
    const u = c.usage;
    lines([c.runId, c.sessionId, c.tenant]);
    numbers([c.turn, u.inputTokens, u.outputTokens, u.cacheReadTokens, u.cacheWriteTokens, u.totalTokens, i64(u.cost * 1000)]);
    log(c.deps.get("op").string());
  } else if (op == "messages") {
    const messages = request.messages();
    for (let i = 0; i < messages.length; i++) lines([messages[i].role, messages[i].text]);
  } else if (op == "entries") {
    const entries = request.entries();
    for (let i = 0; i < entries.length; i++) {
      const e = entries[i];
      const t = e.tool();
      const done = `${t.id}|${t.name}|${t.arguments.string()}|${t.result.string()}`;
      log(`${e.type()}|${e.role()}|${e.message()}|${e.text()}|${done}|${e.call()}`);
    }
  } else {
    fail("unknown op");
  }
}

function find(pattern: Pattern, text: Value): void {
  const matched = text.exists() ? pattern.testIn(text.string()) : pattern.test(request);
  const all = text.exists() ? pattern.findIn(text.string()) : pattern.find(request);
  const first = all.length > 0 ? all[0] : new Match(0, 0);
  const last = all.length > 0 ? all[all.length - 1] : first;
  numbers([i64(matched), all.length, first.start, first.end, last.start, last.end]);
}

// The compiler does not vectorise loops, so this one is written with SIMD.
function digits(text: Uint8Array): void {
  let count = 0;
  let i = 0;
  for (; i + 16 <= text.length; i += 16) {
    const offsets = i8x16.sub(v128.load(text.dataStart + i), i8x16.splat(0x30));
    count += popcnt(i8x16.bitmask(i8x16.lt_u(offsets, i8x16.splat(10))));
  }
  for (; i < text.length; i++) count += i32(text[i] >= 0x30 && text[i] <= 0x39);
  numbers([text.length, count]);
}

function recurse(depth: i32): i32 {
  return depth == 0 ? 0 : recurse(depth + 1) + 1;
}

function lines(all: string[]): void {
  for (let i = 0; i < all.length; i++) log(all[i]);
}

function numbers(all: i64[]): void {
  log(all.join(" "));
}
