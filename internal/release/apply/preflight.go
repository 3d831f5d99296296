package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes/scheme"

	"example.com/webapp-operator/internal/base/status"
	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/manifest"
)

// FindConflict refuses the target if an object that is new to it has a name that is taken.
// One that appears after this look is still safe, since its create fails.
func (a *Applier) FindConflict(ctx context.Context) error {
	for _, obj := range a.Target.Objects {
		if a.deployed.Has(obj.Ref) {
			continue
		}
		live, err := a.client.Peek(ctx, obj.Ref)
		if err == nil && live != nil {
			err = a.RequireOwn(obj, live)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// DryRun asks the API server whether it would take every write, so that a refusal leaves nothing half applied.
//
// The server judges each write by the cluster as it is now. So a refusal is a verdict only if nothing
// that comes earlier in the same change can alter it. Again is whether one was passed over for a hook's sake.
func (a *Applier) DryRun(ctx context.Context, hooksToCome bool) (again bool, err error) {
	dry := *a
	dry.client = a.client.DryRun()
	changed := a.changed()
	var earlier outlook
	for _, obj := range changed {
		_, err := dry.Write(ctx, obj)
		switch cause := causeOf(obj.Ref, err); {
		case err == nil, earlier.mayClear(cause, obj.Ref, changed):
		case hooksToCome && cause != certain && (cause != invalid || dry.couldBeCreated(ctx, obj)):
			again = true // A hook can do anything, such as delete the object that stands in the way.
		default:
			return false, refusedInDryRun(err)
		}
		earlier.add(obj, a.versions[obj.ID()])
	}
	if err := dry.Prune(ctx); err != nil && !hooksToCome && !earlier.changesRules {
		return false, refusedInDryRun(err)
	}
	return again, nil
}

func refusedInDryRun(err error) error {
	if !child.IsFinal(err) {
		return err
	}
	return fmt.Errorf("refused in a dry run, so this attempt changed no object: %w", err)
}

// couldBeCreated reports whether obj is valid in itself. The server validates an object before it looks at its name.
func (a *Applier) couldBeCreated(ctx context.Context, obj manifest.Object) bool {
	_, err := a.WriteOver(ctx, obj, nil)
	return causeOf(obj.Ref, err) != invalid
}

// cause is what kind of refusal a write met.
type cause int

const (
	// certain is one that nothing in the change can alter: a name conflict, a missing right, or no answer at all.
	certain cause = iota
	// invalid is the server's own validation of a built-in kind, by which the object or its change is wrong.
	invalid
	// missing is the want of a namespace, a role, an account or a webhook's server. The change may bring it.
	missing
	// taken is a port or an address that another Service has.
	taken
	// ruled is the word of a quota, a policy, a webhook or a CRD's schema.
	ruled
)

func causeOf(ref manifest.Ref, err error) cause {
	if err == nil {
		return certain
	}
	switch problem := status.ProblemOf(err); {
	case problem.Reason == status.NameConflict, problem.Reason == status.Forbidden && !strings.Contains(problem.Message, "attempting to grant"):
		return certain
	case apierrors.IsNotFound(err), apierrors.IsInternalError(err) && strings.Contains(err.Error(), "failed calling webhook"),
		ref.Is("", "Pod") && apierrors.IsForbidden(err) && strings.Contains(err.Error(), "not found"):
		return missing
	case !child.IsFinal(err):
		return certain
	case isAllocated(err):
		return taken
	case !child.IsDenial(err) && !apierrors.IsForbidden(err) && scheme.Scheme.Recognizes(ref.GVK()):
		return invalid
	}
	return ruled
}

// rulingKinds decide what the API server accepts.
var rulingKinds = []string{
	"Namespace", "ResourceQuota", "LimitRange", "PriorityClass", "RuntimeClass", "StorageClass", "CustomResourceDefinition",
	"Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding",
	"ValidatingWebhookConfiguration", "MutatingWebhookConfiguration", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
}

// outlook is what the writes so far will have done by the time of the next one.
type outlook struct {
	changesRules bool
	kinds        []string
}

func (o *outlook) add(obj manifest.Object, versions []manifest.Object) {
	// Many charts put their version into every object's labels, and only those of a Namespace rule anything.
	content := func(obj manifest.Object) string {
		if obj.Kind == "Namespace" {
			return string(obj.JSON)
		}
		return strings.Replace(string(obj.JSON), gjson.GetBytes(obj.JSON, "metadata").Raw, "", 1)
	}
	if len(versions) > 0 && !slices.ContainsFunc(versions, func(old manifest.Object) bool { return content(old) != content(obj) }) {
		return
	}
	o.changesRules = o.changesRules || slices.Contains(rulingKinds, obj.Kind)
	// An object that changes may give up what another of its kind asks for, such as a host name or a share of a quota.
	if len(versions) > 0 && !slices.Contains(o.kinds, obj.Kind) {
		o.kinds = append(o.kinds, obj.Kind)
	}
}

// mayClear reports whether the change itself may remove the cause of a refusal.
func (o *outlook) mayClear(c cause, ref manifest.Ref, changed []manifest.Object) bool {
	switch c {
	case missing:
		return true
	case taken:
		return slices.ContainsFunc(changed, func(obj manifest.Object) bool { return obj.Kind == ref.Kind && obj.Ref != ref })
	case ruled:
		return o.changesRules || slices.Contains(o.kinds, ref.Kind)
	}
	return false
}
