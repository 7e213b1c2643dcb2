// What a script sees, built on the imports of imports.c. sdk/js/guardrail.d.ts describes it.
// This file is one expression: a function from those imports to the hooks that main.c calls.
(host) => {
  const { parse, stringify } = JSON;
  const [ABSENT, STRING, ARRAY] = [0, 4, 5];
  const file = host.read("/config/file");

  // What belongs to the call under way.
  let call;

  function string(value, what) {
    if (typeof value !== "string") throw new TypeError(`${what} must be a string`);
    return value;
  }

  // Reading the request

  // The script's own config lies within the interpreter's.
  const hostPath = (path) => string(path, "a path").replace(/^(\/keys)?\/config(?=\/|$)/, "$&/config");

  function decode(path) {
    const kind = host.kind(path);
    if (kind === ABSENT) return undefined;
    return kind === STRING ? host.read(path) : parse(host.read(path));
  }

  const unread = Symbol("unread");

  // lazy gives an array or an object whose unread members are loaded when they are first used.
  function lazy(target, load) {
    function get(_, key) {
      if (target[key] === unread) target[key] = load(key);
      return target[key];
    }
    function getOwnPropertyDescriptor(_, key) {
      get(_, key);
      return Reflect.getOwnPropertyDescriptor(target, key);
    }
    return new Proxy(target, { get, getOwnPropertyDescriptor });
  }

  function list(path, load) {
    const length = host.kind(path) === ARRAY ? host.count(path) : 0;
    return lazy(Array(length).fill(unread), (i) => load(`${path}/${i}`, Number(i)));
  }

  // The entries that make up each message's text.
  function indexParts() {
    const parts = [];
    for (let i = 0, count = host.count("/context/entries"); i < count; i++) {
      const entry = `/context/entries/${i}`;
      const type = host.read(`${entry}/type`);
      if (type !== "tool_call" && type !== "reasoning") (parts[host.read(`${entry}/message`)] ??= []).push(entry);
    }
    return parts;
  }

  function message(path, index) {
    function get() {
      call.parts ??= indexParts();
      return (call.parts[index] ?? []).map((entry) => host.read(`${entry}/text`)).join("\n");
    }
    return Object.defineProperty({ ...decode(path) }, "text", { get, enumerable: false });
  }

  function tool() {
    if (host.kind("/tool") === ABSENT) return undefined;
    return lazy({ id: unread, name: unread, arguments: unread, result: unread }, (key) => decode(`/tool/${key}`));
  }

  const members = {
    run_id: () => decode("/context/run_id") ?? "",
    session_id: () => decode("/context/session_id") ?? "",
    tenant: () => decode("/context/tenant") ?? "",
    turn: () => decode("/context/turn") ?? 0,
    usage: () => decode("/context/usage"),
    deps: () => decode("/context/deps") ?? {},
    stage: () => host.read("/stage"),
    text: () => host.read("/text"),
    chars: () => decode("/chars"),
    aside: () => decode("/aside") ?? false,
    messages: () => list("/messages", message),
    entries: () => list("/context/entries", decode),
    output: () => decode("/output"),
    tool,
    config: () => config,
  };
  const config = decode("/config/config");
  const unreadMembers = Object.fromEntries(Object.keys(members).map((key) => [key, unread]));
  const subjects = { input: "messages", trajectory: "messages", output: "output", tool_call: "tool", tool_result: "tool" };

  // Searching and marking

  function toBytes(offset) {
    const bytes = offset === (offset | 0) && offset >= 0 ? host.toBytes(offset) : -1;
    if (bytes < 0) throw new RangeError("an offset must be an index of the text");
    return bytes;
  }

  function mark(start, end, label = "") {
    if (end < start) throw new RangeError("a span must not end before its start");
    host.span(toBytes(start), toBytes(end), string(label, "a label"));
  }

  function origin(offset) {
    const found = decode(`/origin/${toBytes(offset)}`);
    return { ...found, start: host.toUnits(found.start), end: host.toUnits(found.end) };
  }

  class Match {
    constructor(start, end, searched) {
      this.start = start;
      this.end = end;
      this.text = searched.slice(start, end);
    }
  }

  // A value that is missing must not quietly turn into the request's text.
  const own = (given) => (given.length > 0 ? string(given[0], "the text to search") : undefined);

  class Pattern {
    #handle;
    constructor(source, syntax) {
      this.#handle = host.compile(string(source, "a pattern"), syntax);
    }
    test(...given) {
      return host.test(this.#handle, own(given));
    }
    find(...given) {
      const text = own(given);
      const offsets = host.find(this.#handle, text);
      const matches = [];
      for (let i = 0; i < offsets.length; i += 2) matches.push(new Match(offsets[i], offsets[i + 1], text ?? call.ctx.text));
      return matches;
    }
    mark(label) {
      const matches = this.find();
      for (const match of matches) mark(match.start, match.end, label);
      return matches[0];
    }
  }

  // Answering

  function answer(key, reason) {
    call.answered = true;
    return { [key]: true, reason: string(reason, "a reason") };
  }

  const optional = (value, type) => value === undefined || value === null || typeof value === type;

  function recordObject({ blocked, needs_approval, reason, spans }) {
    const wellTyped = optional(blocked, "boolean") && optional(needs_approval, "boolean") && optional(reason, "string");
    // An object with none of these, such as {block: true}, must not read as a pass.
    if (!wellTyped || (blocked ?? needs_approval ?? spans ?? null) === null) {
      host.fail(`${file}: check returned an object that is no verdict; give it "blocked": true or false`);
    }
    for (const span of spans ?? []) mark(span.start, span.end, span.label ?? "");
    if (blocked) host.block(reason ?? "");
    else if (needs_approval) host.ask(reason ?? "");
    else if (blocked !== false && spans?.length > 0) host.block(reason ?? "");
  }

  const isBuiltIn = (value) => Object.prototype.toString.call(value) !== "[object Object]";

  function record(result) {
    if (result === undefined && call.answered) host.fail(`${file}: check called ask or block, but did not return the answer`);
    if (!result) return;
    if (typeof result === "string") host.block(result);
    else if (isBuiltIn(result) || result instanceof Match) host.block("");
    else recordObject(result);
  }

  function show(value) {
    if (typeof value !== "object" || value instanceof Error) return String(value);
    return stringify(value, (_, item) => (typeof item === "bigint" ? String(item) : item));
  }

  const log = (...values) => host.log(values.map(show).join(" "));

  function take(key, limit, seconds) {
    if (!Number.isInteger(limit) || limit < 0) throw new RangeError("a limit must be a whole number");
    if (!(seconds >= 0.001 && seconds <= 49 * 86400)) throw new RangeError("a window must be from 1 ms to 49 days");
    return host.take(string(key, "a key"), Math.min(limit, 2 ** 31 - 1), Math.round(seconds * 1000));
  }

  function model(name, request = {}) {
    host.model(string(name, "a model"), stringify(request));
    return decode("/reply");
  }

  Object.assign(globalThis, {
    config,
    at: (path) => decode(hostPath(path)),
    raw: (path) => host.read(hostPath(path)),
    regex: (source) => new Pattern(source, 0),
    exact: (source) => new Pattern(source, 1),
    words: (all) => new Pattern(all.map((word) => `${string(word, "a word").replaceAll("\n", " ")}\n`).join(""), 2),
    fold: (text) => host.fold(string(text, "the text to fold")),
    mark,
    place: (offset) => host.read(`/place/${toBytes(offset)}`),
    origin,
    ask: (reason = "") => answer("needs_approval", reason),
    block: (reason = "") => answer("blocked", reason),
    abort: (reason = "") => host.fail(string(reason, "a reason")),
    detail: (key, value) => host.detail(string(key, "a key"), stringify(value) ?? "null"),
    perEntry: () => host.detail("per_entry", "true"),
    log,
    console: { log, info: log, warn: log, error: log, debug: log },
    take,
    model,
  });
  // The engine's own generator would be restored with the rest, and repeat itself in every call.
  Math.random = host.random;

  // Running the script

  function placeOf(thrown) {
    const stack = String(thrown?.stack ?? host.lastStack());
    const start = stack.indexOf(`${file}:`);
    const line = start < 0 ? NaN : parseInt(stack.slice(start + file.length + 1));
    return line <= lines ? `${file}:${line}` : file;
  }

  // uncaught ends the call. In a check the message may quote checked text, so the host decides how much of it to show.
  function uncaught(thrown) {
    const place = placeOf(thrown);
    const said = thrown instanceof Error ? `${thrown.name}: ${thrown.message}` : show(thrown);
    if (!call.ctx) host.fail(`${place}: ${said}`);
    host.detail("exception", stringify(String(said).slice(0, 300).toWellFormed()));
    host.fail(place);
  }

  let check, lines;

  // A file is a classic script if it can be, and otherwise a module.
  async function load(source) {
    let code;
    try {
      code = host.compileCode(source, file, false);
    } catch (error) {
      if (!/\b(export|import|await)\b/.test(source)) throw error;
      code = host.compileCode(source, file, true);
      await host.run(code);
      const exported = host.exportsOf(code);
      return exported.check ?? exported.default;
    }
    host.run(code);
    return host.run(host.compileCode("typeof check === 'function' && check", "<prelude>", false));
  }

  function keep(found) {
    if (typeof found !== "function") host.fail(`${file}:1: defines no check; write function check(subject, ctx) { ... }`);
    check = found;
  }

  // begin starts a call, and gives what start returns to end, after waiting for it if it is a promise.
  function begin(ctx, start, end) {
    call = { ctx, ended: false, rejected: null };
    function settle(result) {
      end(result);
      call.ended = true;
    }
    // Catching here would make the engine forget where a string was thrown, so main.c does that.
    const result = start();
    if (typeof result?.then === "function") Promise.resolve(result).then(settle).catch(uncaught);
    else settle(result);
  }

  return {
    configure() {
      const source = host.read("/config/source");
      lines = source.split(/\r\n?|[\n\u2028\u2029]/).length;
      begin(null, () => load(source), keep);
    },
    check() {
      const ctx = lazy({ ...unreadMembers }, (key) => members[key]());
      begin(ctx, () => check(ctx[subjects[ctx.stage]], ctx), record);
    },
    rejection(promise, thrown, handled) {
      call.rejected ??= new Map();
      if (handled) call.rejected.delete(promise);
      else call.rejected.set(promise, thrown);
    },
    uncaught,
    finish() {
      // A test that failed in a promise which nothing awaited has not been made, so the check cannot pass.
      call.rejected?.forEach((thrown) => uncaught(thrown));
      if (!call.ended) host.fail(`${file}: waits for a promise that nothing will settle`);
    },
  };
};
