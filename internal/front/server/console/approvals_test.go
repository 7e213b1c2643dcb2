package console_test

const askAboutRefunds = "\n[[tool_call]]\nguard = 'tools'\nconfig = { ask = ['refund'] }\n"
