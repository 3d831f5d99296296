package child

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"example.com/webapp-operator/internal/cluster/manifest"
	"example.com/webapp-operator/internal/cluster/mirror"
)

// ServiceAccounts is the resource that Client.Accounts mirrors.
var ServiceAccounts = corev1.SchemeGroupVersion.WithResource("serviceaccounts")

// accountTimeout bounds the look for an account that is not mirrored.
const accountTimeout = 30 * time.Second

// For returns the client of one resource. If that has an account, each request is made as the
// account, and the mirror shows only the resource's own objects: it was filled with the operator's rights.
func (c Client) For(owner manifest.Owner) Client {
	if c.release = owner.Release; owner.Account == "" {
		return c
	}
	confined := c
	confined.confinedTo = &owner
	confined.Source = c.As(types.NamespacedName{Namespace: owner.Namespace, Name: owner.Account}, func() (bool, error) { return c.HasAccount(owner) })
	return confined
}

// HasAccount reports whether the resource's ServiceAccount exists. One without a namespace has none.
func (c Client) HasAccount(owner manifest.Owner) (bool, error) {
	if owner.Namespace == "" {
		return false, nil
	}
	if stream := c.AccountsIn(owner.Namespace); stream != nil {
		return stream.Get(owner.Namespace, owner.Account) != nil, nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), accountTimeout)
	defer cancel()
	_, err := c.Metadata.Resource(ServiceAccounts).Namespace(owner.Namespace).Get(ctx, owner.Account, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

// AccountsIn returns the mirror of a namespace's ServiceAccounts, or nil if there is none to be had.
func (c Client) AccountsIn(namespace string) *mirror.Stream {
	if c.Accounts == nil {
		return nil
	}
	stream, _ := c.Accounts.Stream(ServiceAccounts, namespace)
	return stream
}

// MayBelieve reports whether what the mirror says of an object, which is nil for its absence, is this client's to know.
func (c Client) MayBelieve(live *mirror.Object) bool {
	return c.confinedTo == nil || live != nil && c.confinedTo.Owns(live)
}
