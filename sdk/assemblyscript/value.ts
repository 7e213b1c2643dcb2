import * as host from "./host";
import { address, utf8 } from "./host";

/** The JSON type of a value. */
export enum Kind {
  Absent,
  Null,
  Bool,
  Number,
  String,
  Array,
  Object,
}

/**
 * A place in the request or the config. It holds only a path: each method asks the host,
 * which is much cheaper than decoding JSON in the guest.
 */
export class Value {
  constructor(private readonly path: string) {}

  /** Returns a member of an object. */
  get(key: string): Value {
    return this.at("/" + key.replaceAll("~", "~0").replaceAll("/", "~1"));
  }

  /** Returns an item of an array. A negative index counts from the end. */
  index(index: i32): Value {
    return this.at("/" + index.toString());
  }

  /** Follows a JSON Pointer, such as "/customer/id". */
  at(pointer: string): Value {
    return new Value(this.path + pointer);
  }

  kind(): Kind {
    const path = utf8(this.path);
    return host.kind(address(path), path.byteLength);
  }

  /** Reports whether there is a value, null included. */
  exists(): bool {
    return this.kind() != Kind.Absent;
  }

  /** Returns the number of items in an array or members in an object, and otherwise zero. */
  count(): i32 {
    const path = utf8(this.path);
    return max(0, host.count(address(path), path.byteLength));
  }

  /** Returns the items of an array. Any other value has none. */
  items(): Value[] {
    const items = new Array<Value>(this.kind() == Kind.Array ? this.count() : 0);
    for (let i = 0; i < items.length; i++) items[i] = this.index(i);
    return items;
  }

  /** Returns the items of an array, each as a string. */
  strings(): string[] {
    return this.items().map<string>((item: Value): string => item.string());
  }

  /** Is string() as UTF-8, in which offsets are those of the host. */
  bytes(): Uint8Array {
    const path = utf8(this.path);
    const bytes = new Uint8Array(max(0, host.size(address(path), path.byteLength)));
    host.read(address(path), path.byteLength, bytes.dataStart, bytes.length);
    return bytes;
  }

  /** Returns a string's content, the JSON of any other value, or "" if there is none. */
  string(): string {
    return String.UTF8.decode(this.bytes().buffer);
  }

  /** Returns a number, or the one that a string holds, or else the fallback. */
  float(fallback: f64 = 0): f64 {
    const text = this.string();
    return isDecimal(text) ? parseFloat(text) : fallback;
  }

  /** Is float() without the fraction, and exact up to 18 digits. */
  int(fallback: i64 = 0): i64 {
    const text = this.string();
    if (!isDecimal(text)) return fallback;
    const whole = text.length <= 18 && skipDigits(text, skipSign(text, 0)) == text.length;
    return whole ? I64.parseInt(text, 10) : i64(parseFloat(text));
  }

  isTrue(): bool {
    return this.string() == "true";
  }
}

// parseFloat would take the start of "250 kg" for a number.
function isDecimal(text: string): bool {
  const start = skipSign(text, 0);
  let end = skipDigits(text, start);
  let digits = end - start;
  if (text.charAt(end) == ".") {
    end = skipDigits(text, end + 1);
    digits = end - start - 1;
  }
  if (text.charAt(end) == "e" || text.charAt(end) == "E") {
    const exponent = skipSign(text, end + 1);
    end = skipDigits(text, exponent);
    if (end == exponent) return false;
  }
  return digits > 0 && end == text.length;
}

function skipSign(text: string, at: i32): i32 {
  return text.charAt(at) == "-" || text.charAt(at) == "+" ? at + 1 : at;
}

function skipDigits(text: string, at: i32): i32 {
  while (u32(text.charCodeAt(at) - 0x30) < 10) at++;
  return at;
}

/** Returns text as a JSON string. */
export function quote(text: string): string {
  const pieces = ['"'];
  let start = 0;
  for (let i = 0; i < text.length; i++) {
    const c = text.charCodeAt(i);
    if (c < 0x20 || c == 0x22 || c == 0x5c) {
      pieces.push(text.substring(start, i) + "\\u" + c.toString(16).padStart(4, "0"));
      start = i + 1;
    }
  }
  return pieces.join("") + text.substring(start) + '"';
}
