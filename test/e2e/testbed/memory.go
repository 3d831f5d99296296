//go:build e2e

package testbed

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// HoldToMemoryLimit fails the test if, before its end, the one pod that the selector finds restarts or outgrows its limit.
// The one-node cluster has no cgroups, so there the pod's processes are measured in the kernel's stead.
func (b *Testbed) HoldToMemoryLimit(t *testing.T, namespace, selector string) {
	t.Helper()
	pods, err := b.Client.CoreV1().Pods(namespace).List(t.Context(), metav1.ListOptions{LabelSelector: selector})
	Must(t, err)
	if len(pods.Items) != 1 {
		t.Fatalf("%d pods match %s, want one", len(pods.Items), selector)
	}
	pod, peak := pods.Items[0], make(chan int64)
	go func() {
		var most int64
		for ; b.Cluster != nil && t.Context().Err() == nil; time.Sleep(20 * time.Millisecond) {
			most = max(most, memoryOf(pod.Name))
		}
		peak <- most
	}()
	t.Cleanup(func() {
		most, limit := <-peak, pod.Spec.Containers[0].Resources.Limits.Memory()
		t.Logf("the processes of %s held %d MiB at most, under a limit of %s", pod.Name, most>>20, limit)
		if b.Cluster != nil && (most == 0 || most > limit.Value()) {
			t.Error("the pod was not seen to stay within its limit")
		}
		if restarts := b.Kubectl(t, "get", "pod", "-n", namespace, pod.Name, "-o", "jsonpath={.status.containerStatuses[0].restartCount}"); restarts != "0" {
			t.Errorf("the pod has restarted %s times\n%s", restarts, b.Describe(namespace))
		}
	})
}

// anonymousKiB is the memory that the kernel cannot take back from a process.
var anonymousKiB = regexp.MustCompile(`RssAnon:\s*(\d+)`)

// memoryOf knows a pod's processes by their environment. One that has just ended reads as empty.
func memoryOf(pod string) (total int64) {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		if environment, _ := os.ReadFile(process + "/environ"); !bytes.Contains(environment, []byte("HOSTNAME="+pod+"\x00")) {
			continue
		}
		status, _ := os.ReadFile(process + "/status")
		if match := anonymousKiB.FindSubmatch(status); match != nil {
			size, _ := strconv.ParseInt(string(match[1]), 10, 64)
			total += size << 10
		}
	}
	return total
}
