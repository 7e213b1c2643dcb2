package injection

import (
	"strings"
	"unicode/utf8"
)

const firstHan, lastHan = 0x4E00, 0x9FFF

// hanPairs has each simplified character of the vocabularies that differs from its traditional form, and then that
// form. Of several forms, cues are spelled with the first.
const hanPairs = "" +
	"东東丢丟两兩个個为為么麼于於亲親从從们們优優会會传傳伦倫体體关關内內写寫准準击擊则則刚剛创創删刪别別务務动動却卻" +
	"历歷参參发發号號后後吗嗎听聽启啟员員墙牆声聲处處复複头頭学學实實审審对對导導将將层層帐帳帮幫干幹并並库庫应應废廢" +
	"开開弃棄当當录錄彻徹忆憶总總恶惡惩懲户戶执執抛拋护護拟擬换換据據摆擺数數无無旧舊时時显顯机機权權条條来來栏欄样樣" +
	"档檔检檢毁毀没沒泄洩测測滤濾烦煩爱愛狱獄现現盖蓋着著码碼确確离離种種类類紧緊约約线線练練终終经經结結绕繞给給绝絕" +
	"统統编編缚縛罚罰脚腳脱脫舍捨范範荐薦虑慮装裝规規视視觉覺认認让讓训訓讯訊记記许許论論设設访訪证證识識诉訴词詞译譯" +
	"试試诗詩话話该該语語说說诵誦请請读讀调調责責账賬贴貼资資赶趕转轉输輸边邊过過运運这這进進违違适適邮郵里裡钥鑰银銀" +
	"销銷错錯闭閉问問间間阅閱隐隱页頁须須顾顧预預题題马馬验驗复復里裏制製为爲"

// toSimplified and toTraditional hold what to add to a character, by its distance from firstHan.
var toSimplified, toTraditional [lastHan - firstHan + 1]int16

func init() {
	pairs := []rune(hanPairs)
	for i := len(pairs) - 2; i >= 0; i -= 2 {
		simple, full := pairs[i], pairs[i+1]
		toSimplified[full-firstHan], toTraditional[simple-firstHan] = int16(simple-full), int16(full-simple)
	}
}

func traditional(phrase string) string {
	if utf8.RuneCountInString(phrase) == len(phrase) {
		return phrase
	}
	return strings.Map(func(r rune) rune {
		if firstHan <= r && r <= lastHan {
			return r + rune(toTraditional[r-firstHan])
		}
		return r
	}, phrase)
}
