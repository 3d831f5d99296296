package admission

import (
	"os"
	"testing"

	"example.com/webapp-operator/internal/chart/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.ServeIfWorker()
	os.Exit(m.Run())
}
