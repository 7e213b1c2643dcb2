package policy

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/mask"
	"github.com/guardrail/guardrail/internal/engine/table"
)

// Bounds of a tenant's policy. Its text is read outside any sandbox, so that has the tightest.
const (
	maxTenantGuards = 32
	maxTenantName   = 64
	maxTenantTOML   = 64 << 10
	maxTenantFiles  = 64
	maxTenantBytes  = 16 << 20
)

// Tenants says where tenants' own guards are, and what each tenant may use. Folder is empty if they have none.
type Tenants struct {
	Folder           string
	Memory, Patterns uint64
	Timeout          time.Duration
}

func (l *loader) readTenants(root *table.Table, file string) {
	folder, t := root.String("tenants"), table.New(root.Table("tenant_quota"))
	l.Tenants = Tenants{
		Memory:   cmp.Or(t.Size("memory"), defaultMemory),
		Patterns: cmp.Or(t.Size("patterns"), 32<<20),
		Timeout:  cmp.Or(t.Duration("timeout"), 10*time.Second),
	}
	if err := t.Done("key"); err != nil {
		root.Fail("[tenant_quota]: %w", err)
	}
	if !root.Has("tenants") {
		if root.Has("tenant_quota") {
			root.Fail(`[tenant_quota] needs tenants = "FOLDER" at the top of the file`)
		}
		return
	}
	l.Tenants.Folder = l.resolve(file, folder)
	in := l.Tenants.files(l.files)
	if info, err := fs.Stat(in, "."); err != nil || !info.IsDir() {
		root.Fail(`"tenants": %s is not a folder; create it`, l.Tenants.Folder)
	}
	if l.holds(l.Tenants.Folder, file) {
		root.Fail(`"tenants": tenants can read what is in %s, this policy included; give them a folder of their own`, l.Tenants.Folder)
	}
}

// holds reports whether a file lies in or under a folder.
func (l *loader) holds(folder, file string) bool {
	if l.files == nil {
		folder, _ = filepath.Abs(folder)
		file, _ = filepath.Abs(file)
	}
	relative, err := filepath.Rel(folder, file)
	return err == nil && filepath.IsLocal(relative)
}

// Load reads a tenant's guards. Files is what the policy was read from. The names in the result and in errors start at the folder.
func (t Tenants) Load(files fs.FS, tenant string) (*Policy, error) {
	in := t.files(files)
	if files == nil {
		// A root also stops a link that is swapped in after its path was checked.
		root, err := os.OpenRoot(t.Folder)
		if err != nil {
			return nil, errNoFolder
		}
		defer root.Close()
		in = root.FS()
	}
	l := &loader{files: &confined{folder: in, tenant: tenant}, tenant: tenant, digest: sha256.New(), included: map[string]bool{}}
	l.Tenants = t
	p, err := l.loadAll(tenant + tenantSuffix)
	if err != nil {
		return nil, err
	}
	for _, g := range p.Guards {
		g.ID = fmt.Sprintf("tenant %q %s", tenant, g.ID)
	}
	return p, nil
}

// checkTenantKeys refuses what would let a tenant loosen the baseline, or use what others share.
func (l *loader) checkTenantKeys(g *Guard, t *table.Table) {
	if l.tenant == "" {
		return
	}
	g.Tenant = l.tenant
	switch {
	case len(l.Guards) >= maxTenantGuards:
		t.Fail("a tenant can have at most %d entries", maxTenantGuards)
	case len(g.Name) > maxTenantName:
		t.Fail(`a tenant's "name" can have at most %d bytes`, maxTenantName)
	case len(g.Grant) > 0:
		t.Fail(`a tenant cannot "grant" itself a capability`)
	case g.Background:
		t.Fail(`a tenant cannot use the queue of "background" guards; use action = "log"`)
	case g.Mask.Restore:
		t.Fail(`a tenant cannot "restore", which could bring back a value that the baseline masks`)
	case g.Mask.Template != mask.Plain:
		t.Fail(`a tenant cannot choose its "mask"; leave the key out`)
	case g.Action == Redact && g.Stage == abi.ToolCall:
		t.Fail(`a tenant cannot redact a tool call, which would change what the baseline has passed; block it or ask`)
	case g.Timeout > l.Tenants.Timeout:
		t.Fail(`"timeout" is above a tenant's quota of %s`, l.Tenants.Timeout)
	case g.hasMemory && g.Memory > l.Tenants.Memory:
		t.Fail(`"memory" is above a tenant's quota of %s`, humanize.IBytes(l.Tenants.Memory))
	}
	g.Memory = min(g.Memory, l.Tenants.Memory)
}

var errTenantTooLarge = errors.New("is past a tenant's limit: 64 KiB for a TOML file, and 64 files of 16 MiB in all")

// chargeTenant counts a file each time that it is read, since each entry keeps a copy.
func (l *loader) chargeTenant(size int) error {
	l.reads++
	l.bytesRead += size
	if l.tenant != "" && (l.reads > maxTenantFiles || l.bytesRead > maxTenantBytes) {
		return errTenantTooLarge
	}
	return nil
}
