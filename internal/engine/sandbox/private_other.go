//go:build !unix

package sandbox

// isPrivate trusts the access list that a folder inherits on Windows, where the user's cache folder is private.
func isPrivate(string) bool { return true }
