package mcp

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/state"
)

const pinVersion = 1

// A pin is the stored form of a tool's definition as it was first seen, or last accepted.
type pin struct {
	Version int `json:"version"`
	// Digest is of what the server sent. Definition is that after masking, for a person to compare.
	Digest     string          `json:"digest"`
	Definition json.RawMessage `json:"definition"`
}

// A changed definition waits as an approval. Its own tenant keeps it from crowding out those of calls.
const (
	heldTenant   = "mcp-definitions"
	heldGuard    = "pinned-tools"
	heldLifetime = 30 * 24 * time.Hour
)

// holdIfChanged returns why a definition is held, or nil. The judge fails if the store does.
func (j *judge) holdIfChanged(name string, definition, masked jsondoc.Value) error {
	store := j.Policy.Store()
	key := fmt.Sprintf("mcp-tool-%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", j.Name, name)))
	now := pin{pinVersion, digestOf(definition), masked.JSON()}
	stored, err := store.Get(j.ctx, key)
	if err == nil && stored == nil {
		stored, err = store.PutNew(j.ctx, key, jsondoc.Encode(now), 0)
	}
	var before pin
	if err == nil {
		before, err = readPin(stored)
	}
	if err != nil || before.Digest == now.Digest {
		return j.storeFailed(err)
	}

	change := jsondoc.Object{}.Text("name", name).Add("before", before.Definition).Add("after", now.Definition)
	approval, status, err := store.Claim(j.ctx, key+"-"+before.Digest+"-"+now.Digest, state.Approval{
		ID: rand.Text(), Tenant: heldTenant, Stage: abi.ToolResult, Guard: heldGuard,
		Reason: "a tool's definition has changed", Subject: change.JSON(), Expires: time.Now().Add(heldLifetime),
	})
	switch {
	case err != nil:
		return j.storeFailed(err)
	case status == state.Approved:
		return j.storeFailed(store.Put(j.ctx, key, jsondoc.Encode(now), 0))
	case status == state.Rejected:
		return errors.New("this tool's definition has changed, and the change was rejected")
	}
	j.trail.Event("tool_held", "tenant", j.Tenant, "run_id", j.connection.Run.RunID, "approval_id", approval.ID)
	return fmt.Errorf("this tool's definition has changed, so it is held until the user accepts that by running `%s %s`",
		j.AcceptCommand, approval.ID)
}

func readPin(stored []byte) (p pin, _ error) {
	if json.Unmarshal(stored, &p) != nil || p.Version != pinVersion {
		return p, errors.New("a pinned definition is damaged, or is from a later release; upgrade guardrail, or give the server a new --name")
	}
	return p, nil
}

func (j *judge) storeFailed(err error) error {
	if err != nil {
		j.fail(fmt.Errorf("tool definitions cannot be compared with those first seen: %w", err))
	}
	return err
}
