# The probe of abi/CONFORMANCE.md. A script's offsets are its language's own, so the probe reports them in bytes itself.
if "refuse" in config:
    fail(config.refuse)
if "per_entry" in config:
    per_entry()

patterns = {"regex": regex(config.regex), "exact": exact(config.regex), "words": words(config.words)}
numeral = exact(r"^-?\d+(\.\d+)?([eE][+-]?\d+)?$")
kinds = ["absent", "NoneType", "bool", "number", "string", "list", "dict"]
state = {"calls": 0}

def show(value):
    if value == None:
        return ""
    return value if type(value) == "string" else json.encode(value)

def lines(*all):
    for line in all:
        log(show(line))

def numbers(*all):
    log(*[int(n) for n in all])

def value(deps, ctx):
    found, text = at(deps.path), raw(deps.path)
    kind = "absent" if text == None else type(found)
    kind = kinds.index(kind if kind in kinds else "number")
    number = json.decode(text) if numeral.test(text or "") else 0
    numbers(kind, kind > 0, len(found) if kind >= 5 else 0, number, float(number) * 1000, found == True)
    lines(text)

def walk(deps, ctx):
    items = deps["in"][deps.key]
    items = items if type(items) == "list" else []
    lines(items[deps.index] if deps.index < len(items) else None, *items)

def context(deps, ctx):
    u = ctx.usage
    lines(ctx.run_id, ctx.session_id, ctx.tenant)
    numbers(ctx.turn, u.input_tokens, u.output_tokens, u.cache_read_tokens, u.cache_write_tokens, u.total_tokens, u.cost * 1000)
    lines(deps.op)

def messages(deps, ctx):
    for m in ctx.messages:
        lines(m.role, m.text)

def entries(deps, ctx):
    for e in ctx.entries:
        fields = [e.get(key) for key in ["type", "role", "message", "text", "id", "name", "arguments", "result"]]
        log("|".join([show(field) for field in fields + [e.get("call", -1)]]))

def find(deps, ctx):
    pattern, own = patterns[deps.pattern], [deps["in"]] if "in" in deps else []
    found = pattern.find(*own)
    ends = [found[0].start, found[0].end, found[-1].start, found[-1].end] if found else [0] * 4
    numbers(pattern.test(*own), len(found), *[len(bytes(deps.get("in", ctx.text)[:end])) for end in ends])

def mark_all(deps, ctx):
    first = patterns[deps.pattern].mark(deps.text)
    return first and place(first.start)

def ask_model(deps, ctx):
    reply = model("judge", json.decode(deps.text))
    lines(reply.name, reply.request.q)

def digits(deps, ctx):
    total = 0
    for digit in "0123456789".elems():
        total += ctx.text.count(digit)
    numbers(len(bytes(ctx.text)), total)

def calls(deps, ctx):
    state["calls"] += 1
    numbers(state.calls)

def spin(deps, ctx):
    while True:
        pass

def recurse(deps, ctx):
    return recurse(deps, ctx) + 1

def hoard(deps, ctx):
    kept = []
    while True:
        kept.append("x" * (16 << 20))

ops = {
    "pass": lambda deps, ctx: None,
    "block": lambda deps, ctx: block(deps.text),
    "ask": lambda deps, ctx: ask(deps.text),
    "fail": lambda deps, ctx: abort(deps.text),
    "value": value,
    "walk": walk,
    "subject": lambda deps, ctx: lines(ctx.stage, ctx.chars, ctx.text, ctx.get("output")),
    "tool": lambda deps, ctx: lines(ctx.tool.id, ctx.tool.name, ctx.tool.arguments, ctx.tool.get("result")),
    "context": context,
    "messages": messages,
    "entries": entries,
    "find": find,
    "mark": mark_all,
    "span": lambda deps, ctx: mark(ctx.text.find(deps.text), ctx.text.find(deps.text) + len(deps.text)),
    "fold": lambda deps, ctx: log(fold(deps.text)),
    "detail": lambda deps, ctx: detail("text", deps.text),
    "take": lambda deps, ctx: numbers(*[take(deps.text, 2, 30 * 86400) for _ in range(3)]),
    "model": ask_model,
    "digits": digits,
    "calls": calls,
    "panic": lambda deps, ctx: 1 // 0,
    "spin": spin,
    "recurse": recurse,
    "hoard": hoard,
}

def check(subject, ctx):
    return ops[ctx.deps.op](ctx.deps, ctx)
