package pii

// country returns the length of the calling code that starts digits, or 0, and the bounds of a number's length there.
func country(digits []byte) (code, shortest, longest int) {
	if digits[0] == '1' || digits[0] == '7' {
		return 1, 10, 10
	}
	switch string(digits[:2]) {
	case "45", "47", "65":
		return 2, 8, 8
	case "27", "33", "34", "40", "41", "48", "56", "93", "94":
		return 2, 9, 9
	case "31", "32", "36", "51", "53", "61", "66":
		return 2, 8, 9
	case "30", "57", "58", "90", "91", "98":
		return 2, 10, 10
	case "20", "44", "81", "84", "92":
		return 2, 9, 10
	case "46", "60", "63", "64", "82", "95":
		return 2, 7, 10
	case "52", "54", "55", "86":
		return 2, 9, 11
	case "39", "49":
		return 2, 7, 11
	case "43", "62":
		return 2, 7, 12
	case "28", "83", "89":
		return 0, 0, 0
	}
	switch string(digits[:3]) {
	case "852", "853", "965", "968", "973", "974":
		return 3, 8, 8
	case "351", "380", "420", "421", "966":
		return 3, 9, 9
	case "298", "299", "376":
		return 3, 6, 6
	case "247", "290", "500", "508", "672", "676", "677", "678", "681", "682", "683", "685", "686", "687", "688", "690", "597":
		return 3, 4, 8
	case "999":
		return 0, 0, 0
	}
	if digits[0] == '0' {
		return 0, 0, 0
	}
	return 3, 7, 10
}
