import * as host from "./host";
import { address, utf8 } from "./host";
import { Match, Request } from "./request";

/**
 * A pattern that the host matches in linear time. Make it at the top level or in configure,
 * where an invalid one fails the load with its cause.
 */
export class Pattern {
  private readonly handle: i32;

  private constructor(source: string, syntax: i32) {
    const bytes = utf8(source);
    this.handle = host.compile(address(bytes), bytes.byteLength, syntax);
  }

  /** Compiles an RE2 expression that sees through full-width forms and invisible characters. */
  static regex(expression: string): Pattern {
    return new Pattern(expression, 0);
  }

  /** Compiles an RE2 expression that is matched against the text as it is. */
  static exact(expression: string): Pattern {
    return new Pattern(expression, 1);
  }

  /**
   * Compiles a list of words and phrases. It ignores case, width and runs of white space,
   * and matches whole words except in scripts that are written without spaces.
   */
  static words(words: string[]): Pattern {
    return new Pattern(words.map<string>((word: string): string => word.replaceAll("\n", " ")).join("\n"), 2);
  }

  /** Reports whether the request's text has a match. */
  test(_request: Request): bool {
    return this.page(null, 0, new Int32Array(2)) > 0;
  }

  /** Reports whether text has a match. */
  testIn(text: string): bool {
    return this.page(utf8(text), 0, new Int32Array(2)) > 0;
  }

  /** Returns the matches in the request's text, without copying that into the guest. */
  find(_request: Request): Match[] {
    return this.all(null);
  }

  /** Returns the matches in text. */
  findIn(text: string): Match[] {
    return this.all(utf8(text));
  }

  /** Reports every match in the request's text under label, and returns the first. */
  mark(_request: Request, label: string = ""): Match | null {
    const bytes = utf8(label);
    const out = new Int32Array(2 * 256);
    let first: Match | null = null;
    for (let skip = 0, count = 256; count == 256; skip += count) {
      count = this.page(null, skip, out);
      if (skip == 0 && count > 0) first = new Match(out[0], out[1]);
      for (let i = 0; i < count; i++) host.span(out[2 * i], out[2 * i + 1], address(bytes), bytes.byteLength);
    }
    return first;
  }

  private all(text: ArrayBuffer | null): Match[] {
    const matches: Match[] = [];
    for (let cap = 64, count = 0; count == matches.length; cap = min(8 * cap, 1 << 15)) {
      const out = new Int32Array(2 * cap);
      const found = this.page(text, count, out);
      for (let i = 0; i < found; i++) matches.push(new Match(out[2 * i], out[2 * i + 1]));
      count += cap;
    }
    return matches;
  }

  private page(text: ArrayBuffer | null, skip: i32, out: Int32Array): i32 {
    return host.find(this.handle, changetype<usize>(text), text ? text.byteLength : -1, skip, out.dataStart, out.length / 2);
  }
}

/** Returns text as Pattern.regex sees it, so that "１３８" is "138". */
export function fold(text: string): string {
  const bytes = utf8(text);
  let out = new ArrayBuffer(bytes.byteLength);
  const size = host.fold(address(bytes), bytes.byteLength, address(out), out.byteLength);
  if (size > out.byteLength) {
    out = new ArrayBuffer(size);
    host.fold(address(bytes), bytes.byteLength, address(out), size);
  }
  return String.UTF8.decodeUnsafe(address(out), size);
}
