//! The imports of abi/SPEC.md, and the guard's memory. The compiler keeps only the imports that a guard uses.

const std = @import("std");

pub extern "guardrail_v1" fn size(path: [*]const u8, len: usize) i32;
pub extern "guardrail_v1" fn read(path: [*]const u8, len: usize, buf: [*]u8, cap: usize) i32;
pub extern "guardrail_v1" fn kind(path: [*]const u8, len: usize) i32;
pub extern "guardrail_v1" fn count(path: [*]const u8, len: usize) i32;
pub extern "guardrail_v1" fn block(reason: [*]const u8, len: usize) void;
pub extern "guardrail_v1" fn ask(reason: [*]const u8, len: usize) void;
pub extern "guardrail_v1" fn fail(reason: [*]const u8, len: usize) noreturn;
pub extern "guardrail_v1" fn span(start: usize, end: usize, label: [*]const u8, len: usize) void;
pub extern "guardrail_v1" fn detail(key: [*]const u8, key_len: usize, json: [*]const u8, len: usize) void;
pub extern "guardrail_v1" fn log(message: [*]const u8, len: usize) void;
pub extern "guardrail_v1" fn compile(source: [*]const u8, len: usize, syntax: i32) i32;
pub extern "guardrail_v1" fn find(handle: i32, text: ?[*]const u8, len: isize, skip: usize, out: [*]Match, cap: usize) usize;
pub extern "guardrail_v1" fn fold(text: [*]const u8, len: usize, buf: [*]u8, cap: usize) usize;
pub extern "guardrail_counter_v1" fn take(key: [*]const u8, len: usize, limit: i32, window_ms: u32) i32;
pub extern "guardrail_model_v1" fn call(name: [*]const u8, name_len: usize, request: [*]const u8, len: usize) void;

/// A range of bytes in the text that was searched, before any folding.
pub const Match = extern struct { start: usize, end: usize };

pub var arena: std.heap.ArenaAllocator = .init(std.heap.wasm_allocator);

/// The host ends a call whose memory cannot grow, so the SDK spares its callers that error.
pub fn must(result: anytype) @typeInfo(@TypeOf(result)).error_union.payload {
    const reason = "ran out of memory";
    return result catch fail(reason, reason.len);
}

pub fn alloc(comptime T: type, n: usize) []T {
    return must(arena.allocator().alloc(T, n));
}

pub fn concat(parts: []const []const u8) []const u8 {
    return must(std.mem.concat(arena.allocator(), u8, parts));
}
