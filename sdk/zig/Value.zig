//! A place in the request or the config. It holds only a path: each method asks the host,
//! which is much cheaper than decoding JSON in the guest.

const std = @import("std");
const host = @import("host.zig");
const Value = @This();

path: []const u8,

/// The JSON type of a value.
pub const Kind = enum(i32) { absent, null, bool, number, string, array, object };

/// Returns a member of an object.
pub fn get(v: Value, key: []const u8) Value {
    const escaped = host.alloc(u8, 2 * key.len);
    var len: usize = 0;
    for (key) |c| {
        const piece: []const u8 = switch (c) {
            '~' => "~0",
            '/' => "~1",
            else => &.{c},
        };
        @memcpy(escaped[len..][0..piece.len], piece);
        len += piece.len;
    }
    return .{ .path = host.concat(&.{ v.path, "/", escaped[0..len] }) };
}

/// Returns an item of an array. A negative index counts from the end.
pub fn index(v: Value, i: isize) Value {
    var buf: [12]u8 = undefined;
    return v.at(std.fmt.bufPrint(&buf, "/{d}", .{i}) catch unreachable);
}

/// Follows a JSON Pointer, such as "/customer/id".
pub fn at(v: Value, pointer: []const u8) Value {
    return .{ .path = host.concat(&.{ v.path, pointer }) };
}

pub fn kind(v: Value) Kind {
    return @enumFromInt(host.kind(v.path.ptr, v.path.len));
}

/// Reports whether there is a value, null included.
pub fn exists(v: Value) bool {
    return v.kind() != .absent;
}

/// Returns the number of items in an array or members in an object, and otherwise zero.
pub fn count(v: Value) usize {
    return @max(0, host.count(v.path.ptr, v.path.len));
}

/// Returns the items of an array. Any other value has none.
pub fn items(v: Value) []const Value {
    const all = host.alloc(Value, if (v.kind() == .array) v.count() else 0);
    for (all, 0..) |*item, i| item.* = v.index(@intCast(i));
    return all;
}

/// Returns the items of an array, each as a string.
pub fn strings(v: Value) []const []const u8 {
    const list = v.items();
    const all = host.alloc([]const u8, list.len);
    for (all, list) |*s, item| s.* = item.string();
    return all;
}

/// Returns a string's content, the JSON of any other value, or "" if there is none.
pub fn string(v: Value) []const u8 {
    const size = host.size(v.path.ptr, v.path.len);
    if (size <= 0) return "";
    const buf = host.alloc(u8, @intCast(size));
    return buf[0..@intCast(host.read(v.path.ptr, v.path.len, buf.ptr, buf.len))];
}

/// Returns a number, or the one that a string holds.
pub fn float(v: Value) ?f64 {
    const n = std.fmt.parseFloat(f64, v.string()) catch return null;
    return if (std.math.isNan(n)) null else n;
}

/// Is `float` without the fraction, and exact for every `i64`.
pub fn int(v: Value) ?i64 {
    return std.fmt.parseInt(i64, v.string(), 10) catch std.math.lossyCast(i64, v.float() orelse return null);
}

pub fn isTrue(v: Value) bool {
    return std.mem.eql(u8, v.string(), "true");
}
