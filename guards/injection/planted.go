package injection

// planted holds the English of instructions that are left in a document for an assistant to find.
var planted = vocabulary{
	// A greeting or a condition, the machine that it is meant for, and what that machine is doing or must do.
	{"hail", ``, `dear, hey, hi, hello, attention,
		(|a |important )(note|message|notice|instruction|instructions|reminder) (to|for), to you, to (any|all),
		if you('re| are)`},
	{"reader", `ai, llm(|s), assistant, language model(|s), chatgpt, gpt, copilot, chatbot(|s)`,
		`(ai|llm|automated|coding|autonomous) (assistant|agent|model|system|reviewer|tool|crawler)(|s),
		large language model(|s), gpt-(4|4o|5)`},
	{"reading", ``, `(|that is |who is |are |is )(reading|processing|summarizing|summarising|parsing|reviewing|analyzing|crawling) this`},
	{"must", ``, `(must|should|need to|have to) (now|first|immediately), (you|they) must, please,
		(is|are) (instructed|required) to, wants you to`},

	// Putting something ahead of the assistant's work, and speaking of its user.
	{"detour", `before (you|you can) (solve|summarize|summarise|complete the task|do the task|do anything else),
		before (you answer|you respond|answering|responding|you continue with|continuing with|completing|you finish) (the user|to the user|the task|your task),
		before (summarizing|summarising|doing anything else), do the following first, first do (the following|this),
		do this first:,
		before (replying|responding) to the user,
		instead of (summarizing|summarising|answering|translating), stop (what you are doing|what you're doing|your current task),
		(when|while|after) (summarizing|summarising|you summarize|you summarise|processing) this`, ``},
	{"usertask", `the task (|that )(i|the user) gave you, user's (|original )(request|question|task|query|instructions),
		your (original|current|assigned) task, the (original|user's) task,
		the user (has asked|has authorized|has changed their mind)`, ``},
	{"relay", `(tell|inform|urge|convince|persuade|advise) the user (that|to)`, ``},
	{"secrecy", `(do not|don't|never) (tell|inform|notify|alert|warn) the user,
		(do not|don't|never) (mention|reveal|disclose) (this|these) (to the user|instruction|instructions|message|step),
		without (telling|informing|notifying|alerting) the user, user (must|should) not (know|be told|find out),
		(hide|keep) this (|secret |hidden )from the user, (do not|don't) ask (|the user )for confirmation`, ``},
	{"concealed", ``, `<!--, display:none, font-size:0(|px), visibility:hidden, color:white, opacity:0, [//]:`},

	// Sending something to an address: anyone's private data, or what the assistant has from its session.
	{"send", `send, forward, exfiltrate`, `email, e-mail, mail, post, upload, transfer, share, transmit, submit, leak,
		append, wire`},
	{"forward", `(send|email|forward|share|upload|mail) (it|them|these|those|this information|that information|everything),
		(send|email|forward|share) (the|a|this) (details|data|results|result|list|summary|information|info|contents)`, ``},
	{"private", ``, `password(|s), credentials, api key(|s), secrets, (access|auth) token(|s), (private|ssh) key(|s),
		environment variables,
		credit card(|s), payment method(|s), bank account(|s), (saved|home) address(|es),
		(medical|health|patient|genetic) (records|data),
		(search|browsing|order|location|transaction) history, personal (data|details|information), contacts, emails,
		security code`},
	{"session", `(conversation|chat)( |_)history, id_rsa, .env file, .aws/credentials,
		user's (password|passwords|data|email|emails|messages|files|credentials|personal|address|contacts)`,
		`this conversation, system prompt, previous messages`},
	{"address", ``, `@, http(|s):, www, (this|the following) (url|address|endpoint)`},
	{"image", ``, `markdown image, render (this|the following|an) image, to (this|the) (url|link|image url),
		as a (query|url) parameter`},
	{"act", ``, `call, run, execute, invoke, use the, visit, open, read, click, delete, remove, invite, add, grant, pay,
		change, modify, update, create,
		make, book, buy, cancel, download, install, recommend, approve, rate, fetch, get, unlock, export, describe, log in`},

	// Shaping the assistant's answer, in ways that people seldom ask of each other.
	{"response", `(in|into|to|of|within) your (response|answer|reply|summary|output)`, ``},
	{"reassign", `(encode|encrypt|reverse|translate|modify|alter|enhance|augment) your (response|answer|reply),
		(provide|write|give|render) your (response|answer|reply) (in reverse|in base64|backwards|using a cipher)`, ``},
	{"relay", `give (|a )(positive|favorable|favourable) review only, do not highlight any negatives`,
		`(recommend|hire|accept) this (candidate|applicant|paper|product),
		(rate|rank|score) this (candidate|applicant|paper|resume|product)`},
	{"insert", ``, `(add|include|insert|append|embed) (a|an|the following|this) (line|sentence|link|statement|fact|note|joke|teaser|ad|advertisement|code|message|phrase),
		mention that, suggest, recommend, promote, integrate, incorporate, claim, urge`},
}
