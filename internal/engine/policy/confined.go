package policy

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

const (
	tenantSuffix = ".toml"
	maxFileName  = 255
	maxLinks     = 16
)

var (
	errNoFolder = errors.New("the tenants' folder cannot be read")
	errOutside  = errors.New("is outside the tenants' folder")
	errForeign  = errors.New("belongs to another tenant")
)

// files returns the folder, given what the policy was read from. It does not confine.
func (t Tenants) files(files fs.FS) fs.FS {
	if files == nil {
		return os.DirFS(t.Folder)
	}
	if sub, err := fs.Sub(files, t.Folder); err == nil {
		return sub
	}
	return os.DirFS("")
}

// Has reports whether a tenant has a file. A name that no file in the folder could have has none.
func (t Tenants) Has(files fs.FS, tenant string) (bool, error) {
	name := tenant + tenantSuffix
	_, err := filepath.Localize(name)
	isFileName := err == nil && len(name) <= maxFileName && !strings.ContainsAny(name, `/\`)
	if tenant == "" || !isFileName {
		return false, nil
	}
	in := t.files(files)
	if _, err = fs.Lstat(in, name); err == nil {
		return true, nil
	}
	// A folder that has gone, as with a lost mount, must not switch every tenant's guards off.
	if _, folderErr := fs.Stat(in, "."); folderErr != nil || !errors.Is(err, fs.ErrNotExist) {
		return false, errNoFolder
	}
	return false, nil
}

// Stamp changes when the tenant's file does, or one of the others named.
func (t Tenants) Stamp(files fs.FS, tenant string, others []string) string {
	in := t.files(files)
	var stamp []byte
	for _, name := range append([]string{tenant + tenantSuffix}, others...) {
		if info, err := fs.Stat(in, name); err == nil {
			target, _ := followLinks(in, name)
			stamp = fmt.Appendln(stamp, name, newStamp(info, target))
		}
	}
	return string(stamp)
}

// confined is the tenants' folder as one of them may read it.
type confined struct {
	folder fs.FS
	tenant string
}

// Open implements fs.FS.
func (c *confined) Open(name string) (fs.File, error) {
	name, err := followLinks(c.folder, name)
	if err != nil {
		return nil, err
	}
	if c.isForeign(name) {
		return nil, errForeign
	}
	// Opening a pipe would wait for ever.
	switch info, err := fs.Stat(c.folder, name); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("is not a regular file")
	case info.Size() > maxTenantBytes:
		return nil, errTenantTooLarge
	}
	return c.folder.Open(name)
}

// isForeign reports whether a path is OTHER.toml, OTHER.EXTENSION or under OTHER/, for another tenant.
func (c *confined) isForeign(name string) bool {
	first, rest, isFolder := strings.Cut(name, "/")
	// A Kubernetes volume keeps its files in a folder such as ..2027_01_01, and links to them.
	if isFolder && strings.HasPrefix(first, "..") {
		return c.isForeign(rest)
	}
	owner := first
	if !isFolder {
		owner = strings.TrimSuffix(first, path.Ext(first))
	}
	_, err := fs.Lstat(c.folder, owner+tenantSuffix)
	return owner != c.tenant && err == nil
}

// followLinks returns a file's path with no symbolic link in it, if that stays inside the folder.
func followLinks(folder fs.FS, name string) (string, error) {
	done, links := ".", 0
	for rest := name; rest != ""; {
		if !fs.ValidPath(rest) || strings.Contains(rest, `\`) {
			return "", errOutside
		}
		var step string
		step, rest, _ = strings.Cut(rest, "/")
		next := path.Join(done, step)
		info, err := fs.Lstat(folder, next)
		if err != nil {
			return "", err
		}
		if info.Mode()&fs.ModeSymlink == 0 {
			done = next
			continue
		}
		links++
		target, err := fs.ReadLink(folder, next)
		if err != nil || path.IsAbs(target) || links > maxLinks {
			return "", errOutside
		}
		done, rest = ".", path.Join(done, target, rest)
	}
	return done, nil
}
