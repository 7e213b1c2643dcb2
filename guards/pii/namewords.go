package pii

var (
	titles    = wordList{words: " dr miss mr mrs ms prof "}
	particles = wordList{words: " al bin binti da de del della den der di dos du el la le van von "}
	// assistants introduce themselves in answers.
	assistants = wordList{words: " alexa assistant chatgpt claude copilot gemini gpt grok kimi llama qwen siri "}

	// notNames are capitalised after a label without being a person's name: words of a sentence, types, and placeholders.
	notNames = wordList{words: " address age also an and any api app at bar but can char column company corp customer data " +
		"date default email enter false family field first foo for from full given group hello here hi how i'd i'll i'm " +
		"i've id in inc int integer is it last library license llc ltd middle missing my name names new nil no none not " +
		"null object of on option optional or our patient phone please policy project required server service spelled " +
		"still str string system team test text thank thanks that the they this to tool true type undefined unknown " +
		"user value varchar was we what with wrong yes you your "}

	// givenNames leaves out those that are everyday words too, such as Will and May.
	givenNames = wordList{words: " aaron abdul abigail adam adrian ahmad ahmed aisha akira alan albert alberto alejandro " +
		"alex alexander alexandra ali alice alicia alison amanda amelia amir amit amy ana andre andrea andreas andrew " +
		"andy angela anita ann anna anne anthony antonio arjun arthur ashley ava barbara ben benjamin beth betty bob " +
		"brandon brenda brian bruce camila carl carla carlos carmen carol caroline catherine charles charlie charlotte " +
		"chen chloe chris christina christine christopher claire clara claudia cynthia dan daniel daniela dave david " +
		"deborah dennis diana diane diego dmitri donald donna dorothy douglas dylan eduardo edward elena elizabeth ella " +
		"ellen emily emma eric erik ethan eva evelyn fatima felix fernando fiona francesco francisco frank fred gabriel " +
		"gary george giovanni giulia grace greg gregory hannah hans harry hassan heather helen henry hiroshi hugo ian " +
		"ibrahim igor irina isaac isabel isabella ivan jack jacob james jamie jan jane janet jason javier jean jeff " +
		"jeffrey jennifer jenny jeremy jessica jim joan joe john jonathan jorge jose joseph joshua josé juan judith " +
		"julia julie justin karen karl kate katherine kathleen keith kelly kenji kenneth kevin kim kimberly kyle larry " +
		"lars laura lauren lee leo li liam linda lisa liu luca lucas lucy luis luke manuel marco marcus margaret maria " +
		"marie mario mark marta martha martin mary maría matt matthew maya megan mei melissa mia michael michelle " +
		"miguel mike mohamed mohammed monica muhammad nancy natalia natalie nathan neil nicholas nick nicole nina noah " +
		"olga oliver olivia omar oscar pablo pamela patricia patrick paul paula pedro peter philip pierre priya rachel " +
		"rahul raj ravi raymond rebecca ricardo richard robert roberto roger ronald rosa ruth ryan sam samantha samuel " +
		"sandra sara sarah scott sean sergei sharon simon sofia sophia sophie stefan stephanie stephen steve steven " +
		"susan teresa thomas tim timothy tom tony tyler victor victoria vincent walter wang wei william yuki yusuf " +
		"zhang zoe "}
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

	// neverInNames are words of grammar, and of the sentence that follows a name.
	neverInNames = "的了是在与及或吗呢吧啊呀哦我你他她它们这那就也都还想要请把被给从到去说已很不没因等住男女该又再让对"
	// endsNouns end the words that look like a name after a hint: 江苏人, 高血压.
	endsNouns = "人者员师部省市县区族病症炎压痛疼癌们性式品业类户费单表率店厂馆局院处司校站"
)

var (
	doubleSurnames = wordList{words: " 上官 东方 令狐 公孙 南宫 司徒 司马 呼延 夏侯 宇文 尉迟 慕容 欧阳 歐陽 澹台 独孤 申屠 " +
		"皇甫 端木 西门 诸葛 轩辕 长孙 闻人 "}

	afterNames = wordList{words: " 上周 下周 之前 于今 于昨 今天 今年 住址 借款 先生 入职 出生 办理 医生 卡号 反馈 可以 同学 " +
		"同志 地址 女士 学号 家住 小姐 工号 已经 年龄 微信 性别 手机 手機 投诉 护照 提交 收货 明天 昨天 曾经 本人 来电 " +
		"来自 毕业 现在 现年 申请 电话 目前 签收 经理 老师 联系 表示 诉称 负责 账号 购买 身份 车牌 邮箱 银行 電話 需要 " +
		"预约 "}
	// chineseNotNames start with a surname.
	chineseNotNames = wordList{words: " 万一 万分 严格 严重 于是 付款 付费 任何 任务 任意 何况 何必 何时 余额 信息 全名 全称 " +
		"全部 公司 兰州 关于 关注 关系 冷静 凌晨 包含 包庇 包括 包装 华东 华中 华为 华人 华北 华南 华裔 单位 单号 卫生 " +
		"古代 史上 吉林 向往 周一 周三 周二 周五 周六 周四 周围 周岁 周日 周期 周末 和电 唐朝 国家 国籍 夏天 季度 安全 " +
		"安排 宗教 官方 尚未 居住 常常 常年 常用 常见 常规 年级 年龄 应当 应用 应该 康复 张口 张贴 成功 成员 成绩 房间 " +
		"文件 文化 文字 文本 文档 文科 文章 方便 方向 方式 方案 方法 方面 施工 时候 时间 明细 易于 景点 曾经 来源 来自 " +
		"查询 欧洲 欧美 武汉 段落 毕业 毕竟 毛病 江南 江浙 江苏 江西 温州 温度 温柔 游客 焦虑 牛奶 班级 甘肃 申诉 申请 " +
		"白人 白天 白班 白色 相关 相同 石油 祝福 程序 程度 章节 童年 符号 符合 简介 简单 简称 管理 纪律 罗列 胡说 舒服 " +
		"苏北 苏南 苏州 范围 莫名 蒙古 许可 许多 谢谢 费用 车牌 车辆 郑州 都是 金融 金额 钱包 陈述 雷同 韩国 项目 顾客 " +
		"顾问 颜色 马上 马来 马路 高一 高三 高中 高二 高于 高兴 高度 高手 高效 高校 高烧 高热 高端 高级 高考 高血 黄种 " +
		"黄色 黎明 齐全 龙头 "}
)

var chineseTitles = []string{"先生", "女士", "小姐", "老师", "同学", "经理", "医生", "师傅"}
