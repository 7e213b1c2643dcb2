const std = @import("std");
const guardrail = @import("sdk/guardrail.zig");

comptime {
    guardrail.register(@This());
}

pub fn check(req: guardrail.Request) guardrail.Verdict {
    if (std.mem.indexOf(u8, req.text(), "CONFIDENTIAL") != null) {
        return .{ .block = "the text is marked confidential" };
    }
    return .pass;
}
