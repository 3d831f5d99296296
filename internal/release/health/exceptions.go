package health

import (
	"fmt"
	"strconv"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
)

// selectedNode is on a claim once the scheduler has a pod for it.
const selectedNode = "volume.kubernetes.io/selected-node"

// compute is kstatus, but for the objects that wait on purpose. It would either never
// call those current, and a good upgrade would be rolled back, or always, with no pod ready.
func compute(ref manifest.Ref, live *mirror.Object, bindsLate func(class string) bool) (*kstatus.Result, error) {
	field := func(path string) gjson.Result { return gjson.GetBytes(live.JSON, path) }
	current := &kstatus.Result{Status: kstatus.CurrentStatus}
	switch {
	case live.DeletionTimestamp != nil:
	case ref.Is("apps", "Deployment") && field("spec.paused").Bool(), ref.Is("apps", "StatefulSet") && field("spec.updateStrategy.type").Str == "OnDelete":
		return byReadyPods(live, field("status.readyReplicas").Int(), field("spec.replicas").Int()), nil
	case ref.Is("apps", "DaemonSet") && field("spec.updateStrategy.type").Str == "OnDelete":
		return byReadyPods(live, field("status.numberReady").Int(), field("status.desiredNumberScheduled").Int()), nil
	case ref.Is("batch", "Job") && field("spec.suspend").Bool():
		return current, nil
	case ref.Is("", "PersistentVolumeClaim") && field("status.phase").Str == "Pending":
		if class := field("spec.storageClassName").Str; class != "" && live.Annotations[selectedNode] == "" && bindsLate(class) {
			return current, nil
		}
	}
	decoded, err := live.Unstructured()
	if err != nil {
		return nil, err
	}
	// Some controllers, such as that of Argo Rollouts, write the generation as text, or write a hash in its place.
	if observed := field("status.observedGeneration"); observed.Type == gjson.String {
		unstructured.RemoveNestedField(decoded.Object, "status", "observedGeneration")
		if generation, err := strconv.ParseInt(observed.Str, 10, 64); err == nil && generation <= live.Generation {
			_ = unstructured.SetNestedField(decoded.Object, generation, "status", "observedGeneration") // Status is a map.
		}
	}
	return kstatus.Compute(decoded)
}

// byReadyPods judges a workload that does not roll its pods by itself, so that their version says nothing.
func byReadyPods(live *mirror.Object, ready, wanted int64) *kstatus.Result {
	switch {
	case gjson.GetBytes(live.JSON, "status.observedGeneration").Int() < live.Generation:
		return &kstatus.Result{Status: kstatus.InProgressStatus, Message: "Its controller has not seen the present spec yet"}
	case ready < wanted:
		return &kstatus.Result{Status: kstatus.InProgressStatus, Message: fmt.Sprintf("Ready: %d/%d", ready, wanted)}
	}
	return &kstatus.Result{Status: kstatus.CurrentStatus}
}
