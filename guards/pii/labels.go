package pii

// A label is some words that announce a value.
type label struct {
	kind  kind
	force force
	// phrases are parted by "|". A space in one also stands for "_", "-", an apostrophe, or nothing.
	phrases string
	example string
}

// force says how much a label promises.
type force uint8

const (
	// states is for words that are nearly always followed by the value.
	states force = iota
	// hints is for words that often lead to something else, so the value must look the part.
	hints
	// heads is for words that count only over a column. In running text, the value's format and its cue decide.
	heads
)

// everyday are the phrases too common to read after each time. They count only where a field's value or a cell's end follows.
var everyday = wordList{words: " account address card cell contact customer fax mobile name patient phone recipient street " +
	"tel 手机 手機 电话 電話 "}

var labels = [...]label{
	{passport, states, "passport|护照|護照|通行证|通行證|台胞证|回乡证", "Passport no. «X00000001»"},
	{
		drivingLicence, states,
		"driver s license|driver s licence|driver license|driver licence|driving licence|driving license|" +
			"dl number|dl no|dl#|dl:|驾驶证|驾照|駕照|駕駛證",
		"driver's license «D000-0000-0001»",
	},
	{drivingLicence, hints, "license number|licence number|license no|licence no", "Licence no: «D0000001»"},
	{usITIN, states, "itin|taxpayer|tax id", "ITIN «900-70-0001»"},
	{ukNHS, states, "nhs", "NHS number «999 000 0018»"},
	{ukNINO, states, "national insurance|ni number|ni no|nino", "NI number: «QQ 12 34 56 C»"},
	{
		bankAccount, states,
		"bank account|account number|account no|account #|acct|checking account|savings account|routing number|routing no|" +
			"routing #|aba|sort code|行卡|储蓄卡|借记卡|信用卡|工资卡|卡号|卡號|银行账|银行帐|銀行帳|收款账|对公账|公积金账",
		"sort code «00-11-22»",
	},
	{bankAccount, hints, "account|routing|账号|帐号|账户|帐户|帳號|帳戶|卡|行", "账号：«6200 0000 0000 0001»"},
	{cnID, states, "身份证|身份證|身分證|身份号|证件号|證件號|社保卡|社保号|医保卡|医保号|军官证|居住证", "身份证号«110105194912310021»"},
	{cnID, hints, "证件|證件", "证件：«H00000001»"},
	{cryptoWallet, states, "wallet|eth|ethereum|usdt|usdc|solana|钱包|錢包|以太坊", "ETH «0x00000000000000000000000000000000000a11ce»"},
	{chatID, states, "微信|wechat|vx|qq|扣扣|企鹅号|加v|v信|薇信", "微信号：«kim_2026»"},
	{
		streetAddress, states,
		"address|street|live at|lives at|living at|reside at|resides at|residing at|ship to|ship it to|shipped to|" +
			"deliver to|deliver it to|delivered to|bill to|地址|住址|住所|住所地|居住地|现住|现居|现居住|所在地|收货地|收件地",
		"I live at «12 Example Road, Leeds LS1 4AB».",
	},
	{
		streetAddress, hints,
		"live on|lives on|moved to|moving to|send it to|mail it to|" +
			"住在|家住|我住|家在|住于|寄到|寄往|寄至|送到|送至|送往|发到|发往|搬到|坐落|户籍|户籍地|户口",
		"请寄到«杭州市西湖区示例路88号»，谢谢",
	},
	{streetAddress, hints, "住|寄|送|家", "男，住«示例市中山路8号»"},
	{
		personName, states,
		"my name is|my name s|his name is|her name is|full name|first name|last name|given name|family name|middle name|" +
			"maiden name|legal name|surname|customer name|patient name|contact name|employee name|passenger name|" +
			"recipient name|holder name|cardholder|account holder|" +
			"姓名|名字|我叫|他叫|她叫|名叫|全名|户名|戶名|收件人|收货人|寄件人|联系人|聯絡人|持卡人|收款人|开户人|申请人|投保人|被保险人|监护人",
		"My name is «Ana Ruiz».",
	},
	{
		personName, hints,
		"name|customer|patient|recipient|contact|" +
			"我是|本人|患者|病人|客户|员工|学生|乘客|旅客|业主|车主|房东|租客|法人|代表人|负责人|经办人|当事人|借款人|入住人|乘机人|就诊人|" +
			"原告|被告|家长|父亲|母亲|爸爸|妈妈|配偶|妻子|丈夫|老公|老婆|儿子|女儿|孩子|朋友|同事|转给|转账给|汇给|寄给|" +
			"这边是|这里是|户主|机主|受益人|担保人|签收人|委托人|代理人|嫌疑人|考生|会员|司机|甲方|乙方|顾客|用户|哥哥|姐姐|弟弟|妹妹|我爸|我妈|" +
			"法人代表|参保人|出借人|承租人|出租人|报案人|预订人|患儿|学员|同学|老师|医生|经理|叫|" +
			// Most other roles end in one of these.
			"人:|人):|方:|者:|员:|师:|主:|生:|名:",
		"患者«王小明»，男",
	},
	{phone, heads, "phone|telephone|mobile|cell|tel|fax|电话|電話|手机|手機|联系方式", "id,phone\n1,«5550143»"},
	{usSSN, heads, "ssn|social security", "ssn|age\n«536228726»|41"},
	{creditCard, heads, "card", "card;age\n«9000000000000001»;41"},
}
