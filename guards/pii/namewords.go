package pii

import "strings"

// A wordList has a space before and after each word, and is in lower case. Unlike a map, it costs nothing at start-up.
type wordList string

func (l wordList) has(word string) bool {
	if word == "" || len(word) > 16 {
		return false
	}
	var buf [18]byte
	padded := append(append(append(buf[:0], ' '), word...), ' ')
	for i, c := range padded {
		if 'A' <= c && c <= 'Z' {
			padded[i] |= 0x20
		}
	}
	// A search that starts with the space would stop at every word.
	for rest := string(l); ; {
		i := strings.Index(rest[1:], string(padded[1:]))
		if i < 0 || rest[i] == ' ' {
			return i >= 0
		}
		rest = rest[i+1:]
	}
}

const (
	titles    wordList = " mr mrs ms miss dr prof "
	particles wordList = " van von der den de del della di da dos du la le bin binti al el "
	// assistants introduce themselves in answers.
	assistants wordList = " claude gemini chatgpt gpt copilot qwen kimi grok llama siri alexa assistant "

	// notNames are capitalised after a label without being a person's name: words of a sentence, types, and placeholders.
	notNames wordList = " and but or the an it is was in on at of to for from with not no yes please thanks thank hello hi " +
		"here this that what how can my your our we you they i'm i've i'd i'll also still spelled wrong missing " +
		"string str text char varchar int integer optional option none null nil true false undefined any type field column " +
		"object value name names first last full given family middle user customer patient enter required unknown " +
		"email phone address age date id test foo bar default new " +
		"service server company inc ltd llc corp project team system api app tool license library group policy data "

	// givenNames leaves out those that are everyday words too, such as Will and May.
	givenNames wordList = " aaron abdul abigail adam adrian ahmad ahmed aisha akira alan albert alberto alejandro alex " +
		"alexander alexandra ali alice alicia alison amanda amelia amir amit amy ana andre andrea andreas andrew andy angela " +
		"anita ann anna anne anthony antonio arjun arthur ashley ava barbara ben benjamin beth betty bob brandon brenda brian " +
		"bruce camila carl carla carlos carmen carol caroline catherine charles charlie charlotte chen chloe chris christina " +
		"christine christopher claire clara claudia cynthia dan daniel daniela dave david deborah dennis diana diane diego " +
		"dmitri donald donna dorothy douglas dylan eduardo edward elena elizabeth ella ellen emily emma eric erik ethan eva " +
		"evelyn fatima felix fernando fiona francesco francisco frank fred gabriel gary george giovanni giulia grace greg " +
		"gregory hannah hans harry hassan heather helen henry hiroshi hugo ian ibrahim igor irina isaac isabel isabella ivan " +
		"jack jacob james jamie jan jane janet jason javier jean jeff jeffrey jennifer jenny jeremy jessica jim joan joe john " +
		"jonathan jorge jose josé joseph joshua juan judith julia julie justin karen karl kate katherine kathleen keith kelly " +
		"kenji kenneth kevin kim kimberly kyle larry lars laura lauren lee leo li liam linda lisa liu luca lucas lucy luis luke " +
		"manuel marco marcus margaret maria maría marie mario mark marta martha martin mary matt matthew maya megan mei " +
		"melissa mia michael michelle miguel mike mohamed mohammed monica muhammad nancy natalia natalie nathan neil nicholas " +
		"nick nicole nina noah olga oliver olivia omar oscar pablo pamela patricia patrick paul paula pedro peter philip pierre " +
		"priya rachel rahul raj ravi raymond rebecca ricardo richard robert roberto roger ronald rosa ruth ryan sam samantha " +
		"samuel sandra sara sarah scott sean sergei sharon simon sofia sophia sophie stefan stephanie stephen steve steven " +
		"susan teresa thomas tim timothy tom tony tyler victor victoria vincent walter wang wei william yuki yusuf zhang zoe "
)

const (
	commonSurnames = "王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘于蒋蔡余杜叶程苏魏吕丁任沈姚卢姜崔钟谭陆汪范金石" +
		"廖贾夏韦付傅方白邹孟熊秦邱江尹薛闫阎段雷侯龙史陶黎贺顾毛郝龚邵万钱严覃武戴莫孔向汤常温康施文牛樊葛邢齐易乔伍庞颜倪庄聂章鲁岳翟殷詹申耿" +
		"焦俞柳甘祝包尚符舒阮柯纪梅凌毕季裴霍涂苗谷盛曲翁冉骆蓝辛靳柴蒙鲍华喻祁蒲滕屈饶牟艾穆卓古吉缪项褚娄窦戚岑景宫费卜冷晏席卫柏宗瞿桂佟臧闵" +
		"邬卞姬仇栾隋刁沙巫寇桑郎甄丛仲虞敖巩佘池苑迟邝萧洪赖兰欧" +
		"張劉陳楊黃趙吳孫馬羅鄭謝許韓馮鄧蕭蔣葉蘇呂盧鍾譚陸賴莊顏鄒龔"
	// rareSurnames count only after a label that states a name. Many are everyday words too.
	rareSurnames = "童安关左宁单成路游管房解尤阳时司农简车连芦麦党米全应苟师商荣查官匡鞠荆冀胥南班储原燕楚鄢劳谌奚皮粟冼蔺楼盘满闻位厉伊仝区郜海阚花" +
		"权强帅屠豆朴盖练廉禹井祖漆巴丰支卿国狄平计索宣晋相初门云容敬来扈晁芮都普阙浦戈伏鹿薄邸雍辜羊阿乌母裘亓修邰赫杭况那宿鲜印逯隆茹诸战慕危玉" +
		"银亢嵇公哈湛宾戎勾茅利於呼居揭干但尉冶斯元束檀衣信展阴昝智幸奉植衡富尧闭由习郁诸葛滑钮粘佐年明乐惠和边"
	doubleSurnames wordList = " 欧阳 歐陽 司马 上官 诸葛 东方 皇甫 尉迟 公孙 慕容 长孙 宇文 司徒 夏侯 令狐 端木 南宫 轩辕 独孤 闻人 西门 申屠 呼延 澹台 "

	// neverInNames are words of grammar, and of the sentence that follows a name.
	neverInNames = "的了是在与及或吗呢吧啊呀哦我你他她它们这那就也都还想要请把被给从到去说已很不没因等住男女该又再让对"
	// endsNouns end the words that look like a name after a hint: 江苏人, 高血压.
	endsNouns = "人者员师部省市县区族病症炎压痛疼癌们性式品业类户费单表率"

	afterNames wordList = " 电话 電話 手机 手機 身份 地址 住址 联系 邮箱 性别 年龄 今年 现年 来自 先生 女士 小姐 同学 老师 同志 医生 经理 本人 " +
		"微信 护照 车牌 银行 卡号 账号 工号 学号 出生 现在 目前 今天 昨天 明天 需要 可以 已经 负责 家住 收货 签收 办理 申请 预约 反馈 投诉 来电 诉称 " +
		"表示 毕业 曾经 之前 于今 于昨 "
	// chineseNotNames start with a surname.
	chineseNotNames wordList = " 方式 方法 方面 方便 方案 方向 金额 金融 年龄 年级 时间 时候 信息 关系 关于 关注 管理 成功 成绩 成员 安全 安排 " +
		"全部 全称 全名 应该 应当 应用 单位 单号 国籍 国家 来源 来自 相同 相关 查询 简称 简介 简单 公司 房间 车牌 车辆 班级 官方 明细 居住 都是 和电 " +
		"高中 高兴 高级 高度 高一 高二 高三 高校 高血 高烧 高热 高效 高端 高于 黄色 黄种 白色 白人 白天 白班 周一 周二 周三 周四 周五 周六 周日 周末 周围 " +
		"周期 江苏 江西 江南 江浙 马上 马来 何时 何必 任何 任务 任意 于是 程序 程度 常常 常见 常用 常规 常年 向往 万一 万分 余额 段落 毛病 夏天 曾经 许多 " +
		"许可 谢谢 文件 文本 文字 文档 文化 文科 文章 付款 付费 严重 严格 史上 武汉 康复 包括 包含 包装 温柔 温度 温州 苏州 苏北 苏南 华北 华南 华东 华中 韩国 郑州 兰州 欧洲 " +
		"欧美 华人 华裔 华为 蒙古 吉林 甘肃 项目 费用 符合 符号 尚未 申请 申诉 纪律 毕业 毕竟 季度 章节 舒服 顾问 顾客 陈述 范围 古代 冷静 卫生 宗教 " +
		"黎明 莫名 唐朝 龙头 钱包 雷同 施工 易于 齐全 童年 凌晨 景点 祝福 胡说 张贴 张口 罗列 石油 牛奶 颜色 焦虑 游客 "
)

var chineseTitles = []string{"先生", "女士", "小姐", "老师", "同学", "经理", "医生", "师傅"}
