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
	for container, want := range map[int64]int64{256: 128, 512: 256, 1024: 768} {
		if got, fits := ownMemory(container<<20, file); got>>20 != want || fits != (container >= 512) {
			t.Errorf("of %d MiB the operator takes %d, want %d; whether renders fit is %t", container, got>>20, want, fits)
		}
	}
}

func TestOnlyALargeHeapIsCollectedSooner(t *testing.T) {
	for liveMiB, want := range map[uint64]int{0: 100, 9: 100, 12: 75, 18: 50, 4096: 40} {
		if got := growthPercent(liveMiB << 20); got != want {
			t.Errorf("a heap of %d MiB may grow by %d%%, want %d%%", liveMiB, got, want)
		}
	}
}
