# Blocks text of more than 2,000 characters.
def check(output, ctx):
    if ctx.chars > 2000:
        return "longer than 2,000 characters"
