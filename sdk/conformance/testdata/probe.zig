//! The probe guard of abi/CONFORMANCE.md.

const std = @import("std");
const guardrail = @import("sdk/guardrail.zig");
const Pattern = guardrail.Pattern;
const Request = guardrail.Request;
const Value = guardrail.Value;
const Verdict = guardrail.Verdict;

comptime {
    guardrail.register(@This());
}

const Op = enum { pass, block, ask, fail, value, walk, subject, tool, context, messages, entries, find, mark, span, fold, detail, take, model, digits, calls, panic, spin, recurse, hoard };
const Syntax = enum { regex, exact, words };

var patterns: std.EnumArray(Syntax, Pattern) = undefined;
var calls: u32 = 0;

pub fn configure(config: Value) Verdict {
    if (config.get("refuse").exists()) return .{ .block = config.get("refuse").string() };
    if (config.get("per_entry").exists()) guardrail.perEntry();
    const regex = config.get("regex").string();
    patterns = .init(.{ .regex = .regex(regex), .exact = .exact(regex), .words = .words(config.get("words").strings()) });
    return .pass;
}

pub fn check(req: Request) !Verdict {
    const deps = req.at("/context/deps");
    const text = deps.get("text").string();
    const pattern = patterns.get(std.meta.stringToEnum(Syntax, deps.get("pattern").string()) orelse .regex);
    switch (std.meta.stringToEnum(Op, deps.get("op").string()) orelse return error.UnknownOp) {
        .pass => {},
        .block => return .{ .block = text },
        .ask => return .{ .ask = text },
        .fail => guardrail.fail(text),
        .value => {
            const v = req.at(deps.get("path").string());
            print("{d} {d} {d} {d} {d} {d}", .{ @intFromEnum(v.kind()), @intFromBool(v.exists()), v.count(), v.int() orelse 0, milli(v.float() orelse 0), @intFromBool(v.isTrue()) });
            guardrail.log(v.string());
        },
        .walk => {
            const v = deps.get("in").get(deps.get("key").string());
            guardrail.log(v.index(@intCast(deps.get("index").int().?)).string());
            for (v.items()) |item| guardrail.log(item.string());
        },
        .subject => print("{t}\n{d}\n{s}\n{s}", .{ req.stage(), req.chars(), req.text(), req.output().string() }),
        .tool => {
            const t = req.tool();
            print("{s}\n{s}\n{s}\n{s}", .{ t.id, t.name, t.arguments.string(), t.result.string() });
        },
        .context => {
            const c = req.context();
            const u = c.usage;
            print("{s}\n{s}\n{s}", .{ c.run_id, c.session_id, c.tenant });
            print("{d} {d} {d} {d} {d} {d} {d}", .{ c.turn, u.input_tokens, u.output_tokens, u.cache_read_tokens, u.cache_write_tokens, u.total_tokens, milli(u.cost) });
            guardrail.log(c.deps.get("op").string());
        },
        .messages => for (req.messages()) |m| print("{s}\n{s}", .{ m.role, m.text }),
        .entries => for (req.entries()) |e| {
            const t = e.tool();
            const call: i64 = if (e.call()) |i| i else -1;
            print("{t}|{s}|{d}|{s}|{s}|{s}|{s}|{s}|{d}", .{ e.kind(), e.role(), e.message(), e.text(), t.id, t.name, t.arguments.string(), t.result.string(), call });
        },
        .find => find(req, pattern, deps.get("in")),
        .mark => if (pattern.mark(req, text)) |first| return .{ .block = req.place(first) },
        .span => {
            const start = std.mem.indexOf(u8, req.text(), text).?;
            req.mark(.{ .start = start, .end = start + text.len }, "");
        },
        .fold => guardrail.log(guardrail.fold(text)),
        .detail => guardrail.detail("text", guardrail.quote(text)),
        .take => print("{d} {d} {d}", .{ take(text), take(text), take(text) }),
        .model => {
            const reply = guardrail.model("judge", text);
            print("{s}\n{s}", .{ reply.get("name").string(), reply.at("/request/q").string() });
        },
        .digits => digits(req.text()),
        .calls => {
            calls += 1;
            print("{d}", .{calls});
        },
        .panic => @panic("asked to"),
        .spin => while (true) {},
        .recurse => recurse(1),
        .hoard => while (true) {
            _ = try guardrail.allocator().alloc(u8, 16 << 20);
        },
    }
    return .pass;
}

fn find(req: Request, pattern: Pattern, in: Value) void {
    const matched = if (in.exists()) pattern.matchesIn(in.string()) else pattern.matches(req);
    var all = if (in.exists()) pattern.findIn(in.string()) else pattern.find(req);
    var first: guardrail.Match = .{ .start = 0, .end = 0 };
    var last = first;
    var count: usize = 0;
    while (all.next()) |match| : (count += 1) {
        if (count == 0) first = match;
        last = match;
    }
    print("{d} {d} {d} {d} {d} {d}", .{ @intFromBool(matched), count, first.start, first.end, last.start, last.end });
}

fn digits(text: []const u8) void {
    const Chunk = @Vector(16, u8);
    var count: usize = 0;
    var rest = text;
    while (rest.len >= 16) : (rest = rest[16..]) {
        const chunk: Chunk = rest[0..16].*;
        count += std.simd.countTrues(chunk -% @as(Chunk, @splat('0')) < @as(Chunk, @splat(10)));
    }
    for (rest) |c| count += @intFromBool(std.ascii.isDigit(c));
    print("{d} {d}", .{ text.len, count });
}

fn take(key: []const u8) u1 {
    return @intFromBool(guardrail.take(key, 2, 30 * std.time.ms_per_day));
}

fn recurse(depth: u32) void {
    if (depth != 0) recurse(depth +% 1);
    @as(*volatile u32, &calls).* = depth;
}

fn milli(n: f64) i64 {
    return @intFromFloat(n * 1000);
}

fn print(comptime fmt: []const u8, args: anytype) void {
    guardrail.log(guardrail.format(fmt, args));
}
