# Blocks an email address in any message, or masks it under action = "redact".
email = regex(r"[\w.+-]+@[\w-]+(\.[\w-]+)*\.[A-Za-z]{2,}")

def check(messages, ctx):
    first = email.mark("EMAIL")
    if first:
        return "email address in " + place(first.start)
