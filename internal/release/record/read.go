package record

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	helmrelease "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/cluster/lookup"
	"example.com/webapp-operator/internal/cluster/mirror"
)

// Secrets is the resource that records are.
var Secrets = corev1.SchemeGroupVersion.WithResource("secrets")

// readKept returns the body that the stream has attached to this very version of a record, or nil.
func readKept(stream *mirror.Stream, record *Record) *Body {
	if kept, isKept := stream.Attachment(record).(*packed); isKept {
		if rel, err := kept.unpack(); err == nil {
			return labelled(rel, record)
		}
	}
	return nil
}

// fetch reads a record from the API server, which also shows that it is as the mirror has it. Otherwise the error is ErrStale.
func fetch(ctx context.Context, secrets corev1client.SecretInterface, stream *mirror.Stream, record *Record) (*helmrelease.Release, error) {
	secret, err := secrets.Get(ctx, record.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		stream.Drop(record.Namespace, record.Name, record.UID)
	}
	if err != nil {
		return nil, failed("read", record.Revision, err)
	}
	if secret.ResourceVersion != record.ResourceVersion {
		stream.Put(secret)
		return nil, ErrStale
	}
	rel, err := decodeRelease(secret.Data[releaseKey])
	if err != nil {
		return nil, damaged(record.Name, err)
	}
	return rel, nil
}

// damaged only quotes the cause. A record that is cut short ends in the same error as a connection that is, and waiting mends only the second.
func damaged(secret string, cause error) error {
	return fmt.Errorf("%w; delete Secret %s to have it made anew: %s", ErrDamaged, secret, cause.Error())
}

// labelled returns the body of a release, which has the labels of its record that are not Helm's own.
func labelled(rel *helmrelease.Release, record *Record) *Body {
	rel.Labels = maps.Clone(record.Labels)
	for _, label := range []string{NameLabel, ownerLabel, statusLabel, versionLabel, createdLabel, modifiedLabel} {
		delete(rel.Labels, label)
	}
	return bodyOf(rel)
}

// isWorthKeeping reports whether the next action will read a record with this status. Only a rollback reads an older one.
func isWorthKeeping(status Status) bool { return status == Deployed || status.IsPending() }

// keep attaches a release that has been read to its record. One that cannot be packed is just read again the next time.
func keep(stream *mirror.Stream, record metav1.Object, rel *helmrelease.Release) {
	if !isWorthKeeping(Status(record.GetLabels()[statusLabel])) || stream.Attachment(record) != nil {
		return
	}
	if kept, err := pack(rel); err == nil {
		stream.Attach(record, kept)
	}
}

// Reader finds deployed revisions, for a caller that writes none.
type Reader struct {
	Core corev1client.SecretsGetter
	// Mirrors, if set, has the shape of Query. It spares a list for each release.
	Mirrors *mirror.Set
}

// Deployed returns the body of a release's deployed revision, or nil, and what that looked up.
func (r Reader) Deployed(ctx context.Context, name types.NamespacedName) (*Body, []lookup.Read, error) {
	if r.Mirrors == nil {
		return r.listDeployed(ctx, name)
	}
	// Whatever is amiss with the mirror, the list either works or tells the cause.
	if stream, _ := r.Mirrors.Stream(Secrets, name.Namespace); stream != nil {
		if stored := HistoryOf(stream, name).Deployed(); stored != nil {
			reads := cmp.Or(stored.Note, &Note{}).Reads
			if body := readKept(stream, stored); body != nil {
				return body, reads, nil
			}
			// This is not kept, since it may be another shard's.
			if rel, err := fetch(ctx, r.Core.Secrets(name.Namespace), stream, stored); err == nil {
				return labelled(rel, stored), reads, nil
			}
		}
	}
	return r.listDeployed(ctx, name)
}

func (r Reader) listDeployed(ctx context.Context, name types.NamespacedName) (newest *Body, reads []lookup.Read, err error) {
	selector := labels.Set{ownerLabel: "helm", NameLabel: name.Name, statusLabel: Deployed.String()}
	secrets, err := r.Core.Secrets(name.Namespace).List(ctx, metav1.ListOptions{LabelSelector: selector.String()})
	if err != nil {
		return nil, nil, fmt.Errorf("read the release: %w", err)
	}
	for _, secret := range secrets.Items {
		body, err := decode(secret.Data[releaseKey])
		if err != nil {
			return nil, nil, damaged(secret.Name, err)
		}
		if newest == nil || body.release.Version > newest.release.Version {
			newest, reads = body, cmp.Or(parseNote(secret.Annotations[annotation.Note]), &Note{}).Reads
		}
	}
	return newest, reads, nil
}
