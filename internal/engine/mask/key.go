package mask

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
)

// idLength is the number of hex digits in a mask's id.
const idLength = 8

// version is the first byte of a stored key and of all that is encrypted under it.
const version = 1

const secretBytes = 32

// Key makes ids, and encrypts what leaves the process but must come back. It is safe for concurrent use.
type Key struct {
	ids, names, nonces []byte
	aead               cipher.AEAD
}

// NewKey derives a Key from a secret.
func NewKey(secret []byte) *Key {
	derive := func(purpose string) []byte {
		// Neither this nor AES can fail with a key of this length.
		key, _ := hkdf.Key(sha256.New, secret, nil, "guardrail v1 "+purpose, secretBytes)
		return key
	}
	block, _ := aes.NewCipher(derive("encryption"))
	aead, _ := cipher.NewGCM(block)
	return &Key{ids: derive("ids"), names: derive("names"), nonces: derive("nonces"), aead: aead}
}

// Generate returns a random key in the form that is stored: its version, and then its secret.
func Generate() []byte {
	stored := make([]byte, 1+secretBytes)
	stored[0] = version
	_, _ = rand.Read(stored[1:])
	return stored
}

// Stored reads what Generate returned.
func Stored(stored []byte) (*Key, error) {
	if len(stored) != 1+secretBytes || stored[0] != version {
		return nil, errors.New("the mask key in the store is of a later version, or damaged")
	}
	return NewKey(stored[1:]), nil
}

func digest(key []byte, tenant string, value []byte) []byte {
	h := hmac.New(sha256.New, key)
	fmt.Fprintf(h, "%d:%s", len(tenant), tenant)
	h.Write(value)
	return h.Sum(nil)
}

// ID returns the id of a tenant's value.
func (k *Key) ID(tenant, value string) string {
	return hex.EncodeToString(digest(k.ids, tenant, []byte(value))[:idLength/2])
}

// Digest names a tenant's data in the store, where a plain hash would confirm a guess at it.
func (k *Key) Digest(tenant string, data []byte) string {
	return hex.EncodeToString(digest(k.names, tenant, data))
}

// Encrypt gives the same bytes for the same text, so that a stream and a whole reply agree.
func (k *Key) Encrypt(tenant string, plain []byte) []byte {
	nonce := digest(k.nonces, tenant, plain)[:k.aead.NonceSize()]
	return k.aead.Seal(append([]byte{version}, nonce...), nonce, plain, []byte(tenant))
}

// Decrypt reports false for what was not encrypted under this key for this tenant.
func (k *Key) Decrypt(tenant string, sealed []byte) ([]byte, bool) {
	header := 1 + k.aead.NonceSize()
	if len(sealed) < header || sealed[0] != version {
		return nil, false
	}
	plain, err := k.aead.Open(nil, sealed[1:header], sealed[header:], []byte(tenant))
	return plain, err == nil
}

// envelopePrefix is "guardrail" in base64, so that an envelope is base64 like the signature that it stands in for.
const envelopePrefix = "Z3VhcmRyYWls"

// Envelope is Encrypt, as text.
func (k *Key) Envelope(tenant string, plain []byte) string {
	return envelopePrefix + base64.StdEncoding.EncodeToString(k.Encrypt(tenant, plain))
}

// IsEnvelope reports whether text may have come from Envelope.
func IsEnvelope(text string) bool { return strings.HasPrefix(text, envelopePrefix) }

// Open undoes Envelope.
func (k *Key) Open(tenant, envelope string) ([]byte, bool) {
	sealed, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(envelope, envelopePrefix))
	if err != nil {
		return nil, false
	}
	return k.Decrypt(tenant, sealed)
}
