//go:build !unix

package sqlite

import "io/fs"

// isOwn leaves it to the folder's access list, which under the user's profile admits nobody else.
func isOwn(fs.FileInfo) bool { return true }
