// What a JavaScript guard sees, for editors and tsc. Nothing here needs importing.
// Offsets are indexes of JavaScript strings, as indexOf and slice have them.

/* eslint-disable @typescript-eslint/no-explicit-any -- The request's JSON has whatever shape its sender gave it. */

/** A message as it was sent, in any format. */
interface Message {
  role?: string;
  /** A string, a list of parts, or nothing. Prefer `text`. */
  content?: any;
  /** The message's text parts, joined by line feeds. */
  readonly text: string;
  [field: string]: any;
}

type Author = "system" | "user" | "assistant" | "tool";

/** One thing said or done in the transcript, in the same shape for every format. */
interface Entry {
  type: "input" | "assistant_text" | "reasoning" | "tool_call" | "tool_result";
  author: Author;
  role: string;
  /** The index of its message, and the model's turns so far. */
  message: number;
  turn: number;
  text?: string;
  id?: string;
  name?: string;
  arguments?: any;
  result?: any;
  is_error?: true;
  /** For a tool result, the index of the entry that it answers. */
  call?: number;
}

interface Tool {
  id?: string;
  name: string;
  /** Decoded, even if they were sent as a string of JSON. */
  arguments: any;
  result?: any;
}

interface Usage {
  input_tokens: number;
  output_tokens: number;
  cache_read_tokens: number;
  cache_write_tokens: number;
  total_tokens: number;
  cost: number;
}

/** The RunContext and the rest of the request. A member costs nothing until it is read. */
interface Context {
  run_id: string;
  session_id: string;
  tenant: string;
  turn: number;
  usage: Usage;
  /** The caller's own data. */
  deps: any;
  stage: "input" | "output" | "tool_call" | "tool_result" | "trajectory";
  /** The subject as plain text, and its length in characters without separators. */
  text: string;
  chars: number;
  /** True for an output that is not the answer, such as reasoning. A guard that requires something should pass it. */
  aside: boolean;
  messages: Message[];
  entries: Entry[];
  output?: any;
  tool?: Tool;
  config: any;
}

interface Match {
  start: number;
  end: number;
  text: string;
}

/** Matched by the host in linear time. Make patterns at the top level, where an invalid one fails the load. */
interface Pattern {
  /** Each searches `ctx.text`, unless it is given another. */
  test(text?: string): boolean;
  find(text?: string): Match[];
  /** Marks every match for action = "redact", and returns the first. */
  mark(label?: string): Match | undefined;
}

interface Verdict {
  blocked?: boolean;
  needs_approval?: boolean;
  reason?: string;
  spans?: { start: number; end: number; label?: string }[];
}

/** What is falsy passes. Anything else blocks, and a string is the reason. A Verdict says for itself. */
type Answer = boolean | string | Verdict | Match | null | undefined;

/** The subject is the messages, the output or the tool, by the stage. */
type Check<Subject = any> = (subject: Subject, ctx: Context) => Answer | Promise<Answer>;

/** The entry's config table. Throwing at the top level refuses it, and fails the load. */
declare const config: any;

/** Declares that the guard judges each message or tool result alone. Call it at the top level. The host then asks about one at a time and remembers the answer. */
declare function perEntry(): void;

/** Answers to return. A reason reaches callers and logs, so do not quote the text in it. */
declare function block(reason?: string): Verdict;
declare function ask(reason?: string): Verdict;
/** Ends the check with an error, for a guard that cannot decide. Unlike an exception's message, the reason is shown whole. */
declare function abort(reason: string): never;

/** An RE2 expression that sees through full-width forms and invisible characters. */
declare function regex(expression: string): Pattern;
/** An RE2 expression that is matched against the text as it is. */
declare function exact(expression: string): Pattern;
/** Words and phrases, in any case and width. */
declare function words(all: string[]): Pattern;
/** The text as `regex` sees it. */
declare function fold(text: string): string;

/** Marks a range of `ctx.text`. A span alone does not block. */
declare function mark(start: number, end: number, label?: string): void;
/** Where an offset of `ctx.text` came from: for a reason, as in "message 2", and as data. */
declare function place(offset: number): string;
declare function origin(offset: number): {
  author: Author;
  start: number;
  end: number;
  type?: Entry["type"];
  message?: number;
  first?: boolean;
  last?: boolean;
};

/** The value at any path of the ABI, such as "/messages/-1/role" or "/keys/tool/arguments". */
declare function at(path: string): any;
/** The same undecoded: a string's content, or JSON as it was sent, in which a long integer is exact. */
declare function raw(path: string): string | undefined;

/** Counts one event, unless `limit` lie within the last `seconds`. Needs grant = ["counter"]. */
declare function take(key: string, limit: number, seconds: number): boolean;
/** Asks one of the policy's models. Needs grant = ["model:NAME"]. */
declare function model(name: string, request?: object): any;

/** Attaches a fact to the verdict, such as a score. */
declare function detail(key: string, value: unknown): void;
/** Adds a line to the record of this call, which guardrail check -v shows. */
declare function log(...values: unknown[]): void;
declare const console: Record<"log" | "info" | "warn" | "error" | "debug", typeof log>;
