package record

import (
	"context"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes/scheme"

	"example.com/webapp-operator/internal/base/annotation"
	"example.com/webapp-operator/internal/cluster/mirror"
)

const (
	// The first page is short, since a record can have a megabyte. Later ones aim at pageBytes, and one past mostPageBytes ends the list.
	firstPage, mostInPage = 16, 500
	pageBytes             = 4 << 20
	mostPageBytes         = 24 << 20
	pageTimeout           = 30 * time.Second

	// leastShare is the part of the listed records that has to be wanted. Below it, reading each by name moves fewer bytes.
	leastShare = 0.25
)

// Preload reads the deployed records of many resources by the page, so that the check after a start needs no request for each.
type Preload struct {
	stream    *mirror.Stream
	namespace string
	// Owners has the UIDs of the resources whose records it will read.
	Owners sets.Set[types.UID]
}

// NewPreload returns the preload for those of the resources that it is of use to. It takes a stream of Query.
func NewPreload(stream *mirror.Stream, namespace string, resources sets.Set[types.UID]) Preload {
	p, listed := Preload{stream, namespace, sets.Set[types.UID]{}}, 0
	for obj := range stream.All(namespace) {
		if owner := ownerOf(obj); owner != "" && fromLabels(obj).Status == Deployed {
			if listed++; resources.Has(owner) && stream.Attachment(obj) == nil {
				p.Owners.Insert(owner)
			}
		}
	}
	if float64(len(p.Owners)) < leastShare*float64(listed) {
		p.Owners = nil
	}
	return p
}

func ownerOf(record metav1.Object) types.UID {
	return types.UID(record.GetLabels()[annotation.OwnerLabel])
}

// Run calls done for each of Owners: as soon as its record is read, or at the end if that could not be done.
func (p Preload) Run(ctx context.Context, source mirror.Source, done func(types.UID)) error {
	left := p.Owners.Clone()
	defer func() {
		for owner := range left {
			done(owner)
		}
	}()
	source = source.Limited(mostPageBytes)
	options := metav1.ListOptions{LabelSelector: ownerLabel + "=helm," + statusLabel + "=" + Deployed.String() + "," + annotation.OwnerLabel, Limit: firstPage}
	for len(left) > 0 {
		if err := p.takePage(ctx, source, &options, func(owner types.UID) {
			left.Delete(owner)
			done(owner)
		}); err != nil || options.Continue == "" {
			return err
		}
	}
	return nil
}

// pages bounds the memory of all preloads together: each namespace of each kind may have one, and a record can unpack to 48 MiB.
var pages = semaphore.NewWeighted(2)

// takePage keeps the records of one page, and sets options for the next.
func (p Preload) takePage(ctx context.Context, source mirror.Source, options *metav1.ListOptions, done func(types.UID)) error {
	if err := pages.Acquire(ctx, 1); err != nil {
		return err
	}
	defer pages.Release(1)
	page, err := p.page(ctx, source, *options)
	if err != nil {
		return err
	}
	largest := pageBytes / mostInPage
	for i := range page.Items {
		secret := &page.Items[i]
		if largest = max(largest, len(secret.Data[releaseKey])); !p.Owners.Has(ownerOf(secret)) {
			continue
		}
		// The resource's own pass tells of damage.
		if rel, err := decodeRelease(secret.Data[releaseKey]); err == nil {
			keep(p.stream, secret, rel)
		}
		done(ownerOf(secret))
	}
	options.Continue, options.Limit = page.Continue, int64(max(pageBytes/largest, 1))
	return nil
}

func (p Preload) page(ctx context.Context, source mirror.Source, options metav1.ListOptions) (*corev1.SecretList, error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	answer, err := source.Request(http.MethodGet, Secrets, p.namespace).SetHeader("Accept", runtime.ContentTypeProtobuf).
		SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion).DoRaw(ctx)
	if err != nil {
		return nil, err
	}
	var page corev1.SecretList
	return &page, runtime.DecodeInto(scheme.Codecs.UniversalDeserializer(), answer, &page)
}
