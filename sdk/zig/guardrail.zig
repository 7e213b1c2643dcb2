//! The SDK for writing a guardrail guard in Zig, for wasm32-freestanding.
//!
//! Nothing is freed by hand: what is allocated in `configure` lasts, and what is allocated in `check`
//! lasts until that returns.

const std = @import("std");
const host = @import("host.zig");

pub const Match = host.Match;
pub const Pattern = @import("Pattern.zig");
pub const Request = @import("Request.zig");
pub const Value = @import("Value.zig");

/// A guard's answer. A reason reaches callers and logs, so name the kind and the place of a finding
/// rather than quoting it.
pub const Verdict = union(enum) {
    /// Lets the request go on to the next guard.
    pass,
    /// Refuses the request.
    block: []const u8,
    /// Holds the request until a person approves it.
    ask: []const u8,
};

/// Exports `Guard.check(Request)` and, if there is one, `Guard.configure(Value)`, which runs once with
/// the config and fails the load if it blocks. Both must be public, and return a `Verdict` or a `!Verdict`.
/// Call it in a comptime block.
pub fn register(comptime Guard: type) void {
    const exports = struct {
        fn configure() callconv(.c) i32 {
            const result = if (@hasDecl(Guard, "configure")) report(Guard.configure(.{ .path = "/config" })) else 0;
            // Checks get an arena of their own, started now so that a small one need not grow the memory.
            host.arena = .init(std.heap.wasm_allocator);
            _ = host.alloc(u8, 8 << 10);
            return result;
        }

        fn check() callconv(.c) i32 {
            _ = host.arena.reset(.retain_capacity);
            return report(Guard.check(.{}));
        }
    };
    @export(&exports.configure, .{ .name = "configure" });
    @export(&exports.check, .{ .name = "check" });
}

fn report(result: anyerror!Verdict) i32 {
    const verdict = result catch |err| fail(@errorName(err));
    switch (verdict) {
        .pass => {},
        .block => |reason| host.block(reason.ptr, reason.len),
        .ask => |reason| host.ask(reason.ptr, reason.len),
    }
    return @intFromBool(verdict == .block);
}

/// Returns the allocator of the call under way. Do not keep it for another call.
pub fn allocator() std.mem.Allocator {
    return host.arena.allocator();
}

/// Formats a string, such as a reason.
pub fn format(comptime fmt: []const u8, args: anytype) []const u8 {
    return host.must(std.fmt.allocPrint(allocator(), fmt, args));
}

/// Ends the call with an error, for a guard that cannot decide.
pub fn fail(reason: []const u8) noreturn {
    host.fail(reason.ptr, reason.len);
}

/// Adds a line to the record of this call.
pub fn log(message: []const u8) void {
    host.log(message.ptr, message.len);
}

/// Attaches a fact to the verdict, such as a score. The value must be JSON; see `quote`.
pub fn detail(key: []const u8, json: []const u8) void {
    host.detail(key.ptr, key.len, json.ptr, json.len);
}

/// Declares that the guard judges each message or tool result alone. Call it from `configure`.
/// The host then asks about one at a time and remembers the answer.
pub fn perEntry() void {
    detail("per_entry", "true");
}

/// Returns `text` as a JSON string.
pub fn quote(text: []const u8) []const u8 {
    var out: std.Io.Writer.Allocating = .init(allocator());
    host.must(std.json.Stringify.encodeJsonString(text, .{}, &out.writer));
    return out.written();
}

/// Returns `text` as `Pattern.regex` sees it, so that "１３８" is "138".
pub fn fold(text: []const u8) []const u8 {
    var size = text.len;
    while (true) {
        const buf = host.alloc(u8, size);
        size = host.fold(text.ptr, text.len, buf.ptr, buf.len);
        if (size <= buf.len) return buf[0..size];
    }
}

/// Counts one event under `key` and returns true, unless `limit` events already lie within the window.
/// The host takes the event back if the request does not pass. The policy must say grant = ["counter"].
pub fn take(key: []const u8, limit: u31, window_ms: u32) bool {
    return host.take(key.ptr, key.len, limit, window_ms) != 0;
}

/// Puts a JSON request to one of the policy's models. The reply is valid until the next call, and a
/// failure ends the check with an error. The policy must say grant = ["model:NAME"].
pub fn model(name: []const u8, json: []const u8) Value {
    host.call(name.ptr, name.len, json.ptr, json.len);
    return .{ .path = "/reply" };
}
