package child

import (
	"errors"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/webapp-operator/internal/base/status"
)

// The API server gives these refusals no reason of their own, so only their text tells them apart.
var (
	denial    = regexp.MustCompile(`admission webhook ".*" denied|ValidatingAdmissionPolicy '.*' with binding`)
	immutable = regexp.MustCompile(`immutable|may not change|cannot change|can not be less|Forbidden: updates to|may not be changed|can be resized|pod updates may not`)
	quota     = regexp.MustCompile(`exceeded quota: ([^,]+),`)
)

// IsFinal reports whether err is an answer, rather than trouble in getting one.
func IsFinal(err error) bool {
	if _, ok := errors.AsType[*status.Problem](err); ok {
		return true
	}
	_, isAnswer := errors.AsType[*apierrors.StatusError](err)
	return isAnswer && !status.IsPassing(err)
}

// IsDenial reports whether an admission webhook or policy refused a write.
func IsDenial(err error) bool { return IsFinal(err) && denial.MatchString(err.Error()) }

// IsImmutable reports whether a write was refused because an object that exists cannot change in that way.
func IsImmutable(err error) bool {
	return IsFinal(err) && !IsDenial(err) && immutable.MatchString(err.Error())
}

// ExceededQuota returns the name of the ResourceQuota that refused a write, or "".
func ExceededQuota(err error) string {
	if apierrors.IsForbidden(err) {
		if match := quota.FindStringSubmatch(err.Error()); match != nil {
			return match[1]
		}
	}
	return ""
}
