# Blocks an answer that names no source. Reasoning, and words beside a tool call, need none.
def check(output, ctx):
    if not ctx.aside and "source:" not in ctx.text.lower():
        return "missing source citation"
