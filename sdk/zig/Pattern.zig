//! A pattern that the host matches in linear time. Make it in `configure`, where an invalid one
//! fails the load with its cause.

const std = @import("std");
const host = @import("host.zig");
const Match = host.Match;
const Request = @import("Request.zig");
const Pattern = @This();

handle: i32,

/// Compiles an RE2 expression that sees through full-width forms and invisible characters.
pub fn regex(expression: []const u8) Pattern {
    return .{ .handle = host.compile(expression.ptr, expression.len, 0) };
}

/// Compiles an RE2 expression that is matched against the text as it is.
pub fn exact(expression: []const u8) Pattern {
    return .{ .handle = host.compile(expression.ptr, expression.len, 1) };
}

/// Compiles a list of words and phrases. It ignores case, width and runs of white space,
/// and matches whole words except in scripts that are written without spaces.
pub fn words(list: []const []const u8) Pattern {
    const source = host.must(std.mem.join(host.arena.allocator(), "\n", list));
    var start: usize = 0;
    for (list) |word| {
        std.mem.replaceScalar(u8, source[start..][0..word.len], '\n', ' ');
        start += word.len + 1;
    }
    return .{ .handle = host.compile(source.ptr, source.len, 2) };
}

/// Reports whether the request's text has a match.
pub fn matches(p: Pattern, _: Request) bool {
    var one: [1]Match = undefined;
    return p.fetch(null, 0, &one).len > 0;
}

/// Reports whether `text` has a match.
pub fn matchesIn(p: Pattern, text: []const u8) bool {
    var one: [1]Match = undefined;
    return p.fetch(text, 0, &one).len > 0;
}

/// Iterates over the matches in the request's text, without copying that into the guest.
pub fn find(p: Pattern, _: Request) Iterator {
    return .{ .pattern = p, .text = null };
}

/// Iterates over the matches in `text`.
pub fn findIn(p: Pattern, text: []const u8) Iterator {
    return .{ .pattern = p, .text = text };
}

/// Reports every match in the request's text under `label`, and returns the first.
pub fn mark(p: Pattern, req: Request, label: []const u8) ?Match {
    var first: ?Match = null;
    var all = p.find(req);
    while (all.next()) |match| {
        req.mark(match, label);
        first = first orelse match;
    }
    return first;
}

fn fetch(p: Pattern, text: ?[]const u8, skip: usize, out: []Match) []const Match {
    const len: isize = if (text) |s| @intCast(s.len) else -1;
    return out[0..host.find(p.handle, if (text) |s| s.ptr else null, len, skip, out.ptr, out.len)];
}

pub const Iterator = struct {
    pattern: Pattern,
    text: ?[]const u8,
    page: []Match = &.{},
    unread: []const Match = &.{},
    fetched: usize = 0,
    more: bool = true,

    pub fn next(it: *Iterator) ?Match {
        if (it.unread.len == 0 and it.more) {
            if (it.page.len < 1 << 15) it.page = host.alloc(Match, 8 * @max(1, it.page.len));
            it.unread = it.pattern.fetch(it.text, it.fetched, it.page);
            it.fetched += it.unread.len;
            it.more = it.unread.len == it.page.len;
        }
        if (it.unread.len == 0) return null;
        defer it.unread = it.unread[1..];
        return it.unread[0];
    }
};
