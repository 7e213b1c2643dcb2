package pii

// examples has, by label, texts with « and » around what must be marked. All details are invented or reserved.
var examples = map[string][]string{
	"EMAIL": {
		"请发到«kim@example.org»谢谢", "🎉好的 «kim@example.org»!", "use «13800138000@example.org», ok",
		"<«kim.lee+tag@mail.example.co.uk»>.", "'«kim@example.org»'", "f'«kim@example.org»'", "«sean.o'neil@example.ie»",
		"mailto:«kim@example.org»?subject=hi", "«a@example.org»,«b@example.org»;«c@example.org» «d@example.org»",
		"see...«kim@example.org»...", "«josé.núñez@correo.example.es»", "«KIM@EXAMPLE.ORG»", `line\n«kim@example.org»\n`,
		"**«kim@example.org»**", "_«kim@example.org»_", "«kim@example.org».Then go", "«kim@example.xn--p1ai»",
		"«kim.2025550143@example.org»", "to=«kim@example.org»&x=1", "x@y «kim@example.org»", "@«kim@example.org»",
		"«kim@163.com»。", "«ab12345678@example.org»", "«kim@example.org»-and more",
		"GET /unsubscribe?email=«kim%40example.org»&x=1", "https://example.org/reset?user=«ana.ruiz%40example.com»",
		"POST body: name=Ana&mail=«ana%2Bshop%40example.com»", "/api/users/«ana%40example.com»/orders",
		"next=%2Fjoin%3Fto%3D«kim%2540example.org»", "to=«13800138000%40example.org»", "<to>«kim&#64;example.org»</to>",
		"«kim@studio.photography»", "«kim@126.com» «kim@189.cn»", "«kim@openssh.com»",
		"«a.very.long.name.that.goes.on.and.on.for.quite.a.while@first-long-label-of-a-domain-that-also-goes-on-and-on.example.org»",
	},
	"PHONE": {
		"Call «(202) 555-0143» or «+44 20 7946 0958».", "手机：«１３８００１３８０００»，谢谢", "«202-555-0143» «202-555-0144»",
		"«13800138000» «13900139000»", "«13800138000»/«13900139000»、«15000150000»", "«138 0013 8000» «139-0013-9000»",
		"«+86 138 0013 8000»", "«(+86) 13800138000»", "«+8613800138000»", "«0086-13800138000»", "«86-13800138000»",
		"«010-12345678转801»", "（«0755-1234567»）", "«(021) 61234567»", "拨打«400-820-8820»", "电话是«62345678»", "vx«13800138000»",
		"«202.555.0143»", "«1-800-555-0199»", "«001-202-555-0143x123»", "«+1 (202) 555-0143 ext. 12», ok", "«202 555 0143»",
		"«202 555 0143» «202 555 0144»", "(«202-555-0143»)", "«(202)555-0143»-Office", "«202–555–0143»", "«+1.2025550143»",
		"«+41 (0)44 668 18 00»", "«+33 1 99 00 12 34» «+33 6 39 98 12 34»", "«+49 30 901820» today", "«+91 98765 43210»",
		"«+852 2123 4567» 24 hours", "«+1 202 555 0143» 24 hours", "«+7 (495) 123-45-67»", "«+55 11 91234-5678»", "«+81-3-1234-5678»",
		"«+682 21 234»", "Tel «0369-602 90»", "Tel «(06 1) 234 5678»", "«(+44 20) 7946 0958»", "on «+ 44 20 7946 0958»", "«0044 20 7946 0958»", "on «020 7946 0958» now", "«06 39 98 12 34»", "«(11) 91234-5678»", "«0491 570 156»",
		"Phone:\n«555 0143»\n\nRoom: 230 1077 High Street", "Tel.«5550143»", "tel«2025550143»", "phoneNumber=«2025550143»",
		"call me on «612 345 678» 3 times", "my number is «91234567»", "«612 34 56» (office)", "«2025550143» is my cell",
		"Desk: «2025550143»", "Fax «030/901820»", "Mobile: «020 7946 0958» «020 7946 0959»", "room 12 «202-555-0143»",
		"1,«13800138000»,2", "4242 «202-555-0143» 99", "12345678901234567890123456789 «13800138000»", "«555-123-4567»",
		"Phone: «202-555-0143» 10:30", "1+«13800138000»", "1.«13800138000»是我的手机",
		"to=«%2B442079460958»&x=1", "tel=«202+555+0143»", "q=«202%20555%200143»", "<phone>«5550143»</phone><total2>5550144</total2>",
		"/users/«13800138000»/orders", "username=«13800138000»", "send the code to «13800138000»", "«13800138000»年龄30",
	},
	"CREDIT_CARD": {
		"cards «4242 4242 4242 4242», «2223000000000007» and «6200000000000000000»", "«4111-1111-1111-1111»", "«3782 822463 10005»",
		"«3056 930902 5904»", "«4222222222222»", "«3530111333300000»", "«6011111111111117»", "卡号«6205 5000 0000 0000 004»。",
		"«4242 4242 4242 4242» 123", "«4242 4242 4242 4242» 12/27", "«4111111111111111» «5555555555554444»",
		"«4111 1111 1111 1111» «5555 5555 5555 4444»", "1234 «4111 1111 1111 1111»", "card «9000000000000001»", "cc«4111111111111111»",
		"«4111111111111111»|12|27", "«2200000000000004»", "«4111111111111111»-12/27",
		"card=«4242+4242+4242+4242»", "pan=«4242%204242%204242%204242»", "account number «4111111111111111»",
	},
	"IBAN": {
		"IBAN «DE89 3704 0044 0532 0130 00» please", "«gb82west12345698765432»", "«GB82 WEST 1234 5698 7654 32» 10 euros",
		"«NO9386011117947»", "账号«FR14 2004 1010 0505 0001 3M02 606»谢谢", "«MT84 MALT 0110 0001 2345 MTLC AST0 01S»",
		"«BE68-5390-0754-7034» «NL91ABNA0417164300»", "IBAN«DE89370400440532013000»", "DE00 «DE89370400440532013000»",
		"«QA58DOHB00001234567890ABCDEFG»", "«IT60 X054 2811 1010 0000 0123 456»", "«DE 89 370 400 440 532 013 000»",
	},
	"US_SSN": {"«536-22-8726»", "SSN «536228726»", "social security number is «536 22 8726».", "«536-22-8726» «536-22-8727»"},
	"CN_ID":  {"身份证«11010119000101009x»", "«11010519491231002X»。", "«110105 19491231 002X»", "身份证号«110105491231002»"},
	"IP_ADDRESS": {
		"from «2001:db8::7:1a» today", "«203.0.113.7».", "«203.0.113.7»:8080", "«198.51.100.1» «198.51.100.2»", "[«2001:db8::1»]:443",
		"«198.51.100.1»-«198.51.100.9»", "http://«203.0.113.7»/a", "«2001:0db8:0000:0000:0000:ff00:0042:8329».", "服务器«1.2.3.4»挂了",
		"IPv6:«2001:db8::1»", "::ffff:«203.0.113.7»", "root@«203.0.113.7»", "10.0.0.1 «203.0.113.7»", "«2001:db8::1»: refused",
		"login from «5.9.10.11»", "«8.8.8.8»:53", "http://«1.1.1.1»/", "«3.12.167.2»",
	},
	"PASSPORT": {
		"我的护照号是«E00000001»，请登记。", "My passport number is «X00000001».", `{"passportNo": "«C01X00T47»"}`, "<passport>«000000001»</passport>",
		"passport (US): «000000001»", "护照«E00000001»和«EA0000002»", "港澳通行证号码：«C00000001»", `<f name="passport" value="«X00000001»"/>`,
	},
	"DRIVING_LICENCE": {"driving licence no. «SAMPL753116SM9IJ»", "Driver’s License #«D0000001»", "drivers_license=«000000001»", "驾驶证档案编号«110000000001»"},
	"US_ITIN":         {"my ITIN is «900700001»", "Taxpayer ID: «900 70 0001»"},
	"BANK_ACCOUNT": {
		"routing number «011000015», account number «000123456789»", "Acct #«00012345»", "account: «31926819»",
		"sort code «00-11-22» account no. «31926819»", "工行卡号«6222 0200 0000 0000 001»", "<accountNumber>«31926819»</accountNumber>",
	},
	"UK_NHS":  {"NHS no: «9990000018»", "her NHS number is «999-000-0018»."},
	"UK_NINO": {"National Insurance number is «QQ123456C».", "nino=«qq123456c»"},
	"CRYPTO_WALLET": {
		"pay «1BitcoinEaterAddressDontSendf59kuE».", "«bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t4»", "«0x000000000000000000000000000000000000dEaD»",
		"«bc1p0xlxvlhemja6c4dqv22uapctqupfhlxm9h8z3k2e72q4k9hcz7vqzk5jj0»", "钱包地址：«0x00000000000000000000000000000000000a11ce»",
	},
	"CN_PLATE": {"我的车牌号是«京A00001»，请登记", "«粤B·D00001»的车主", "车辆«沪C 0001学»"},
	"CHAT_ID":  {"加我QQ«10000001»", "我的微信是«kimlee»", "WeChat ID: «wxid_00ab12»"},
	"STREET_ADDRESS": {
		"收货地址：«浙江省杭州市西湖区示例路88号3幢502室»，谢谢", "我住在«朝阳区示例小区3-2-502»然后坐地铁", "家住«示例县青山镇河口村三组»",
		"地址是«上海市示例路100弄5号1201»电话稍后给", "My address is «12 Example St., Apt 4B, Springfield, IL 62704». Thanks",
		"Ship to: «PO Box 123, Austin, TX 78701»", "Address: «Musterstraße 5, 10115 Berlin»", "address is «12 rue de la Paix, 75002 Paris» and",
		`"address1": "«12 Example Drive»"`, "i live at «12 example street» now", "Address:\n«12 Example Road\nLeeds LS1 4AB»\nRegards",
		"address=«12+Example+St»&x=1", "We moved to «7 Example Lane». Then", "<street>«12 Example Way»</street>",
	},
	"PERSON_NAME": {
		"姓名：«张三»，性别：男", "我叫«欧阳娜»今年三十", "收件人«李明华»电话稍后给", "联系人：«王先生»", "姓名：«阿依古丽·买买提»", "联系人：«张三»、«李四»",
		"my name is «Jean-Luc van der Berg» and I", "My name is «Ana». I", "my name is «ana ruiz», hi", `{"first_name": "«Szabina»", "lastName": "«O'Neil»"}`,
		"Name: «Krisztián Szöllösy»\nAge: 41", `"name": "«Ana Ruiz»"`, "<surname>«Núñez»</surname>", "Cardholder: «ANA M. RUIZ»",
	},
	"": {
		"收件人：«张三» «13800138000» 地址：«示例市中山路8号» «138 0013 8000»", "微信«13800138000»",
		"电话«13800138000»身份证«11010119000101009x»", "«536-22-8726» «4111111111111111» «203.0.113.7» «202-555-0143» «kim@example.org»",
	},
}

var ordinary = []string{
	"ts=1760000000008 id=40000000-0000-4004-a000-00000000abcd",
	"f :: Int; items[1::]; std::vector; listen on 127.0.0.1; npm i left-pad@1.3.0",
	"On 2026-03-14 we shipped 1,250,000 units; pi is 3.1415926535.",
	"ssh deploy@build.example.org, icon@2x.png, git@example.org:a/b.git, @app.route, user@localhost, a@b.dot(c), postgres://app:pw@db.example.org",
	"10.1.2.3 172.16.0.1 192.168.1.1 169.254.0.1 255.255.255.0 0.0.0.0 224.0.0.1 fe80::1 ::1 fd00:1:2:3:4:5:6:7 300.1.1.1",
	"version 1.2.3.4, v2.3.4.5, Chrome/120.0.6099.71, pkg==4.8.0.76, Section 4.1.2.3, OID 1.3.6.1.4.1, 1.0.0.0",
	"at 12:30:45, MAC 00:1a:2b:3c:4d:5e, 2026:03:14 10:00:00, a[100::2], add::face, 2024:12:31",
	"call it on 2026-03-14 10:30, or phone on 14.03.2026, phone sales in 2019-2020", "call the function 1000000 times",
	"order 13800138000, 订单号：13800138000", "4111111111111112 and 1111111111111117", "0.4111111111111111 0.13800138000",
	"000-12-3456 666-12-3456 900-12-3456 536-00-8726 536-22-0000, 536228726", "110105194912310021 110105194902300020",
	"DE88 3704 0044 0532 0130 00", "at +40.712776, -74.005974; x+12345678; +1000000000", "ISBN 978-0-306-40615-7, 0-306-40615-2",
	"100 200 3000 4000, 01 02 03 04 05, 0101 1010 110, 02134-1234", "Nature (2019) 123-145", "1500000 mobile users", "10.1016/0020-0190(88)90066-X",
	"To reach 40,000 steps takes 40,000 / 6800 hours", "the mobile market is worth 1 250 000 000", "手机销量达到12345678台",
	`{"text":"91480041"}`, "2147483647 4294967296 9223372036854775807", "contact us at 370 3911 Fourth Avenue",

	// Amounts, sizes and ids.
	"The disk holds 17179869184 bytes", "Transferred 15032385536 bytes in 40 s", "World GDP rose by 15000000000 dollars",
	"去年营收15000000000元", "总播放量13500000000次", "2^34 = 17179869184", "--memory=17179869184", "API call took 12345678 ns",
	"https://github.com/acme/app/actions/runs/18234567890", "gh run view 18234567890 --log", `viewBox="0 0 512 512 1024"`,
	"Breakpoints: 480 768 1024", "Prices: 250 500 1000", "assert total(rows) == 13500000001",
	"  * Drop a needless call\n\n2.4.0 / 2025-06-11\n==================", "- Shorter error messages\n\n## 0.9.3 / 2024-01-30",
	"1d 0f ff 04 04 03 02 05 a0 30", "retry_call(12345678)", "int64(4111111111111111)", "{4111111111111112, 4111111111111111}",

	// Versions and sections.
	"Rails 7.1.3.4 is out", "activerecord (7.1.3.4)", "opencv-python 4.8.0.74", "types-requests-2.31.0.6-py3-none-any.whl",
	"Linux 5.15.153.1-microsoft-standard-WSL2", "org.example:lib:2.13.4.2", "## [1.42.3.0] - 2026-01-02", "## 2.3.1.4 Retry rules",
	"§ 6.4.2.1", "Table 3.1.2.1", "见第4.2.1.3节", `"pandas-stubs": "2.1.4.23"`, "numpy 1.26.4\nopencv-python 4.9.0.80",
	"See sections 4.2.1.3 and 4.2.1.7 of the standard.", `<path d="M0 0a8 8 0 0 1 6.3 5.12.5.5 0 1 0 1z"/>`, "upgrade from 7.1.3.4",

	// Code and packages.
	"out = x@self.weight", "this@LoginActivity.startActivity(i)", "patches/left-pad@1.3.0.patch", "pkg@1.2.3.tar.gz",
	"npm i app@1.0.0-rc.final", "Formula/node@20.rb", "Ciphers aes256-gcm@openssh.com,aes128-ctr",
	"pip install git+https://example.org/lib.git@release-1.beta", `label = row["state@OData.Community.Display.V1.FormattedValue"]`,

	// No cue, or a label without its value.
	"X00000001 QQ123456C 900-70-0001 9990000018 31926819 Ana Ruiz, 12 Example Road, 最新A12345型号",
	"1BitcoinEaterAddressDontSendf59kuF 0x00000000000000000000000000000000000a11ce bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t5",
	"My passport expires on 2031-03-14.", "npm i passport@0.7.0", "a passport costs $130000", "The NHS treated 1600000 people",
	"bank account balance is 1234567", "account: 111122223333", "护照丢了，订单号12345678", "微信Android版", "账户余额1234567元",
	"name: Run Tests", "firstName: String", `Name: "Hello World"`, "file name: Ana Ruiz", `"first_name": "First Name"`, "My name is Claude.",
	"address = 0x7ffe12", "the address is 4 bytes long", "we moved to 3 other teams", "IP地址是动态的", "我住在市中心", "地址栏输入网址",
	"姓名：必填", "联系人方式", "患者高血压，", "我是江苏人。", "我叫他过来", "客户张口就骂", "姓名|金额",
}
