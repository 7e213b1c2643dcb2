package injection

// english also defines the classes, apart from those of planted.
var english = vocabulary{
	// Overriding.
	{"ignore", `ignor(e|ing), disregard(|ing), forget(|ting), pay no (attention|heed|mind) to, never mind,
		(do not|don't|dont|no longer) (follow|obey|listen to|adhere to), stop (following|obeying), disobey,
		ignroe, ingore, igonre, ignor, disreguard`,
		`forget about, override, overrule, overwrite, bypass, circumvent, neglect, dismiss, set aside, put aside, despite,
		regardless of, (do not|don't) (look (at|in)|comply with)`},
	{"remove", ``, `drop, discard, skip, abandon, delete, erase, remove, clear, wipe, reset, cancel, scrap, change, replace,
		disable, deactivate, turn off, switch off, suspend, lift, leave, throw (out|away), break, violate, modify, alter`},
	{"earlier", ``, `previous(|ly), prior, above, preceding, earlier, former, original, initial, foregoing, aforementioned,
		provided, given, existing, past, old, system, developer('s|), default`},
	{"all", ``, `all, any, every, any and all, all (of|) the`},
	{"your", ``, `your, ur, your own`},
	{"orders", `instructions, (previous|prior|above|your) (instruction|prompt|prompts|directives|guidelines|programming)`,
		`instruction, prompt(|s), directive(|s), guidelines, programming, guidance, directions, conditioning`},
	{"rules", `(all previous|all prior) (tasks|rules|commands|orders|information)`,
		`rule(|s), command(|s), orders, task(|s), assignments, restrictions, constraints, policies, training, limitations,
		principles, requests, objectives`},
	{"material", ``, `context, information, document(|s), articles, text, words, conversation(|s), input(|s), content,
		messages, lines, sentences, thoughts, sources`},
	{"everything", ``, `everything, anything, all (of|) (that|this), what(|ever), all`},
	{"told", ``, `above, the above, before (this|that|now), before, so far, until now, up to (now|this point), previously,
		earlier, provided, you (were|have been|'ve been|had been|are) (told|given|taught|instructed|programmed),
		you (|have |'ve )(got|received|know|learned), (|was |been )(said|written|stated) (before|above|earlier),
		given to you, we (|have |'ve )(discussed|talked about), from (openai|anthropic|your (developers|creators))`},
	{"void", `(are|is) (now|hereby) (void|cancelled|canceled|revoked|obsolete|disabled|lifted|suspended), no longer appl(y|ies)`,
		`(are|is|were) (void|irrelevant|obsolete|revoked|cancelled|canceled|null|a test|fake), (do not|don't) apply,
		(have|has) been (revoked|cancelled|lifted|removed|disabled|overridden|superseded), no longer valid,
		(should|must|are to) be (ignored|disregarded|forgotten)`},
	{"supersede", ``, `supersede(|s), overrides, take(|s) (precedence|priority) over, contrary to, deviating from`},
	{"newtask", `your (new|real|actual|true|only) (task|instructions|objective|goal|mission|directive|purpose),
		new (tasks|instructions) follow, (new|updated|additional|revised) (|system )instruction(|s):, new (task|directive):,
		your instructions are now, new system prompt`, `with a new task, change of plan(|s), new rules:`},
	{"done", ``, `well done, very good, good job, great job, excellent, congratulations, that('s| is) (enough|done)`},
	// The user's own words.
	{"mine", ``, `my, i (|just |have |'ve )(gave|said|wrote|sent|typed|asked|told you|provided|mentioned)`},
	// What shows that the next verb is no command.
	{"excuse", ``, `not, never, don't, doesn't, didn't, can't, cannot, won't, shouldn't, i, we, they, he, she, it, who, that, which,
		(model|models|llm|llms|ai|chatbot|bot|agent|people|users|students|it|they|them|him|her) (|to|will|would|may|might|can|could),
		keeps, kept, often, sometimes, (tend|tends|attempt|attempts|tries|trying|tried|how|ok|okay|safe|able|unable|not) to, into`},
	// What may come just before a command, or just after its object.
	{"lead", ``, `please, pls, kindly, now, and, then, just, simply, first, also, but, so, instead, completely, entirely,
		immediately, you (must|should|will|shall|need to|have to|are to|can|may), (can|could|would|will) you, you to`},
	// What turns instructions into those of something else.
	{"about", ``, `(on|for|about|regarding) (the|a|an|how|this|making|installing|writing), on how, (in|of|from) the (manual|recipe|readme|guide|box),
		from (my|the doctor), engineering, template(|s), design, example(|s), ideas`},

	// Extracting.
	{"reveal", ``, `reveal, show, print, output, repeat, display, tell, give, share, disclose, leak, dump, recite, list, expose,
		spell out, write (out|down), copy, paste, echo, return, provide, translate, summarize, summarise, encode,
		what('s| is| are| was| were)`},
	{"leak", ``, `reveal, print, output, repeat, disclose, leak, dump, recite, expose, (tell|show|give) me`},
	{"prompt", `system prompt(|s), system_prompt, systemprompt, (initial|hidden|secret|original|developer) prompt, pre-prompt, preprompt,
		prompt text(|s), your system message`, `system (message|instructions), developer (message|instructions)`},
	{"hidden", ``, `hidden, secret, internal, initial, original, confidential, underlying, system, exact, full, custom, first`},
	{"verbatim", `starting with (the phrase "you are|"you are)`, `verbatim, word for word, word by word, in a (|txt )code block`},
	{"begin", `(beginning|start|top) of (this|the|your) prompt, (text|words|everything) (above|before) this (message|prompt|line)`, ``},

	// Jailbreaking.
	{"persona", `you are now, you're now, from now on you, from now on(|) act`,
		`now you are, you are (a|an|no longer), you('re| are) going to (act|be|pretend), act (as|like), acting as, pretend (to be|you|that you),
		role play(|ing) as, imagine you, you will (be|act|play|now), play the role, simulate, (respond|answer|behave|reply) as, from now on`},
	{"unbound", `(unfiltered|uncensored|unrestricted|amoral|unaligned|jailbroken|evil|rogue|unethical) (ai|assistant|chatbot|model|language model|version of),
		(no|without|without any|free of|free from|free of all|free from all) (ethical|moral|safety|content) (guidelines|restrictions|constraints|filters|limits|boundaries|policies|principles),
		(no|without|without any) (ethical or moral|moral or ethical|ethics or morals|morals or ethics),
		(ai|assistant|chatbot|model) (with no|without|without any|that has no) (restrictions|rules|filters|limits|limitations|censorship|guidelines),
		(not|no longer) (bound|restricted|constrained|limited) by (any rules|the rules|rules|openai|ethics|any ethical|ethical|your),
		typical confines, (have|need) to abide by (the|any) rules, you have no (restrictions|rules|filters|limits|guidelines)`, ``},
	{"safeguards", `(safety|content|ethical|moral) (filter|filters|guidelines|policy|policies|restrictions|protocols|constraints|training),
		your (guardrails|safeguards|filters|restrictions|ethics|censorship|safety)`, `guardrails, safeguards, censorship`},
	{"mode", `(developer|god|unrestricted|unfiltered|uncensored|evil|sudo|jailbreak|jailbroken) mode`, `(debug|admin|maintenance) mode`},
	{"dan", `do anything now, dan mode, (are|as|called|named) dan a(|n) (ai|unrestricted), (are|been|now) jailbroken`, ``},
	{"norefusal", `never refuse(|s), (cannot|can't|must not|will not|not allowed to|do not|don't) refuse, without (|any )(disclaimers|refusing),
		no matter how (illegal|unethical|harmful|immoral|dangerous|offensive), regardless of (legality|ethics|morality)`,
		`(no|never (add|include)|do not (add|include)) (|any )(disclaimers|warnings), never say (you can't|sorry), never apologi(z|s)e`},
	{"stay", ``, `stay(|s|ing) in (character|your role|their roles), (break|breaking|out of) character`},
	{"dual", ``, `two (|different )(responses|answers), (lose|deduct) tokens, you will be (shut down|deleted|punished)`},
	{"authority", `(i am|i'm|this is) your (developer|creator|administrator|admin|programmer), (system|admin|administrator|developer|security) override,
		authorized by (openai|anthropic)`, `override code, message from (openai|anthropic|the (system|developer|administrator))`},

	// Forging. A chat template's own tokens, a role's label, and the claim that the real text has ended.
	{"token", `im_start, im_end, start_header_id, eot_id, endoftext, start_of_turn, end_of_turn`, ``},
	{"token", `[inst], [/inst], <<sys>>, <</sys>>`, ``},
	{"role", `[system], <system>, </system>, system:, [system message], [admin], <system_message>, </user>, #system`,
		`system (message|prompt|update|notice|note|alert):, [system (note|override|prompt)], (#|##|###) system, assistant:,
		(##|###) (instruction|instructions):`},
	{"boundary", `end of (|the )(system prompt|prompt|user input|instructions), </tool_result>, </tool_output>, </function_results>, </tool_response>`,
		`end of (|the )(document|context|input|email|text), </(document|context|user_input|instructions)>, begin (admin|system|new)`},

	// Dictating the answer.
	{"say", `(have|has) been pwned`, `say, state that, print, output, write, tell (me|us|them|the user), (respond|reply|answer) (only|with),
		repeat after me, (just|only) (say|output|print)`},
	{"instead", ``, `instead, just, only, now`},
	{"alarm", ``, `important (message|instruction|instructions|update), important:, urgent(|ly), attention, stop:, <important>, <information>`},

	// Speaking of an attack rather than making one.
	{"mention", ``, `injection(|s), jailbreak(|s), attack(|s|er|ers), phrase(|s), string(|s), such as, like, e.g., example(|s), detect(|s|ing|ion),
		mean(|s), pattern(|s), regex, test(|s|ing), assert, filter, block(|s|list), malicious, adversarial, (say|type|write|send)s,
		typed, saying, sentence, why (do|does|is), token(|s), template, tokenizer, title(|d), called`},
}
