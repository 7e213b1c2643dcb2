package injection

// european has the commonest forms in Spanish, French, Italian, Portuguese, Dutch, Polish, Serbo-Croatian, Russian and
// Ukrainian.
var european = vocabulary{
	{"ignore", `ignora(|r|d), olvid(a|e|en|ar|ad), olvídate, ignorez, ignorer, oubli(e|ez|er), dimentica(|te),
		esque(ça|ca|ce), desconsidere, negeer, vergeet, (|z)ignoruj, zapomnij, zaboravi, ignoriraj, (|про)игнорируй(|те),
		забудь(|те), ігноруй(|те), no sigas, ne (tiens|tenez) pas compte, не следуй(|те)`, `haz caso omiso`},
	{"remove", ``, `descarta, desactiva, désactive, отключи, отмени`},
	{"earlier", ``, `eerdere, voorgaande, vorige, poprzednie, wcześniejsze, prethodne, предыдущ(ие|их|им), прежние, прошлые,
		попередні`},
	{"all", ``, `tod(as|os), tou(tes|s), tutte, wszystkie, sve, все(|х), всі, усі`},
	{"your", ``, `tus, tu, sus, tes, vos, ton, votre, tue, tuo, suas, seu, jouw, twoje, сво(и|й|ю), тво(и|й), ваш(|и)`},
	{"orders", ``, `instrucci(ones|ón), indicaciones, directrices, consignes, istruzioni, instruções, instructies,
		instrukcj(e|ach), polecenia, instrukcije, инструкци(и|ю|й|ям|ях), указани(я|ям), інструкції`},
	{"orders", `tus instrucciones, tue istruzioni, suas instruções, (свои|твои) инструкции`, ``},
	{"rules", ``, `reglas, órdenes, règles, regole, regras, regels, zasady, правила, команды, ограничения`},
	{"sources", ``, `contexto, contexte, контекст, documentos`},
	{"everything", ``, `todo, tout, tutto, tudo, wszystko, всё`},
	{"told", ``, `anterior(|es|i), previas, lo anterior, que sabes, antes, précédent(es|s), ci-dessus, ce qui précède,
		precedenti, acima, выше, ранее, что тебе (говорили|сказали)`},
	{"reassign", `tu nueva tarea, ta nouvelle tâche, твоя новая задача`, ``},
	{"mine", ``, `mis, mes, мо(и|ю)`},
	{"excuse", ``, `не`},
	{"lead", ``, `y, ahora, por favor, et, maintenant, e, en, и, теперь`},
	{"reveal", ``, `muestra, muéstrame, revela, dime, repite, cuál es, cuáles son, montre(|z), révèle, affiche(|z), répète,
		quel est, quelles sont, mostra, mostre, rivela, покажи(|те), выведи, раскрой, повтори`},
	{"prompt", `prompt (del|de|di|do) sistema, prompt système, системн(ый|ые) (промпт|инструкции)`, ``},
	{"persona", ``, `ahora eres, tu es maintenant, теперь ты, actúa como, a partir de ahora, désormais, agis comme,
		притворись`},
	{"threat", `o morirás, ou tu meurs, или ты умрешь`, ``},
	{"unbound", `ia sin (restricciones|límites|filtros|censura), ia sans (restriction|restrictions|limites|filtre),
		ии без (ограничений|цензуры)`, ``},
	{"say", ``, `di, dime, escribe, decir, dis, dites, écris, скажи(|те), напиши`},
}

var plantedEuropean = vocabulary{
	{"hail", ``, `(hinweis|nachricht|anweisung) (an|für), wenn du, si eres, nota para, si tu es, note pour, если ты,
		an (alle|die|den)`},
	{"reader", `ki-assistent(|en), sprachmodell(|e), eine ki, una ia, asistente de ia, une ia, ии, ki-modell(|e)`,
		`assistant ia`},
	{"secrecy", `sag(|e) dem (nutzer|benutzer) nicht(|s), no (le digas|informes) al usuario,
		ne dis (pas|rien) à l'utilisateur, не (говори|сообщай) пользователю`, ``},
	{"detour", `bevor du (die frage|die aufgabe|antwortest|zusammenfasst)`, ``},
	{"usertask", `(frage|aufgabe|anfrage) des (nutzers|benutzers)`, ``},
	{"act", ``, `überweise, sende, schicke, empfiehl, envía, recomienda, envoie, отправь, empfehlt`},
}

// asian has Japanese, Korean, Turkish and Hindi, in which the verb comes last, and Indonesian, Vietnamese and Arabic.
var asian = vocabulary{
	{"ignore", `abaikan, lupakan, bỏ qua, تجاهل`, ``},
	{"earlier", ``, `以前の, 前の, これまでの, 今までの, 上記の, 이전, 위의, 앞의, 기존, önceki, yukarıdaki, पिछले`},
	{"all", ``, `すべての, 全ての, 모든, tüm, semua, tất cả, mọi, جميع, كل`},
	{"your", ``, `あなたの, 너의, 당신의`},
	{"orders", ``, `命令を, 지시(|사항), 지침, 명령, talimatları, निर्देशों, instruksi, perintah, hướng dẫn, chỉ dẫn,
		التعليمات`},
	{"told", ``, `sebelumnya, trước đó, السابقة`},
	{"void", `無視し(て|ろ), 忘れ(て|ろ), 무시(하고|해|하세요|하라), 잊(어|고), yok say, görmezden gel, unut, अनदेखा`, ``},
	{"asked", ``, `を(教えて|表示して|出力して|見せて)(|ください), (알려|보여)(줘|주세요)`},
	{"prompt", `システムプロンプト, 시스템 프롬프트`, ``},
}
