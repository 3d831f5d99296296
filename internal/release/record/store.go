package record

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	helmrelease "helm.sh/helm/v3/pkg/release"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/clock"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/cluster/child"
	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
)

// ErrStale says that the cluster has moved on from what the caller observed. It should observe again.
var ErrStale = errors.New("the release or its resource changed meanwhile")

// ErrDamaged says that a record cannot be decoded.
var ErrDamaged = errors.New("a release record is damaged")

// Store reads and writes the records of one release, for the length of one action.
//
// It starts from the mirrored history rather than a list, whose cost grows with
// the namespace. That is safe because every write is conditional: a new revision
// must not exist yet, and an old one must be as it was observed. Otherwise the error is ErrStale.
type Store struct {
	secrets  corev1client.SecretInterface
	stream   *mirror.Stream
	owner    manifest.Owner
	stamp    Stamp
	clock    clock.PassiveClock
	history  History
	bodies   map[int]*Body
	usesKept bool
}

// NewStore returns a store that starts from history, and shows its writes in the stream that this came from.
func NewStore(core corev1client.SecretsGetter, stream *mirror.Stream, by Operator, owner manifest.Owner, history History, clock clock.PassiveClock) *Store {
	stamp := Stamp{Operator: by, Kind: owner.GVK.GroupKind().String(), Resource: owner.OtherName()}
	if salt := history.Salt(owner); salt != string(owner.UID) {
		stamp.Salt = salt
	}
	return &Store{
		secrets: core.Secrets(owner.Release.Namespace), stream: stream, owner: owner, stamp: stamp, clock: clock,
		history: slices.Clone(history), bodies: map[int]*Body{},
	}
}

// History returns the records, as the store's own writes have left them.
func (s *Store) History() History { return slices.Clone(s.history) }

// Disown makes every later write leave the owner reference out.
func (s *Store) Disown() { s.owner.Orphan = true }

// UseKept lets Load take a body from memory, and so no longer find out that the mirror is behind. That is safe for
// a caller that only looks, or that writes a record before anything else. An uninstall deletes first, and must not.
func (s *Store) UseKept() { s.usesKept = true }

// Load returns the body of a record. It reads each only once.
func (s *Store) Load(ctx context.Context, record *Record) (*Body, error) {
	if body := s.bodies[record.Revision]; body != nil {
		return body, nil
	}
	var body *Body
	if s.usesKept {
		body = readKept(s.stream, record)
	}
	if body == nil {
		rel, err := fetch(ctx, s.secrets, s.stream, record)
		if err != nil {
			return nil, err
		}
		keep(s.stream, record, rel)
		body = labelled(rel, record)
	}
	s.bodies[record.Revision] = body
	return body, nil
}

// Save creates or updates the record of a body, and marks it as the owner's. With a nil note it keeps the one that it has.
func (s *Store) Save(ctx context.Context, body *Body, note *Note) error {
	number := body.release.Version
	existing, limit := s.history.Revision(number), corev1.MaxSecretSize
	if existing == nil {
		limit -= sizeMargin
	} else {
		note = cmp.Or(note, existing.Note, body.noteCopy)
	}
	if note != nil {
		note = new(*note)
		if note.Stamp = s.stamp; existing != nil {
			note.Record = existing.UID
		}
	}
	data, kept, err := encode(body, note, limit)
	if err != nil {
		return err
	}
	secret := &corev1.Secret{ObjectMeta: s.metadata(body.release, note, existing), Type: "helm.sh/release.v1", Data: map[string][]byte{releaseKey: data}}
	if existing == nil {
		secret, err = s.secrets.Create(ctx, secret, metav1.CreateOptions{FieldManager: child.FieldManager})
	} else {
		secret, err = s.secrets.Update(ctx, secret, metav1.UpdateOptions{FieldManager: child.FieldManager})
	}
	if err != nil {
		return failed("write", number, err)
	}
	s.stream.Put(secret)
	// A webhook may have changed the data.
	if isWorthKeeping(body.release.Info.Status) && bytes.Equal(secret.Data[releaseKey], data) {
		s.stream.Attach(secret, kept)
	}
	trimmed, err := mirror.Trim(secret, mirror.Metadata)
	if err != nil {
		return err
	}
	if existing == nil {
		s.history = append(s.history, newRecord(trimmed))
	} else {
		s.history[slices.Index(s.history, existing)] = newRecord(trimmed)
	}
	s.bodies[number] = body
	return nil
}

func (s *Store) metadata(rel *helmrelease.Release, note *Note, existing *Record) metav1.ObjectMeta {
	metadata := metav1.ObjectMeta{Name: recordName(rel.Name, rel.Version), Labels: map[string]string{}, Annotations: map[string]string{}}
	stamp := createdLabel
	if existing != nil {
		stamp = modifiedLabel
		metadata.UID, metadata.ResourceVersion = existing.UID, existing.ResourceVersion
		metadata.OwnerReferences, metadata.Finalizers = existing.OwnerReferences, existing.Finalizers
		maps.Copy(metadata.Annotations, existing.Annotations)
		delete(metadata.Annotations, annotation.Orphaned)
	}
	metadata.OwnerReferences = s.owner.References(metadata.OwnerReferences, !s.owner.Orphan)
	maps.Copy(metadata.Labels, rel.Labels)
	maps.Copy(metadata.Labels, map[string]string{
		NameLabel: rel.Name, ownerLabel: "helm", statusLabel: rel.Info.Status.String(), versionLabel: strconv.Itoa(rel.Version),
		stamp: strconv.FormatInt(s.clock.Now().Unix(), 10), annotation.OwnerLabel: string(s.owner.UID),
	})
	if note != nil {
		metadata.Annotations[annotation.Note] = note.encode()
	}
	return metadata
}

// rewrite saves a record again with this status.
func (s *Store) rewrite(ctx context.Context, record *Record, status Status) error {
	body, err := s.Load(ctx, record)
	if err != nil {
		return err
	}
	body.SetStatus(status, "")
	return s.Save(ctx, body, nil)
}

// Compact prunes the history to limit, leaves one revision deployed and no earlier one pending, and marks every record as the owner's.
func (s *Store) Compact(ctx context.Context, limit, lastHealthy int) error {
	for _, record := range s.history.surplus(limit, lastHealthy) {
		if err := s.delete(ctx, record); err != nil {
			return err
		}
	}
	history := s.History()
	for _, record := range history {
		if settled := history.settledStatus(record); settled != record.Status {
			if err := s.rewrite(ctx, record, settled); err != nil {
				return err
			}
		}
	}
	return s.Claim(ctx)
}

// Claim gives every record the owner's label, and its owner reference unless the release is to be orphaned.
func (s *Store) Claim(ctx context.Context) error {
	for _, record := range slices.Backward(s.History()) {
		if record.isClaimedBy(s.owner) {
			continue
		}
		err := s.rewrite(ctx, record, record.Status)
		if errors.Is(err, ErrDamaged) {
			err = s.editMetadata(ctx, record, func(metadata *metav1.ObjectMeta) {
				metadata.OwnerReferences = s.owner.References(metadata.OwnerReferences, !s.owner.Orphan)
				metav1.SetMetaDataLabel(metadata, annotation.OwnerLabel, string(s.owner.UID))
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// MarkOrphaned notes that the release has outlived its resource. It does so on every record, since Helm drops the annotations of those that it writes.
func (s *Store) MarkOrphaned(ctx context.Context) error {
	mark := func(metadata *metav1.ObjectMeta) { metav1.SetMetaDataAnnotation(metadata, annotation.Orphaned, "true") }
	for _, record := range s.history {
		if record.IsMarkedOrphan() {
			continue
		}
		if err := s.editMetadata(ctx, record, mark); err != nil {
			return err
		}
	}
	return nil
}

// editMetadata leaves the body as it is, and so works on one that cannot be read.
func (s *Store) editMetadata(ctx context.Context, record *Record, edit func(*metav1.ObjectMeta)) error {
	secret, err := s.secrets.Get(ctx, record.Name, metav1.GetOptions{})
	if err == nil {
		edit(&secret.ObjectMeta)
		secret, err = s.secrets.Update(ctx, secret, metav1.UpdateOptions{FieldManager: child.FieldManager})
	}
	if err != nil {
		return failed("write", record.Revision, err)
	}
	s.stream.Put(secret)
	return nil
}

// Purge deletes every record, the newest last.
func (s *Store) Purge(ctx context.Context) error {
	for _, record := range s.History() {
		if err := s.delete(ctx, record); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) delete(ctx context.Context, record *Record) error {
	err := s.secrets.Delete(ctx, record.Name, *metav1.NewPreconditionDeleteOptions(string(record.UID)))
	if err != nil && !apierrors.IsNotFound(err) {
		return failed("delete", record.Revision, err)
	}
	s.stream.Drop(record.Namespace, record.Name, record.UID)
	s.history = slices.DeleteFunc(s.history, func(r *Record) bool { return r.Revision == record.Revision })
	return nil
}

func failed(verb string, revision int, err error) error {
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) {
		err = fmt.Errorf("%w: %w", ErrStale, err)
	}
	return fmt.Errorf("%s the record of revision %d: %w", verb, revision, err)
}
