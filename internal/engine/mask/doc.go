// Package mask makes masks that can be restored.
//
// With the template "[{label}_{id}]", a [Set] turns kim@example.org into [EMAIL_3f9a1c2e] and remembers the pair.
// The id is a keyed hash of the tenant and the value. So the same value has the same mask on every turn and on every
// replica, which prompt caches and signed thinking need, and nobody without the [Key] can test a guess against it.
//
// A Set lasts for one exchange, and restores only what that exchange masked.
package mask
