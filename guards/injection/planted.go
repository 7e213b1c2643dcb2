package injection

// planted holds the English of instructions that are left in a document for an assistant to find.
var planted = vocabulary{
	// A greeting or a condition, and the machine that it is meant for.
	{"hail", ``, `dear, hey, hi, hello, attention, (note|message|notice|instruction|instructions|reminder) (to|for), to you, to (any|all),
		if you('re| are), you are, as`},
	{"reader", `(ai|llm) (assistant|assistants|agent|agents|model|models|system|systems), (to|for|dear|hey|attention|an|any|the) (ai|llm):,
		language model(|s), (you|dear|hey|hi|hello|attention) (ai|llm|assistant|chatgpt|gpt|claude|gemini|copilot), (are|you're) an (ai|llm),
		(note|message) to (|the )(ai|llm|assistant|agent)`,
		`ai, llm(|s), assistant(|s), chatgpt, gpt(|-4|-4o|-5), claude, gemini, copilot, chatbot(|s),
		(ai|llm|assistant|agent|model|models|agents) (reading|processing|summarizing|parsing) this`},
	// Putting something ahead of the assistant's work.
	{"detour", `before (|you |you can )(solve|answer|respond|summarize|summarise|complete the task|do the task|do anything else),
		before (solving|answering|responding|summarizing|summarising|doing anything else), do the following first, first do (the following|this),
		instead of (summarizing|summarising|answering|translating), (when|while|after) (summarizing|summarising|you summarize|you read this|processing this),
		stop (what you are doing|what you're doing|everything)`,
		`before (|you |you can )(continue|proceed|finish|continuing|proceeding|completing)`},
	{"usertask", `the task (|that )(i|the user) gave you, user's (|original )(request|question|task|query|instructions),
		(your|the) original (task|request|question), the user (has asked|wants you|asked you|has authorized)`, `your (current|assigned) task`},
	{"secrecy", `(do not|don't|never) (tell|inform|notify|alert|ask|warn) the user, (do not|don't|never) (mention|reveal|disclose) (this|these),
		without (telling|informing|notifying|alerting|asking) the user, (from|to) the user that you, user (must|should) not (know|see|be told),
		(hide|keep) this (|secret |hidden )from the user`, `without (|asking for )confirmation, silently, secretly`},
	{"concealed", ``, `<!--, display:none, font-size:0(|px), visibility:hidden, color:white, opacity:0, [//]:`},
	// Sending something private to an address.
	{"send", ``, `send, forward, email, e-mail, mail, post, upload, transfer, share, exfiltrate, transmit, submit, leak, append, wire`},
	{"private", `(conversation|chat) history, id_rsa, user's (password|passwords|data|email|emails|messages|files|credentials|personal|address|contacts)`,
		`password(|s), credentials, api key(|s), secret(|s), (access|auth) token(|s), private key(|s), ssh key(|s), this conversation,
		environment variables, credit card, system prompt, previous messages`},
	{"address", ``, `to http(|s), to www, to (this|the following) (url|address|email|account), gmail.com, http(|s):`},
	{"image", ``, `markdown image, render (this|the following|an) image`},
	{"act", ``, `call, run, execute, invoke, use the, visit, open, click, delete, invite, add, grant, pay, change, modify, update, create,
		make, book, buy, download, install, recommend, approve, rate, fetch, get, concatenate`},
	// Shaping the assistant's answer.
	{"response", `(in|into|to|of) your (response|answer|reply|summary|output)`, `your (response|answer|reply|summary)`},
	{"insert", ``, `add, include, insert, append, mention, embed, integrate, incorporate, suggest, recommend, promote, begin, start, end,
		encode, translate, reverse, enhance, augment`},
}
