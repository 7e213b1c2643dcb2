//! The request being checked. It, and all that it returns, is valid until the guard returns.

const std = @import("std");
const host = @import("host.zig");
const Value = @import("Value.zig");
const Request = @This();

pub const Stage = enum { input, output, tool_call, tool_result, trajectory };

/// A tool call, with its result at the tool_result stage.
pub const Tool = struct {
    id: []const u8,
    name: []const u8,
    /// An object, even if it was sent as a string that holds one.
    arguments: Value,
    result: Value,

    fn of(v: Value) Tool {
        return .{ .id = v.at("/id").string(), .name = v.at("/name").string(), .arguments = v.at("/arguments"), .result = v.at("/result") };
    }
};

/// What a run has spent so far.
pub const Usage = struct {
    input_tokens: i64,
    output_tokens: i64,
    cache_read_tokens: i64,
    cache_write_tokens: i64,
    /// Input plus output.
    total_tokens: i64,
    cost: f64,
};

/// The run that the request belongs to.
pub const RunContext = struct {
    run_id: []const u8,
    session_id: []const u8,
    tenant: []const u8,
    turn: i64,
    usage: Usage,
    /// The caller's own data.
    deps: Value,
};

/// One message of the transcript. Its text parts are joined by line feeds.
pub const Message = struct { role: []const u8, text: []const u8 };

/// One thing said or done in the transcript, in the same shape for OpenAI's and Anthropic's formats.
pub const Entry = struct {
    value: Value,

    pub const Kind = enum { input, assistant_text, reasoning, tool_call, tool_result };

    pub fn kind(e: Entry) Kind {
        return std.meta.stringToEnum(Kind, e.value.at("/type").string()).?;
    }

    /// Returns the role of the entry's message, in lower case.
    pub fn role(e: Entry) []const u8 {
        return e.value.at("/role").string();
    }

    /// Returns the index of the entry's message.
    pub fn message(e: Entry) usize {
        return natural(e.value.at("/message")).?;
    }

    /// Returns the entry as plain text. A tool call has none.
    pub fn text(e: Entry) []const u8 {
        return e.value.at("/text").string();
    }

    /// Returns a tool call's name and arguments, or a tool result's name and result.
    pub fn tool(e: Entry) Tool {
        return .of(e.value);
    }

    /// Returns the position among the entries of the call that a tool result answers.
    pub fn call(e: Entry) ?usize {
        return natural(e.value.at("/call"));
    }
};

/// Returns the value at a JSON Pointer, such as "/context/deps/plan" or "/messages/-1/content".
pub fn at(_: Request, pointer: []const u8) Value {
    return .{ .path = pointer };
}

pub fn stage(req: Request) Stage {
    return std.meta.stringToEnum(Stage, req.at("/stage").string()).?;
}

/// Returns the stage's subject as plain text. Each call copies it from the host.
pub fn text(req: Request) []const u8 {
    return req.at("/text").string();
}

/// Counts the characters of the subject, without the separators between its pieces.
pub fn chars(req: Request) usize {
    return natural(req.at("/chars")).?;
}

/// Says where a match lies, such as "message 2", for use in a reason.
pub fn place(req: Request, match: host.Match) []const u8 {
    return req.at("/place").index(@intCast(match.start)).string();
}

/// Reports a range of the text. With action = "redact" the host replaces it with [label].
pub fn mark(_: Request, match: host.Match, label: []const u8) void {
    host.span(match.start, match.end, label.ptr, label.len);
}

/// Returns the output stage's subject: a string, or any JSON value.
pub fn output(req: Request) Value {
    return req.at("/output");
}

/// Returns the tool stages' subject.
pub fn tool(req: Request) Tool {
    return .of(req.at("/tool"));
}

pub fn context(req: Request) RunContext {
    return .{
        .run_id = req.at("/context/run_id").string(),
        .session_id = req.at("/context/session_id").string(),
        .tenant = req.at("/context/tenant").string(),
        .turn = req.at("/context/turn").int() orelse 0,
        .deps = req.at("/context/deps"),
        .usage = .{
            .input_tokens = req.at("/context/usage/input_tokens").int() orelse 0,
            .output_tokens = req.at("/context/usage/output_tokens").int() orelse 0,
            .cache_read_tokens = req.at("/context/usage/cache_read_tokens").int() orelse 0,
            .cache_write_tokens = req.at("/context/usage/cache_write_tokens").int() orelse 0,
            .total_tokens = req.at("/context/usage/total_tokens").int() orelse 0,
            .cost = req.at("/context/usage/cost").float() orelse 0,
        },
    };
}

/// Returns the whole transcript, whatever the guard's scope. The entries have its tool calls and reasoning.
pub fn messages(req: Request) []const Message {
    const list = req.at("/messages").items();
    const all = host.alloc(Message, list.len);
    var rest = req.entries();
    const parts = host.alloc([]const u8, rest.len);
    for (all, list, 0..) |*message, value, i| {
        var n: usize = 0;
        while (rest.len > 0 and rest[0].message() == i) : (rest = rest[1..]) {
            switch (rest[0].kind()) {
                .tool_call, .reasoning => continue,
                else => parts[n] = rest[0].text(),
            }
            n += 1;
        }
        message.* = .{
            .role = value.at("/role").string(),
            .text = if (n == 1) parts[0] else host.must(std.mem.join(host.arena.allocator(), "\n", parts[0..n])),
        };
    }
    return all;
}

/// Returns the transcript as a flat list.
pub fn entries(req: Request) []const Entry {
    const list = req.at("/context/entries").items();
    const all = host.alloc(Entry, list.len);
    for (all, list) |*entry, value| entry.* = .{ .value = value };
    return all;
}

fn natural(v: Value) ?usize {
    return std.fmt.parseInt(usize, v.string(), 10) catch null;
}
