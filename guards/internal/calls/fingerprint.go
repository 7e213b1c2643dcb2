package calls

import (
	"github.com/guardrail/guardrail/guards/internal/jsonview"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

// Fingerprint hashes a name and a value, whatever the order of its keys, its white space and its escapes.
func Fingerprint(name string, v guard.Value) uint64 {
	if structured := jsonview.Of(v); structured != "" {
		return Mix(Hash(name), hashJSON(structured))
	}
	return Mix(Hash(name), Hash(v.String()))
}

const fnvOffset, fnvPrime = 14695981039346656037, 1099511628211

// Hash is FNV-1a.
func Hash(s string) uint64 {
	h := uint64(fnvOffset)
	for i := range len(s) {
		h = (h ^ uint64(s[i])) * fnvPrime
	}
	return h
}

// Mix hashes an ordered pair, well enough that a sum of the results identifies a set.
func Mix(a, b uint64) uint64 {
	h := a*0x9e3779b97f4a7c15 + b
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return h ^ h>>31
}

func hashJSON(v jsonview.Value) uint64 {
	h := uint64(v.Kind())
	switch v.Kind() {
	case guard.Object:
		for key, value := range v.Members() {
			h += Mix(Hash(key), hashJSON(value))
		}
	case guard.Array:
		for item := range v.Items() {
			h = Mix(h, hashJSON(item))
		}
	default:
		h = Mix(h, Hash(v.Text()))
	}
	return h
}
