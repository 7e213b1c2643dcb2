import * as host from "./host";
import { address, utf8 } from "./host";
import { Value } from "./value";

/** A range of UTF-8 bytes. These are not a string's indexes, which count UTF-16 units. */
export class Match {
  constructor(
    readonly start: i32,
    readonly end: i32,
  ) {}

  /** Converts indexes of text, as indexOf gives them. It takes time in proportion to end. */
  static of(text: string, start: i32, end: i32): Match {
    const before = String.UTF8.byteLength(text.substring(0, start));
    return new Match(before, before + String.UTF8.byteLength(text.substring(start, end)));
  }
}

/** A tool call, with its result at the tool_result stage. */
export class Tool {
  readonly id: string;
  readonly name: string;
  /** An object, even if it was sent as a string that holds one. */
  readonly arguments: Value;
  readonly result: Value;

  constructor(tool: Value) {
    this.id = tool.at("/id").string();
    this.name = tool.at("/name").string();
    this.arguments = tool.at("/arguments");
    this.result = tool.at("/result");
  }
}

/** What a run has spent so far. */
export class Usage {
  readonly inputTokens: i64 = request.at("/context/usage/input_tokens").int();
  readonly outputTokens: i64 = request.at("/context/usage/output_tokens").int();
  readonly cacheReadTokens: i64 = request.at("/context/usage/cache_read_tokens").int();
  readonly cacheWriteTokens: i64 = request.at("/context/usage/cache_write_tokens").int();
  /** Input plus output. */
  readonly totalTokens: i64 = request.at("/context/usage/total_tokens").int();
  readonly cost: f64 = request.at("/context/usage/cost").float();
}

/** The run that the request belongs to. */
export class RunContext {
  readonly runId: string = request.at("/context/run_id").string();
  readonly sessionId: string = request.at("/context/session_id").string();
  readonly tenant: string = request.at("/context/tenant").string();
  readonly turn: i64 = request.at("/context/turn").int();
  readonly usage: Usage = new Usage();
  /** The caller's own data. */
  readonly deps: Value = request.at("/context/deps");
}

/** One message of the transcript. Its text parts are joined by line feeds. */
export class Message {
  constructor(
    readonly role: string,
    readonly text: string,
  ) {}
}

/** One thing said or done in the transcript, in the same shape for OpenAI's and Anthropic's formats. */
export class Entry {
  constructor(readonly value: Value) {}

  /** Returns "input", "assistant_text", "reasoning", "tool_call" or "tool_result". */
  type(): string {
    return this.value.at("/type").string();
  }

  /** Returns the role of the entry's message, in lower case. */
  role(): string {
    return this.value.at("/role").string();
  }

  /** Returns the index of the entry's message. */
  message(): i32 {
    return i32(this.value.at("/message").int());
  }

  /** Returns the entry as plain text. A tool call has none. */
  text(): string {
    return this.value.at("/text").string();
  }

  /** Returns a tool call's name and arguments, or a tool result's name and result. */
  tool(): Tool {
    return new Tool(this.value);
  }

  /** Returns the position among the entries of the call that a tool result answers, or -1. */
  call(): i32 {
    return i32(this.value.at("/call").int(-1));
  }
}

/** The request being checked. */
export class Request {
  /** Returns the value at a JSON Pointer, such as "/context/deps/plan" or "/messages/-1/content". */
  at(pointer: string): Value {
    return new Value(pointer);
  }

  /** Returns "input", "output", "tool_call", "tool_result" or "trajectory". */
  stage(): string {
    return this.at("/stage").string();
  }

  /** Returns the stage's subject as plain text. Each call copies it from the host. */
  text(): string {
    return this.at("/text").string();
  }

  /** Counts the characters of the subject, without the separators between its pieces. */
  chars(): i32 {
    return i32(this.at("/chars").int());
  }

  /** Says where a match lies, such as "message 2", for use in a reason. */
  place(match: Match): string {
    return this.at("/place").index(match.start).string();
  }

  /** Reports a range of the text. With action = "redact" the host replaces it with [label]. */
  mark(match: Match, label: string = ""): void {
    const bytes = utf8(label);
    host.span(match.start, match.end, address(bytes), bytes.byteLength);
  }

  /** Returns the output stage's subject: a string, or any JSON value. */
  output(): Value {
    return this.at("/output");
  }

  /** Returns the tool stages' subject. */
  tool(): Tool {
    return new Tool(this.at("/tool"));
  }

  context(): RunContext {
    return new RunContext();
  }

  /** Returns the whole transcript, whatever the guard's scope. The entries have its tool calls and reasoning. */
  messages(): Message[] {
    const entries = this.entries();
    const list = this.at("/messages");
    const messages = new Array<Message>(list.count());
    for (let i = 0, next = 0; i < messages.length; i++) {
      const parts: string[] = [];
      for (; next < entries.length && entries[next].message() == i; next++) {
        const type = entries[next].type();
        if (type != "tool_call" && type != "reasoning") parts.push(entries[next].text());
      }
      messages[i] = new Message(list.index(i).at("/role").string(), parts.join("\n"));
    }
    return messages;
  }

  /** Returns the transcript as a flat list. */
  entries(): Entry[] {
    return this.at("/context/entries")
      .items()
      .map<Entry>((value: Value): Entry => new Entry(value));
  }
}

export const request: Request = new Request();
