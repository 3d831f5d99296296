package crd

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/Masterminds/semver/v3"
	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"

	"example.com/webapp-operator/internal/base/digest"
)

// How long an outcome stands for the same content. They expire so that a CRD that was
// deleted comes back, and a refusal ends once the stored object is corrected.
const (
	successLifetime = time.Minute
	refusalLifetime = 5 * time.Second
	// versionLifetime is for a CRD that was found in order. A look at its metadata renews that, and is cheap.
	versionLifetime = 2 * time.Second
)

// RefusedError says why a CRD was not written. Trying again helps only once the CRD or a stored object has changed.
type RefusedError struct {
	Name, Reason string
}

func (e *RefusedError) Error() string { return fmt.Sprintf("CRD %s is refused: %s", e.Name, e.Reason) }

// Installer creates and replaces CRDs. It never deletes one. It is safe for concurrent use.
type Installer struct {
	definitions apiextensionsclient.CustomResourceDefinitionInterface
	objects     dynamic.Interface
	versions    metadata.ResourceInterface
	discovery   *discovery.DiscoveryClient
	log         logr.Logger

	outcomes sync.Map // of *outcome, by the CRD's name
	logged   sync.Map
}

// outcome is the last result for one CRD. Its lock lets one caller work for all.
type outcome struct {
	sync.Mutex
	request string
	// want and may are what request was made of, and version is the resource version at which the CRD was found or left as wanted.
	want    *apiextensionsv1.CustomResourceDefinition
	may     permission
	version string
	err     error
	expires time.Time
}

// NewInstaller returns an Installer for a cluster. It makes no request.
func NewInstaller(cfg *rest.Config, log logr.Logger) (*Installer, error) {
	client, err := apiextensionsclient.NewForConfig(cfg)
	if err != nil {
		return nil, err
	}
	objects, err := dynamic.NewForConfig(cfg)
	if err != nil {
		return nil, err
	}
	discoveryClient, err := discovery.NewDiscoveryClientForConfig(cfg)
	if err != nil {
		return nil, err
	}
	metadataClient, err := metadata.NewForConfig(cfg)
	if err != nil {
		return nil, err
	}
	versions := metadataClient.Resource(apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions"))
	return &Installer{definitions: client.CustomResourceDefinitions(), objects: objects, versions: versions, discovery: discoveryClient, log: log}, nil
}

// Ensure creates the CRD or, if replace is set, replaces it, and returns once the API server
// serves it. It leaves alone, with one message in the log, a CRD that it has no right to
// read or write, one whose objects it must check and may not list, one that OLM manages, and
// one of a higher version. A replacement that would harm stored objects is a *RefusedError,
// and one of a CRD that has another owner an *OwnedError. The caller must not change want afterwards.
func (i *Installer) Ensure(ctx context.Context, want *apiextensionsv1.CustomResourceDefinition, replace bool) (wrote bool, err error) {
	return i.remembering(ctx, want, permission{replace: replace})
}

// ReplaceFor is Ensure for a CRD that belongs to the caller's own Helm release, as one does that has moved from templates/ to crds/.
func (i *Installer) ReplaceFor(ctx context.Context, want *apiextensionsv1.CustomResourceDefinition, release types.NamespacedName) (wrote bool, err error) {
	return i.remembering(ctx, want, permission{replace: true, release: release})
}

// Check is Ensure as a dry run. It reports whether that would write.
func (i *Installer) Check(ctx context.Context, want *apiextensionsv1.CustomResourceDefinition, replace bool) (wouldWrite bool, err error) {
	_, wouldWrite, err = i.ensure(ctx, want, permission{replace: replace, dryRun: true})
	return wouldWrite, err
}

// permission is what a caller allows to be done to a CRD that exists.
type permission struct {
	replace bool
	dryRun  bool
	// insist makes the want of a right a refusal.
	insist  bool
	release types.NamespacedName
}

func (p permission) options() []string {
	if p.dryRun {
		return []string{metav1.DryRunAll}
	}
	return nil
}

func (i *Installer) remembering(ctx context.Context, want *apiextensionsv1.CustomResourceDefinition, may permission) (wrote bool, err error) {
	stored, _ := i.outcomes.LoadOrStore(want.Name, &outcome{})
	last := stored.(*outcome)
	last.Lock()
	defer last.Unlock()
	// A CRD can have megabytes, and every deploy of its chart comes here with the same one.
	request := last.request
	if last.want != want || last.may != may {
		content, err := json.Marshal(want)
		if err != nil {
			return false, err
		}
		request = digest.Of(content, fmt.Append(nil, may))
	}
	if last.request == request && (time.Now().Before(last.expires) || i.renew(ctx, last)) {
		last.want = want // A new chart may have brought an equal one.
		return false, last.err
	}

	version, wrote, err := i.ensure(ctx, want, may)
	lifetime := successLifetime
	switch {
	case IsLeftAlone(err):
		lifetime = refusalLifetime
	case err != nil:
		return wrote, fmt.Errorf("CRD %s: %w", want.Name, err)
	case version != "":
		lifetime = versionLifetime
	}
	last.request, last.err, last.expires = request, err, time.Now().Add(lifetime)
	last.want, last.may, last.version = want, may, version
	return wrote, err
}

// renew lets a success stand for another lifetime if the CRD's metadata shows that nobody has touched it.
func (i *Installer) renew(ctx context.Context, last *outcome) bool {
	if last.version == "" {
		return false
	}
	// Version 0 is answered from the API server's cache. From etcd it would decode the whole CRD, which takes 30 ms for a large one.
	live, err := i.versions.Get(ctx, last.want.Name, metav1.GetOptions{ResourceVersion: "0"})
	if err != nil || live.ResourceVersion != last.version {
		return false
	}
	last.expires = time.Now().Add(versionLifetime)
	return true
}

// IsLeftAlone reports whether err is a *RefusedError or an *OwnedError. The CRD that is there still works.
func IsLeftAlone(err error) bool {
	_, refused := errors.AsType[*RefusedError](err)
	_, owned := errors.AsType[*OwnedError](err)
	return refused || owned
}

// ensure returns the version of the CRD too, if it is in order.
func (i *Installer) ensure(ctx context.Context, want *apiextensionsv1.CustomResourceDefinition, may permission) (version string, wrote bool, err error) {
	var current *apiextensionsv1.CustomResourceDefinition
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	err = retry.OnError(retry.DefaultBackoff, raced, func() (err error) {
		current, wrote, err = i.write(ctx, want, may)
		return err
	})
	switch {
	case apierrors.IsForbidden(err) && may.insist:
		return "", false, &RefusedError{want.Name, err.Error()}
	case apierrors.IsForbidden(err):
		i.logOnce("Leaving the CRD as it is: the operator has no right to manage it", want.Name, "error", err.Error())
		return "", false, nil
	case apierrors.IsInvalid(err):
		return "", false, &RefusedError{want.Name, err.Error()}
	case err != nil:
		return "", false, err
	case may.dryRun:
		return "", wrote, nil
	}
	if version, err = i.awaitEstablished(ctx, current); err != nil || !wrote {
		return version, wrote, err
	}
	i.log.Info("Wrote the CRD", "crd", want.Name)
	i.awaitPublished(ctx, current)
	return version, true, nil
}

// write returns the CRD as the cluster now has it.
func (i *Installer) write(ctx context.Context, want *apiextensionsv1.CustomResourceDefinition, may permission) (_ *apiextensionsv1.CustomResourceDefinition, wrote bool, _ error) {
	live, err := i.definitions.Get(ctx, want.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		fresh := replacement(&apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: want.Name}}, want)
		created, err := i.definitions.Create(ctx, fresh, metav1.CreateOptions{DryRun: may.options()})
		return created, err == nil, err
	}
	if err != nil {
		return nil, false, err
	}
	if live.DeletionTimestamp != nil {
		return nil, false, errors.New("it is being deleted")
	}
	next := replacement(live, want)
	switch {
	case !may.replace || equality.Semantic.DeepEqual(live, next):
		return live, false, nil
	case managedByOLM(live):
		i.logOnce("Leaving the CRD as it is: OLM manages it", want.Name)
		return live, false, nil
	case isOlder(want, live):
		i.logOnce("Leaving the CRD as it is: the cluster's is newer", want.Name,
			"installed", live.Annotations[VersionAnnotation], "ours", want.Annotations[VersionAnnotation])
		return live, false, nil
	}
	if owned := ownerOf(live); owned != nil && (may.release.Name == "" || owned.Release != may.release) {
		return nil, false, owned
	}
	updated, err := i.update(ctx, live, next, may)
	return updated, err == nil, err
}

func (i *Installer) update(ctx context.Context, live, next *apiextensionsv1.CustomResourceDefinition, may permission) (*apiextensionsv1.CustomResourceDefinition, error) {
	if err := checkStoredVersions(live, next); err != nil {
		return nil, err
	}
	// A dry run finds a missing right or an invalid CRD before every stored object is read.
	if _, err := i.definitions.Update(ctx, next, metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}}); err != nil {
		return nil, err
	}
	if err := i.checkStoredObjects(ctx, live, next); err != nil {
		return nil, err
	}
	return i.definitions.Update(ctx, next, metav1.UpdateOptions{DryRun: may.options()})
}

// replacement returns live with want's spec, and keeps what others have added:
// labels, annotations, a conversion that want is silent about, and its webhook's CA bundle.
func replacement(live, want *apiextensionsv1.CustomResourceDefinition) *apiextensionsv1.CustomResourceDefinition {
	next := live.DeepCopy()
	next.Spec = *want.Spec.DeepCopy()
	if next.Spec.Conversion == nil {
		next.Spec.Conversion = live.Spec.Conversion.DeepCopy()
	}
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(next)
	for key, value := range want.Labels {
		metav1.SetMetaDataLabel(&next.ObjectMeta, key, value)
	}
	for key, value := range want.Annotations {
		metav1.SetMetaDataAnnotation(&next.ObjectMeta, key, value)
	}
	// Charts leave the bundle out, or put a line break in its place, for an injector to fill in.
	injected, wanted := conversionClient(live), conversionClient(next)
	if injected != nil && wanted != nil && len(bytes.TrimSpace(wanted.CABundle)) == 0 {
		wanted.CABundle = injected.CABundle
	}
	return next
}

func conversionClient(def *apiextensionsv1.CustomResourceDefinition) *apiextensionsv1.WebhookClientConfig {
	if conversion := def.Spec.Conversion; conversion != nil && conversion.Webhook != nil {
		return conversion.Webhook.ClientConfig
	}
	return nil
}

// isOlder is false unless both CRDs state a version.
func isOlder(a, b *apiextensionsv1.CustomResourceDefinition) bool {
	versionA, errA := semver.NewVersion(a.Annotations[VersionAnnotation])
	versionB, errB := semver.NewVersion(b.Annotations[VersionAnnotation])
	return errA == nil && errB == nil && versionA.LessThan(versionB)
}

func (i *Installer) logOnce(message, name string, details ...any) {
	if _, seen := i.logged.LoadOrStore([2]string{message, name}, true); !seen {
		i.log.Info(message, append([]any{"crd", name}, details...)...)
	}
}
