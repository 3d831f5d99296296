package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/go-logr/logr"

	"example.com/webapp-operator/internal/chart/watches"
)

// respectMemoryLimit has the garbage collector aim below the container's limit, unless GOMEMLIMIT says otherwise.
func respectMemoryLimit(log logr.Logger, file *watches.File) {
	container, err := memlimit.FromCgroup()
	if err != nil || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	own, fits := ownMemory(int64(container), file)
	debug.SetMemoryLimit(own)
	log.Info("Respecting the container's memory limit", "limit", container, "operator", own)
	if !fits {
		log.Info("Renders may take more than half of the container's memory; raise its limit, or lower renderLimits.memory")
	}
}

// ownMemory leaves room for the processes that render, but keeps at least half. It reports whether they then fit.
func ownMemory(container int64, file *watches.File) (own int64, fits bool) {
	var renders int64
	for _, watch := range file.Watches {
		renders = max(renders, watch.RenderLimits.PoolMemory())
	}
	return max(container-renders, container/2), renders <= container/2
}

// headroom is how much a heap of middle size grows between two collections. A smaller one doubles, and a larger one grows by two fifths.
const headroom = 9 << 20

// paceCollector has a large heap grow by two fifths before it is collected, in place of Go's doubling, unless GOGC says otherwise.
// Most of a large heap is mirrors that just lie there, while a small one would be collected so often that it slowed every deploy.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(growthPercent(live[0].Value.Uint64()))
	// Nothing refers to this, so the next collection calls again.
	runtime.AddCleanup(new(*int), func(struct{}) { paceCollector() }, struct{}{})
}

func growthPercent(live uint64) int { return int(min(max(100*headroom/max(live, 1), 40), 100)) }
