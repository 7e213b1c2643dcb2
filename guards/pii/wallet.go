package pii

import (
	"crypto/sha256"
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
)

const (
	maxWallet = 64

	base58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
	bech32 = "qpzry9x8gf2tvdw0s3jn54khce6mua7l"

	walletStarts = `\b(?:[13LMDT][0-9A-Za-z]{25}|(?:bc|ltc|BC|LTC)1|0x[0-9A-Fa-f]{40})`
)

// walletAt reads an address whose form leaves no doubt.
func walletAt(s string, start int) item {
	if strings.IndexByte("013LMDTBbl", s[start]) < 0 || !scan.IsAlnum(scan.At(s, start+25)) || handleChars[scan.At(s, start-1)] {
		return item{}
	}
	word := s[start:alnum.Skip(s[:min(len(s), start+maxWallet)], start)]
	if len(word) < 26 {
		return item{}
	}
	// Ethereum puts a checksum in the case of the letters, and nothing else writes hex that way.
	isMixed := strings.ContainsAny(word, "abcdef") && strings.ContainsAny(word, "ABCDEF")
	isEthereum := isHexAddress(word) && (isMixed || speaksOfPayment(s[max(0, start-cueBytes):start]))
	if isEthereum || isBase58Check(word) || isBech32(word) {
		return item{cryptoWallet, start, start + len(word)}
	}
	return item{}
}

func speaksOfPayment(before string) bool {
	before = strings.ToLower(before)
	for _, word := range [...]string{"address", "send", "sent", "transfer", "pay", "地址", "转账", "收款"} {
		if strings.Contains(before, word) {
			return true
		}
	}
	return false
}

// wallet reads an address that has no checksum: Ethereum's in one case, or Solana's.
func (v slot) wallet() (end int) {
	end = alnum.Skip(v.s[:min(len(v.s), v.start+maxWallet)], v.start)
	word := v.s[v.start:end]
	isBase58 := len(word) >= 32 && len(word) <= 44 && strings.Trim(word, base58) == "" && hexDigits.Skip(word, 0) < len(word)
	if isBase58 || isHexAddress(word) {
		return end
	}
	return 0
}

func isHexAddress(word string) bool {
	return len(word) == 42 && word[:2] == "0x" && hexDigits.Skip(word, 2) == 42
}

// isBase58Check knows the older addresses of Bitcoin, and those of Litecoin, Dogecoin and Tron.
func isBase58Check(word string) bool {
	if len(word) > 34 {
		return false
	}
	var decoded [25]byte
	for _, c := range []byte(word) {
		carry := strings.IndexByte(base58, c)
		if carry < 0 {
			return false
		}
		for i := len(decoded) - 1; i >= 0; i-- {
			carry += 58 * int(decoded[i])
			decoded[i] = byte(carry)
			carry >>= 8
		}
	}
	sum := sha256.Sum256(decoded[:21])
	sum = sha256.Sum256(sum[:])
	return [4]byte(sum[:]) == [4]byte(decoded[21:])
}

// isBech32 knows the SegWit addresses of Bitcoin and Litecoin (BIP 173 and BIP 350).
func isBech32(word string) bool {
	network, data, _ := strings.Cut(strings.ToLower(word), "1")
	if network != "bc" && network != "ltc" {
		return false
	}
	sum := uint32(1)
	for _, c := range []byte(network) {
		sum = bech32Step(sum, c>>5)
	}
	sum = bech32Step(sum, 0)
	for _, c := range []byte(network) {
		sum = bech32Step(sum, c&31)
	}
	for _, c := range []byte(data) {
		value := strings.IndexByte(bech32, c)
		if value < 0 {
			return false
		}
		sum = bech32Step(sum, byte(value))
	}
	return sum == 1 || sum == 0x2bc830a3
}

func bech32Step(sum uint32, value byte) uint32 {
	next := sum&0x1ffffff<<5 ^ uint32(value)
	for bit, generator := range [...]uint32{0x3b6a57b2, 0x26508e6d, 0x1ea119fa, 0x3d4233dd, 0x2a1462b3} {
		if sum>>(25+bit)&1 != 0 {
			next ^= generator
		}
	}
	return next
}
