// Package redis lets a policy keep its counters and approvals in Redis, so that replicas share them.
// Importing it is all that an application does:
//
//	import _ "github.com/guardrail/guardrail/host/redis"
package redis

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/guardrail/guardrail/internal/engine/optin"
	"github.com/guardrail/guardrail/internal/engine/state"
)

func init() { optin.Redis = open }

// patience bounds one operation, so that a dead server refuses requests instead of holding them.
const patience = 3 * time.Second

var (
	//go:embed take.lua
	takeSource string
	//go:embed claim.lua
	claimSource string
	//go:embed return.lua
	returnSource string
	//go:embed resolve.lua
	resolveSource string
	//go:embed withdraw.lua
	withdrawSource string
	//go:embed wait.lua
	waitSource string
	//go:embed add.lua
	addSource string

	take     = redis.NewScript(takeSource)
	claim    = redis.NewScript(claimSource)
	giveBack = redis.NewScript(returnSource)
	resolve  = redis.NewScript(resolveSource)
	withdraw = redis.NewScript(withdrawSource)
	wait     = redis.NewScript(waitSource)
	add      = redis.NewScript(addSource)
)

// store implements state.Store. Under its prefix, v1 is the version of this layout:
//
//	counter:KEY       sorted set  event id, by the server's time in microseconds
//	totals:KEY        hash        a run's tokens, under 1 to 4 in the order of state.Totals
//	value:KEY         string      a value, whose own bytes give its format
//	approval:BINDING  hash        id, status, json, and the run_id of the server that approved; expires with the approval
//	returned:TOKEN    string      marks one giving back of an approval as done
//	approval-id:ID    string      the approval's binding
//	pending           sorted set  the bindings that wait, by expiry in milliseconds
//	tenant:DIGEST     sorted set  a tenant's unexpired bindings, likewise
type store struct {
	client *redis.Client
	prefix string
	// acceptLoss is false if every connection has shown that the server keeps what it is given.
	acceptLoss bool
}

func open(url, prefix string, acceptLoss bool) (state.Store, error) {
	options, err := redis.ParseURL(url)
	if err != nil {
		// The cause may quote the URL, and so its password.
		return nil, errors.New(`"url" is not a valid Redis URL, such as redis://localhost:6379/0`)
	}
	options.ContextTimeoutEnabled = true
	options.DialerRetries = 1
	if !acceptLoss {
		// A server that was down at load, or has been replaced since, is judged too.
		options.OnConnect = checkSettings
	}
	return &store{redis.NewClient(options), prefix + ":v1:", acceptLoss}, nil
}

// unavailable keeps the store's own deadline from reading as the caller's.
func unavailable(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the Redis store is unavailable: %s", err.Error())
}

func (s *store) Take(ctx context.Context, key, id string, limit int, window time.Duration) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	taken, err := take.Run(ctx, s.client, []string{s.prefix + "counter:" + key}, id, limit, window.Milliseconds()).Bool()
	return taken, unavailable(err)
}

func (s *store) Release(ctx context.Context, key, id string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return unavailable(s.client.ZRem(ctx, s.prefix+"counter:"+key, id).Err())
}

func (s *store) Wait(ctx context.Context, key string, limit int, window time.Duration) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	milliseconds, err := wait.Run(ctx, s.client, []string{s.prefix + "counter:" + key}, limit, window.Milliseconds()).Int64()
	return time.Duration(milliseconds) * time.Millisecond, unavailable(err)
}

func (s *store) Add(ctx context.Context, key string, amounts state.Totals, lifetime time.Duration) (totals state.Totals, _ error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	arguments := []any{lifetime.Milliseconds()}
	for _, n := range amounts {
		arguments = append(arguments, n)
	}
	reply, err := add.Run(ctx, s.client, []string{s.prefix + "totals:" + key}, arguments...).Int64Slice()
	copy(totals[:], reply)
	return totals, unavailable(err)
}

func (s *store) Claim(ctx context.Context, binding string, candidate state.Approval) (found state.Approval, _ state.Status, _ error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	encoded, err := json.Marshal(candidate)
	if err != nil {
		return found, "", err
	}
	// The server is given a lifetime rather than a time, so replicas' clocks need not agree with it.
	lifetime := max(1, time.Until(candidate.Expires).Milliseconds())
	reply, err := claim.Run(ctx, s.client, s.approvalKeys(binding, candidate),
		binding, candidate.ID, encoded, lifetime, state.MaxApprovalsPerTenant, s.acceptLoss).StringSlice()
	if err != nil {
		return found, "", unavailable(err)
	}
	if len(reply) != 2 {
		return found, "", state.ErrTooManyApprovals
	}
	err = json.Unmarshal([]byte(reply[1]), &found)
	return found, state.Status(reply[0]), err
}

func (s *store) approvalKeys(binding string, a state.Approval) []string {
	return []string{
		s.prefix + "approval:" + binding, s.prefix + "approval-id:" + a.ID, s.prefix + "pending",
		fmt.Sprintf("%stenant:%x", s.prefix, sha256.Sum256([]byte(a.Tenant))),
	}
}

func (s *store) Return(ctx context.Context, binding string, approval state.Approval) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	encoded, err := json.Marshal(approval)
	lifetime := time.Until(approval.Expires).Milliseconds()
	if err != nil || lifetime <= 0 {
		return err
	}
	keys := append(s.approvalKeys(binding, approval), s.prefix+"returned:"+rand.Text())
	return unavailable(giveBack.Run(ctx, s.client, keys, binding, approval.ID, encoded, lifetime).Err())
}

// approvalError takes a missing key, or a script that refuses, for a missing approval.
func approvalError(err error) error {
	if errors.Is(err, redis.Nil) {
		return state.ErrNoApproval
	}
	return unavailable(err)
}

func (s *store) Find(ctx context.Context, id string) (found state.Approval, _ state.Status, _ error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	binding, err := s.client.Get(ctx, s.prefix+"approval-id:"+id).Result()
	if err != nil {
		return found, "", approvalError(err)
	}
	fields, err := s.client.HGetAll(ctx, s.prefix+"approval:"+binding).Result()
	if err != nil {
		return found, "", unavailable(err)
	}
	if fields["id"] != id {
		return found, "", state.ErrNoApproval
	}
	err = json.Unmarshal([]byte(fields["json"]), &found)
	return found, state.Status(fields["status"]), err
}

func (s *store) Resolve(ctx context.Context, reviewed state.Approval, status state.Status) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	encoded, err := json.Marshal(reviewed)
	if err != nil {
		return err
	}
	binding, err := s.client.Get(ctx, s.prefix+"approval-id:"+reviewed.ID).Result()
	if err == nil {
		keys := []string{s.prefix + "approval:" + binding, s.prefix + "pending"}
		err = resolve.Run(ctx, s.client, keys, binding, reviewed.ID, string(status), encoded).Err()
	}
	return approvalError(err)
}

func (s *store) Withdraw(ctx context.Context, binding string, approval state.Approval) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return unavailable(withdraw.Run(ctx, s.client, s.approvalKeys(binding, approval), binding, approval.ID).Err())
}

func (s *store) Pending(ctx context.Context) ([]state.Approval, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	bindings, err := s.client.ZRange(ctx, s.prefix+"pending", 0, -1).Result()
	if err != nil {
		return nil, unavailable(err)
	}
	replies, err := s.client.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		for _, binding := range bindings {
			pipe.HGetAll(ctx, s.prefix+"approval:"+binding)
		}
		return nil
	})
	if err != nil {
		return nil, unavailable(err)
	}
	var pending []state.Approval
	for _, reply := range replies {
		if fields := reply.(*redis.MapStringStringCmd).Val(); fields["status"] == string(state.Pending) {
			var approval state.Approval
			if err := json.Unmarshal([]byte(fields["json"]), &approval); err != nil {
				return nil, err
			}
			pending = append(pending, approval)
		}
	}
	slices.SortFunc(pending, func(a, b state.Approval) int { return a.Expires.Compare(b.Expires) })
	return pending, nil
}

func (s *store) Close() error { return s.client.Close() }
