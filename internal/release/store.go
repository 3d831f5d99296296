package release

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	helmrelease "helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/storage/driver"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
)

var errDamaged = errors.New("a release record is damaged")

// store reads and writes the records of one release, in Helm's format.
//
// It starts from the mirrored history rather than a list, whose cost grows with
// the namespace. That is safe because every write is conditional: a new revision
// must not exist yet, and an old one must be as it was observed.
type store struct {
	secrets corev1client.SecretInterface
	stream  *mirror.Stream
	owner   manifest.Owner
	history History
	bodies  map[int]*helmrelease.Release
}

func (c *Client) newStore(owner manifest.Owner, history History) (*store, error) {
	stream, err := c.records(owner.Release.Namespace)
	return &store{
		secrets: c.Core.Secrets(owner.Release.Namespace), stream: stream, owner: owner,
		history: slices.Clone(history), bodies: map[int]*helmrelease.Release{},
	}, err
}

// load returns the release in a record.
func (s *store) load(ctx context.Context, record *Record) (*helmrelease.Release, error) {
	if body := s.bodies[record.Revision]; body != nil {
		return body, nil
	}
	secret, err := s.secrets.Get(ctx, record.Name, metav1.GetOptions{})
	if err != nil {
		return nil, s.failed("read", record.Revision, err)
	}
	if secret.ResourceVersion != record.ResourceVersion {
		s.stream.Put(secret)
		return nil, ErrStale
	}
	body, err := decode(secret.Data["release"])
	if err != nil {
		return nil, fmt.Errorf("%w; delete Secret %s to have it made anew: %w", errDamaged, record.Name, err)
	}
	body.Labels = maps.Clone(secret.Labels)
	for _, label := range driver.GetSystemLabels() {
		delete(body.Labels, label)
	}
	s.bodies[record.Revision] = body
	return body, nil
}

// save creates or updates the record of rel. A nil note writes none.
func (s *store) save(ctx context.Context, rel *helmrelease.Release, note *Note) error {
	existing := s.history.Revision(rel.Version)
	limit := corev1.MaxSecretSize
	if existing == nil {
		limit -= sizeMargin
	}
	data, err := encode(rel, limit)
	if err != nil {
		return err
	}
	secret := &corev1.Secret{ObjectMeta: s.metadata(rel, note, existing), Type: "helm.sh/release.v1", Data: map[string][]byte{"release": data}}
	if existing == nil {
		secret, err = s.secrets.Create(ctx, secret, metav1.CreateOptions{FieldManager: child.FieldManager})
	} else {
		secret, err = s.secrets.Update(ctx, secret, metav1.UpdateOptions{FieldManager: child.FieldManager})
	}
	if err != nil {
		return s.failed("write", rel.Version, err)
	}
	s.stream.Put(secret)
	trimmed, err := mirror.Trim(secret, mirror.Metadata)
	if err != nil {
		return err
	}
	if existing == nil {
		s.history = append(s.history, newRecord(trimmed))
	} else {
		s.history[slices.Index(s.history, existing)] = newRecord(trimmed)
	}
	s.bodies[rel.Version] = rel
	return nil
}

func (s *store) metadata(rel *helmrelease.Release, note *Note, existing *Record) metav1.ObjectMeta {
	metadata := metav1.ObjectMeta{Name: recordName(rel.Name, rel.Version), Labels: map[string]string{}, Annotations: map[string]string{}}
	stamp := createdLabel
	if existing != nil {
		stamp = modifiedLabel
		metadata.UID, metadata.ResourceVersion = existing.UID, existing.ResourceVersion
		metadata.OwnerReferences, metadata.Finalizers = existing.OwnerReferences, existing.Finalizers
		maps.Copy(metadata.Annotations, existing.Annotations)
	}
	metadata.OwnerReferences = s.owner.References(metadata.OwnerReferences, !s.owner.Orphan)
	maps.Copy(metadata.Labels, rel.Labels)
	maps.Copy(metadata.Labels, map[string]string{
		NameLabel: rel.Name, ownerLabel: "helm", statusLabel: rel.Info.Status.String(), versionLabel: strconv.Itoa(rel.Version),
		stamp: strconv.FormatInt(time.Now().Unix(), 10), annotation.OwnerLabel: string(s.owner.UID),
	})
	if note != nil {
		metadata.Annotations[annotation.Note] = note.encode()
	}
	return metadata
}

// rewrite saves a record again with this status, which also claims it for the owner.
func (s *store) rewrite(ctx context.Context, record *Record, status helmrelease.Status) error {
	body, err := s.load(ctx, record)
	if err != nil {
		return err
	}
	body.Info.Status = status
	return s.save(ctx, body, nil)
}

func (s *store) delete(ctx context.Context, record *Record) error {
	err := s.secrets.Delete(ctx, record.Name, *metav1.NewPreconditionDeleteOptions(string(record.UID)))
	if err != nil && !apierrors.IsNotFound(err) {
		return s.failed("delete", record.Revision, err)
	}
	s.stream.Drop(record.Namespace, record.Name, record.UID)
	s.history = slices.DeleteFunc(s.history, func(r *Record) bool { return r.Revision == record.Revision })
	return nil
}

func (s *store) failed(verb string, revision int, err error) error {
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) {
		err = fmt.Errorf("%w: %w", ErrStale, err)
	}
	return fmt.Errorf("%s the record of revision %d: %w", verb, revision, err)
}
