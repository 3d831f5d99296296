package manifests

import (
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// right names a right as "get deployments.apps" or "update webapps/status.myapp.example.com".
func right(verb, resource, group string) string {
	return strings.TrimSuffix(verb+" "+resource+"."+group, ".")
}

func rightsOf(roles []rbacv1.ClusterRole) sets.Set[string] {
	rights := sets.New[string]()
	for _, role := range roles {
		for _, rule := range role.Rules {
			for _, verb := range rule.Verbs {
				for _, resource := range rule.Resources {
					for _, group := range rule.APIGroups {
						rights.Insert(right(verb, resource, group))
					}
				}
			}
		}
	}
	return rights
}
