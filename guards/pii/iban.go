package pii

import "github.com/guardrail/guardrail/guards/internal/scan"

// ibanCountries lists, by length, the countries of the IBAN registry and those that use the format outside it.
var ibanCountries = [...]string{
	15: "NO",
	16: "BE",
	18: "DK FI FK FO GL NL SD AX",
	19: "MK SI",
	20: "AT BA EE KZ LT LU MN XK",
	21: "CH HR LI LV",
	22: "BG BH CR DE GB GE IE ME RS VA",
	23: "AE GI IL IQ OM SO TL",
	24: "AD CZ ES MD PK RO SA SE SK TN VG",
	25: "LY PT ST AO CV GW MZ",
	26: "IS TR DZ IR",
	27: "BI DJ FR GR IT MC MR SM CF CG CM GA GQ KM MG TD GF GP MQ NC PF RE YT",
	28: "AL AZ BY CY DO GT HN HU LB NI PL SV BF BJ CI MA ML NE SN TG",
	29: "BR EG PS QA UA",
	30: "JO KW MU YE",
	31: "MT SC",
	32: "LC",
	33: "RU",
}

var ibanLengths = func() (lengths [26][26]uint8) {
	for length, codes := range ibanCountries {
		for i := 0; i < len(codes); i += 3 {
			lengths[codes[i]-'A'][codes[i+1]-'A'] = uint8(length)
		}
	}
	return lengths
}()

func ibanAt(s string, start int) item {
	if !scan.IsLetter(s[start]) || !scan.IsLetter(scan.At(s, start+1)) {
		return item{}
	}
	var buf [len(ibanCountries)]byte
	chars := buf[:ibanLengths[s[start]|0x20-'a'][s[start+1]|0x20-'a']]
	end := start
	for i := range chars {
		if c := scan.At(s, end); i >= 2 && (c == ' ' || c == '-') {
			end++
		}
		if chars[i] = scan.At(s, end); !scan.IsAlnum(chars[i]) || (i == 2 || i == 3) && !scan.IsDigit(chars[i]) {
			return item{}
		}
		end++
	}
	if len(chars) == 0 || scan.IsAlnum(scan.At(s, end)) {
		return item{}
	}
	rest := 0
	for i := range chars {
		if c := chars[(i+4)%len(chars)]; scan.IsDigit(c) {
			rest = (rest*10 + int(c-'0')) % 97
		} else {
			rest = (rest*100 + int(c|0x20-'a') + 10) % 97
		}
	}
	if rest != 1 {
		return item{}
	}
	return item{iban, start, end}
}
