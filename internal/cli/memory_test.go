package cli

import (
	"testing"

	"example.com/webapp-operator/internal/chart/watches"
)

func TestOwnMemoryLeavesRoomForRenders(t *testing.T) {
	file, err := watches.BuiltIn()
	if err != nil {
		t.Fatal(err)
	}
	for container, want := range map[int64]int64{256: 128, 512: 256, 1024: 736} {
		if got := ownMemory(container<<20, file) >> 20; got != want {
			t.Errorf("of %d MiB the operator takes %d, want %d", container, got, want)
		}
	}
}
