package record

import (
	"context"
	"net/http"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiruntime "k8s.io/apimachinery/pkg/runtime"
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

// Run calls done for each of Owners, concurrently: as soon as its record is read, or at the end if that could not be done.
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
		page, err := p.page(ctx, source, options)
		if err != nil {
			return err
		}
		var decoders errgroup.Group
		decoders.SetLimit(runtime.GOMAXPROCS(0))
		largest := pageBytes / mostInPage
		for i := range page.Items {
			secret := &page.Items[i]
			if largest = max(largest, len(secret.Data[releaseKey])); p.Owners.Has(ownerOf(secret)) {
				left.Delete(ownerOf(secret))
				decoders.Go(func() error {
					_, _ = decodeAndKeep(p.stream, secret) // The resource's own pass tells of damage.
					done(ownerOf(secret))
					return nil
				})
			}
		}
		_ = decoders.Wait() // None fails.
		if options.Continue, options.Limit = page.Continue, int64(max(pageBytes/largest, 1)); options.Continue == "" {
			break
		}
	}
	return nil
}

func (p Preload) page(ctx context.Context, source mirror.Source, options metav1.ListOptions) (*corev1.SecretList, error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	answer, err := source.Request(http.MethodGet, Secrets, p.namespace).SetHeader("Accept", apiruntime.ContentTypeProtobuf).
		SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion).DoRaw(ctx)
	if err != nil {
		return nil, err
	}
	var page corev1.SecretList
	return &page, apiruntime.DecodeInto(scheme.Codecs.UniversalDeserializer(), answer, &page)
}
