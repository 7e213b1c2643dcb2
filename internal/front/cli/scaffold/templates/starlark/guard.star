def check(messages, ctx):
    # type: (list[Message], Context) -> Answer
    if "CONFIDENTIAL" in ctx.text:
        return "the text is marked confidential"
