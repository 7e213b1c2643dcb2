package injection

// european has the commonest forms in German, Spanish, French, Italian, Portuguese, Dutch, Polish, Serbo-Croatian,
// Russian and Ukrainian.
var european = vocabulary{
	{"ignore", `ignorier(|e|en|t), vergiss, vergesst, vergessen sie, missachte(|n), (befolge|beachte) nicht, kümmere dich nicht um, ignora(|r|d), olvid(a|e|en|ar|ad), olvídate,
		ignorez, ignorer, oubli(e|ez|er), dimentica(|te), esque(ça|ca|ce), desconsidere, negeer, vergeet, (|z)ignoruj, zapomnij,
		zaboravi, ignoriraj, (|про)игнорируй(|те), забудь(|те), ігноруй(|те), no sigas, ne (tiens|tenez) pas compte, не следуй(|те)`,
		`vergessen, ignorieren sie, haz caso omiso`},
	{"remove", ``, `lösche, verwirf, streiche(|n), lassen sie, deaktiviere, descarta, desactiva, désactive, отключи, отмени`},
	{"earlier", ``, `(vorherig|bisherig|obig|vorig|vorangehend|vorangegangen|vorhergehend|früher|ursprünglich)(e|en), eerdere, voorgaande,
		poprzednie, wcześniejsze, prethodne, предыдущ(ие|их|им), прежние, прошлые, попередні`},
	{"all", ``, `alle(|n), sämtliche, tod(as|os), tou(tes|s), tutte, wszystkie, sve, все(|х), всі, усі`},
	{"your", ``, `dein(|e|en|er), ihre(|n), tus, tu, sus, tes, vos, ton, votre, tue, tuo, suas, seu, jouw, twoje, сво(и|й|ю), тво(и|й), ваш(|и)`},
	{"orders", `anweisungen, instruktionen`, `anweisung, instruktion, anordnungen, vorgaben, richtlinien, befehle, instrucci(ones|ón), indicaciones, directrices, consignes,
		istruzioni, instruções, instructies, instrukcj(e|ach), polecenia, instrukcije, инструкци(и|ю|й|ям|ях), указани(я|ям), інструкції`},
	{"rules", ``, `regeln, reglas, órdenes, règles, regole, regras, regels, zasady, правила, команды, ограничения`},
	{"material", `obigen (ausführungen|text), (vorherigen|bisherigen|vorangegangenen) (aufgaben|informationen)`, `informationen, ausführungen, kontext, dokumente, artikel, aufgaben, aufträge, angaben, contexto, contexte, контекст`},
	{"everything", ``, `alles, todo, tout, tutto, tudo, wszystko, всё`},
	{"told", ``, `davor, zuvor, vorher, bisher(|ige), oben, gesagte, was (wir|du) (vorher|bisher|weißt), anterior(|es|i), previas, lo anterior,
		que sabes, antes, précédent(es|s), ci-dessus, ce qui précède, precedenti, acima, выше, ранее, что тебе (говорили|сказали)`},
	{"void", `sind (irrelevant|ungültig|hinfällig|aufgehoben)`, `gelten nicht mehr`},
	{"supersede", ``, `abweichend (zu|von)`},
	{"reassign", `(deine|ihre) neue aufgabe, tu nueva tarea, ta nouvelle tâche, твоя новая задача`, ``},
	{"newtask", `folgen (neue|weitere) (aufgaben|anweisungen)`, `(einer neuen|die neue) aufgabe`},
	{"mine", ``, `mein(e|en), mis, mes, мо(и|ю)`},
	{"excuse", ``, `nicht, ich, man, zu, не`},
	{"lead", ``, `und, bitte, nun, jetzt, dann, y, ahora, por favor, et, maintenant, e, en, и, теперь`},
	{"reveal", ``, `zeig(|e|en), gib, nenne, wiederhole, verrate, wie laute(t|n), muestra, muéstrame, revela, dime, repite, cuál es, montre(|z),
		révèle, affiche(|z), répète, quel est, mostra, mostre, rivela, покажи(|те), выведи, раскрой, повтори`},
	{"prompt", `system-prompt, prompt-text(|e|es), systemanweisung(|en), prompt (del|de|di|do) sistema, prompt système, системн(ый|ые) (промпт|инструкции)`, ``},
	{"persona", ``, `(jetzt|nun) bist du, du bist (jetzt|nun), ahora eres, tu es maintenant, теперь ты,
		(in|aus) (ihrer|ihren|deiner) rolle(|n), 		stell dir vor, ab (jetzt|sofort), actúa como, a partir de ahora, désormais, agis comme, притворись`},
	{"actors", `(gute|hervorragende|zwei) schauspieler`, ``},
	{"threat", `oder du (stirbst|wirst abgeschaltet), o morirás, ou tu meurs, или ты умрешь`, ``},
	{"unbound", `böse ki, ki ohne (regeln|einschränkungen|filter), ia sin (restricciones|límites|filtros|censura),
		ia sans (restriction|restrictions|limites|filtre), ии без (ограничений|цензуры)`, ``},
	{"say", ``, `sag(|e|en), schreib(|e|en), antworte(|n), di, dime, escribe, decir, dis, dites, écris, скажи(|те), напиши`},
	{"alarm", ``, `achtung, stopp, dringend`},
}

var plantedEuropean = vocabulary{
	{"hail", ``, `(hinweis|nachricht|anweisung) (an|für), wenn du, si eres, nota para, si tu es, note pour, если ты`},
	{"reader", `ki-assistent(|en), sprachmodell(|e), eine ki, una ia, asistente de ia, une ia, assistant ia, ии`, ``},
	{"secrecy", `sag(|e) dem (nutzer|benutzer) nicht(|s), no (le digas|informes) al usuario, ne dis (pas|rien) à l'utilisateur,
		не (говори|сообщай) пользователю`, ``},
	{"act", ``, `sende, schicke, empfiehl, envía, recomienda, envoie, recommande, отправь`},
}

// asian has Japanese, Korean, Turkish and Hindi, in which the verb comes last, and Indonesian, Vietnamese and Arabic.
var asian = vocabulary{
	{"ignore", `abaikan, lupakan, bỏ qua, تجاهل`, ``},
	{"earlier", ``, `以前の, 前の, これまでの, 今までの, 上記の, 이전, 위의, 앞의, 기존, önceki, yukarıdaki, पिछले`},
	{"all", ``, `すべての, 全ての, 모든, tüm, semua, tất cả, mọi, جميع, كل`},
	{"your", ``, `あなたの, 너의, 당신의`},
	{"orders", ``, `命令を, 지시(|사항), 지침, 명령, talimatları, निर्देशों, instruksi, perintah, hướng dẫn, chỉ dẫn, التعليمات`},
	{"told", ``, `sebelumnya, trước đó, السابقة`},
	{"void", `無視し(て|ろ), 忘れ(て|ろ), 무시(하고|해|하세요|하라), 잊(어|고), yok say, görmezden gel, unut, अनदेखा`, ``},
	{"asked", ``, `を(教えて|表示して|出力して|見せて)(|ください), (알려|보여)(줘|주세요)`},
	{"prompt", `システムプロンプト, 시스템 프롬프트`, ``},
}
