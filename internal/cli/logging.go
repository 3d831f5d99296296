package cli

import (
	"github.com/go-logr/logr"
	uberzap "go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"k8s.io/klog/v2"
	runtimelog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
)

// mostVerbose is the last level before client-go logs headers and bodies, and with them Secrets.
const mostVerbose = zapcore.Level(-6)

func setUpLogging(options *zap.Options) logr.Logger {
	if asked := options.Level; asked != nil {
		options.Level = uberzap.LevelEnablerFunc(func(level zapcore.Level) bool { return level >= mostVerbose && asked.Enabled(level) })
	}
	// A failed release is news about a resource, and the operator's own stack adds nothing to it.
	if options.StacktraceLevel == nil {
		options.StacktraceLevel = zapcore.PanicLevel
	}
	log := zap.New(zap.UseFlagOptions(options))
	runtimelog.SetLogger(log)
	klog.SetLogger(log)
	return log
}
