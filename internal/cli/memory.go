package cli

import (
	"os"
	"runtime/debug"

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

// growthPercent is how much the heap grows between two collections, in place of Go's doubling. Most of it is mirrors that just lie there.
const growthPercent = 40

// paceCollector trades some CPU time for memory, unless GOGC says otherwise.
func paceCollector() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(growthPercent)
	}
}
