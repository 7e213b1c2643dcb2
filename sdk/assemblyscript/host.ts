// The imports of abi/SPEC.md. The compiler keeps only those that a guard uses.

@external("guardrail_v1", "size")
export declare function size(path: usize, len: i32): i32;
@external("guardrail_v1", "read")
export declare function read(path: usize, len: i32, buf: usize, cap: i32): i32;
@external("guardrail_v1", "kind")
export declare function kind(path: usize, len: i32): i32;
@external("guardrail_v1", "count")
export declare function count(path: usize, len: i32): i32;
@external("guardrail_v1", "block")
export declare function block(reason: usize, len: i32): void;
@external("guardrail_v1", "ask")
export declare function ask(reason: usize, len: i32): void;
@external("guardrail_v1", "fail")
export declare function fail(reason: usize, len: i32): void;
@external("guardrail_v1", "span")
export declare function span(start: i32, end: i32, label: usize, len: i32): void;
@external("guardrail_v1", "detail")
export declare function detail(key: usize, keyLen: i32, json: usize, len: i32): void;
@external("guardrail_v1", "log")
export declare function log(message: usize, len: i32): void;
@external("guardrail_v1", "compile")
export declare function compile(source: usize, len: i32, syntax: i32): i32;
@external("guardrail_v1", "find")
export declare function find(handle: i32, text: usize, len: i32, skip: i32, out: usize, cap: i32): i32;
@external("guardrail_v1", "fold")
export declare function fold(text: usize, len: i32, buf: usize, cap: i32): i32;
@external("guardrail_counter_v1", "take")
export declare function take(key: usize, len: i32, limit: i32, windowMs: u32): i32;
@external("guardrail_model_v1", "call")
export declare function call(name: usize, nameLen: i32, request: usize, len: i32): void;

/** Keep the result in a variable while the host uses its address, or the collector may free it. */
export function utf8(text: string): ArrayBuffer {
  return String.UTF8.encode(text, false, String.UTF8.ErrorMode.REPLACE);
}

export function address(bytes: ArrayBuffer): usize {
  return changetype<usize>(bytes);
}
