package pii

type kind uint8

const (
	none kind = iota
	email
	phone
	creditCard
	iban
	usSSN
	cnID
	ipAddress
	passport
	drivingLicence
	usITIN
	bankAccount
	ukNHS
	ukNINO
	cryptoWallet
	cnPlate
	chatID
	streetAddress
	personName
)

// names are the values of the key types. A mask is the name in capitals.
var names = [...]string{
	email:          "email",
	phone:          "phone",
	creditCard:     "credit_card",
	iban:           "iban",
	usSSN:          "us_ssn",
	cnID:           "cn_id",
	ipAddress:      "ip_address",
	passport:       "passport",
	drivingLicence: "driving_licence",
	usITIN:         "us_itin",
	bankAccount:    "bank_account",
	ukNHS:          "uk_nhs",
	ukNINO:         "uk_nino",
	cryptoWallet:   "crypto_wallet",
	cnPlate:        "cn_plate",
	chatID:         "chat_id",
	streetAddress:  "street_address",
	personName:     "person_name",
}

// An item is a finding in a window of the text.
type item struct {
	kind       kind
	start, end int
}
