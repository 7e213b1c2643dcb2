package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	allTenants, activeTenants = 1000, 100
	tenantsTarget             = 500

	tenantsBaseline = "tenants = 'tenants'\n[[input]]\nguard = 'secrets'\n"
	tenantPolicy    = "[[input]]\nguard = 'keywords'\nconfig.words = ['word%dx']\n[[input]]\nguard = 'rule'\nconfig.block = 'len(text) > %d'\n"
	hangingPolicy   = "[[input]]\nguard = './hang.js'\n"
	hangingScript   = "export function check() { for (;;) {} }\n"
)

// tenants sends 100 requests a second for a tenth of the tenants: alone, and then beside 20 a second for one whose guard
// spins. Last, each of all the tenants sends one.
func tenants(ctx context.Context, r *rig) error {
	if err := r.writeTenants(); err != nil {
		return err
	}
	base, err := r.serve(ctx)
	if err != nil {
		return err
	}
	pid := r.started[len(r.started)-1].Process.Pid
	var missed error
	report := func(name string, times []time.Duration, err error) {
		peak, peakErr := peakMiB(pid)
		slices.Sort(times)
		median := times[len(times)/2]
		fmt.Printf("%-26s median %7s   99th percentile %7s   peak %d MiB\n", name, median, times[len(times)*99/100], peak)
		missed = errors.Join(missed, err, peakErr)
		if peak >= tenantsTarget || median >= hangTarget {
			missed = errors.Join(missed, fmt.Errorf("%s: the targets are %d MiB and a median under %s", name, tenantsTarget, hangTarget))
		}
	}
	times, err := r.eachTenant(ctx, base, activeTenants)
	report("100 start, one by one", times, err)
	times, err = r.activeLoad(ctx, base, false)
	report("100 active", times, err)
	times, err = r.activeLoad(ctx, base, true)
	report("100 active, 1 hanging", times, err)
	times, err = r.eachTenant(ctx, base, allTenants)
	report("1,000 called, one by one", times, err)
	return missed
}

func (r *rig) writeTenants() error {
	files := map[string]string{"guardrail.toml": tenantsBaseline, "tenants/hang.toml": hangingPolicy, "tenants/hang.js": hangingScript}
	for n := range allTenants {
		files[fmt.Sprintf("tenants/t%d.toml", n)] = fmt.Sprintf(tenantPolicy, n, 1000+n)
	}
	err := os.Mkdir(filepath.Join(r.dir, "tenants"), 0o700)
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o600))
	}
	return err
}

func (r *rig) eachTenant(ctx context.Context, base string, count int) (times []time.Duration, err error) {
	for n := 0; n < count && err == nil; n++ {
		start := time.Now()
		err = r.askTenant(ctx, base, n, false)
		times = append(times, time.Since(start).Round(100*time.Microsecond))
	}
	return times, err
}

// activeLoad times each request from when it was due. The hanging tenant's have connections of their own.
func (r *rig) activeLoad(ctx context.Context, base string, hang bool) ([]time.Duration, error) {
	count := int(*hangFor / hangInterval)
	times, errs := make([]time.Duration, count), make([]error, 2*count)
	hanging := &rig{client: &http.Client{}}
	var all sync.WaitGroup
	start := time.Now()
	for n := range count {
		due := start.Add(time.Duration(n) * hangInterval)
		time.Sleep(time.Until(due))
		all.Go(func() {
			errs[n] = r.askTenant(ctx, base, n%activeTenants, n%7 == 0)
			times[n] = time.Since(due).Round(100 * time.Microsecond)
		})
		if hang && n%5 == 0 {
			all.Go(func() { errs[count+n] = hanging.expect(ctx, base, "hang", "hello", "hang failed") })
		}
	}
	all.Wait()
	return times, errors.Join(errs...)
}

// askTenant sends tenant n its own word, which it blocks, or its neighbour's, which it does not.
func (r *rig) askTenant(ctx context.Context, base string, n int, own bool) error {
	word, want := n+1, `"verdict":"pass"`
	if own {
		word, want = n, `"verdict":"block"`
	}
	return r.expect(ctx, base, fmt.Sprint("t", n), fmt.Sprintf("say word%dx", word), want)
}

func (r *rig) expect(ctx context.Context, base, tenant, text, want string) error {
	body := fmt.Sprintf(`{"stage":"input","context":{"tenant":%q},"messages":[{"role":"user","content":%q}]}`, tenant, text)
	_, answer, err := r.send(ctx, base+checkPath, body)
	if err == nil && !strings.Contains(answer, want) {
		return fmt.Errorf("tenant %s: got %s, want %s", tenant, answer, want)
	}
	return err
}
