package fair

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
)

// In these cases an item's first letter is its tenant.

func TestTenantsAreServedInTurn(t *testing.T) {
	for pushed, want := range map[string]string{
		"a1 a2 a3":          "a1 a2 a3",
		"a1 a2 a3 b1":       "a1 b1 a2 a3",
		"a1 a2 b1 b2 c1 a3": "a1 b1 c1 a2 b2 a3",
	} {
		var turns Turns[string]
		for item := range strings.FieldsSeq(pushed) {
			turns.Push(item[:1], item)
		}
		var served []string
		for turns.Len() > 0 {
			item, _ := turns.Next(nil)
			turns.Serve(item)
			served = append(served, item)
		}
		if got := strings.Join(served, " "); got != want {
			t.Errorf("%s were served as %s, want %s", pushed, got, want)
		}
	}
}

func TestSlotGoesToATenantThatHasNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slots, granted := NewSlots(1), make(chan string)
		if !slots.TryAcquire("a") || slots.TryAcquire("b") {
			t.Fatal("one slot was not given out once")
		}
		for _, name := range []string{"a1", "a2", "b1", "b2"} {
			go func() {
				if slots.Acquire(t.Context(), name[:1]) == nil {
					granted <- name
				}
			}()
			synctest.Wait()
		}
		var order []string
		for holder := "a"; len(order) < 4; order = append(order, holder) {
			slots.Release(holder[:1])
			holder = <-granted
		}
		if got := strings.Join(order, " "); got != "b1 a1 b2 a2" {
			t.Errorf("the order is %s", got)
		}
	})
}

func TestWaiterThatGivesUpKeepsNoSlot(t *testing.T) {
	slots := NewSlots(1)
	slots.TryAcquire("a")
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := slots.Acquire(ended, "b"); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
	if slots.Release("a"); !slots.TryAcquire("c") {
		t.Error("the slot is lost")
	}
}
