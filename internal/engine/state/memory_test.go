package state_test

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/guardrail/guardrail/internal/engine/state"
	"github.com/guardrail/guardrail/internal/testkit/statetest"
)

func TestMemoryKeepsTheStoreContract(t *testing.T) {
	statetest.Run(t, func(*testing.T) state.Store { return &state.Memory{} })
}

func TestAFullMemoryStoreRefusesUntilEventsExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m state.Memory
		var err error
		for i := 0; err == nil; i++ {
			if _, err = m.Take(t.Context(), strconv.Itoa(i%8), "", 1<<30, time.Minute); i > 1<<21 {
				t.Fatal("the store has no bound")
			}
		}
		time.Sleep(2 * time.Minute)
		if taken, err := m.Take(t.Context(), "new", "", 1, time.Minute); !taken || err != nil {
			t.Errorf("after expiry: %v, %v", taken, err)
		}
	})
}
