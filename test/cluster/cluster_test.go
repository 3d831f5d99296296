package cluster_test

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"example.com/webapp-operator/test/cluster"
)

func TestProgramSaysHowToInstall(t *testing.T) {
	if _, err := cluster.Program("absent"); err == nil || !strings.Contains(err.Error(), "make bin/absent") {
		t.Errorf("Program() = %v, want an error that names the make target", err)
	}
}

func TestCluster(t *testing.T) {
	c, err := cluster.Start(t.Context(), cluster.Options{Pods: true, AuditUsers: []string{"visitor"}})
	must(t, err)
	t.Cleanup(func() { must(t, c.Stop()) })
	admin := kubernetes.NewForConfigOrDie(c.Config)

	t.Run("simulated pods", func(t *testing.T) { testPods(t, admin) })
	t.Run("simulated jobs", func(t *testing.T) { testJobs(t, admin) })
	t.Run("a new user has no rights and is audited", func(t *testing.T) {
		config, _, err := c.AddUser("visitor")
		must(t, err)
		_, err = kubernetes.NewForConfigOrDie(config).CoreV1().Secrets("default").List(t.Context(), metav1.ListOptions{})
		if !apierrors.IsForbidden(err) {
			t.Errorf("listing Secrets: %v, want Forbidden", err)
		}
		eventually(t, "the request is in the audit log", func(context.Context) (bool, error) {
			log, err := os.ReadFile(c.AuditLog)
			return strings.Contains(string(log), "/namespaces/default/secrets"), err
		})
	})
	t.Run("objects outlive the API server", func(t *testing.T) {
		accounts := admin.CoreV1().ServiceAccounts("default")
		_, err := accounts.Create(t.Context(), &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "kept"}}, metav1.CreateOptions{})
		must(t, err)
		must(t, c.RestartAPIServer(t.Context()))
		_, err = accounts.Get(t.Context(), "kept", metav1.GetOptions{})
		must(t, err)
	})
}

var podSpec = corev1.PodSpec{RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{{Name: "app", Image: "app:1"}}}

func testPods(t *testing.T, client kubernetes.Interface) {
	pods := client.CoreV1().Pods("default")
	for _, meta := range []metav1.ObjectMeta{
		{Name: "manual", Labels: map[string]string{"test.example.com/manual": "true"}},
		{Name: "automatic"},
	} {
		_, err := pods.Create(t.Context(), &corev1.Pod{ObjectMeta: meta, Spec: podSpec}, metav1.CreateOptions{})
		must(t, err)
	}
	eventually(t, "the automatic pod runs", func(ctx context.Context) (bool, error) {
		pod, err := pods.Get(ctx, "automatic", metav1.GetOptions{})
		return pod.Status.Phase == corev1.PodRunning && pod.Status.ContainerStatuses[0].Ready, err
	})
	manual, err := pods.Get(t.Context(), "manual", metav1.GetOptions{})
	must(t, err)
	if manual.Status.Phase != corev1.PodPending {
		t.Errorf("the manual pod is %s, want Pending", manual.Status.Phase)
	}
	must(t, pods.Delete(t.Context(), "manual", metav1.DeleteOptions{}))
	eventually(t, "the manual pod is gone", func(ctx context.Context) (bool, error) {
		_, err := pods.Get(ctx, "manual", metav1.GetOptions{})
		return apierrors.IsNotFound(err), nil
	})
}

func testJobs(t *testing.T, client kubernetes.Interface) {
	jobs := client.BatchV1().Jobs("default")
	_, err := jobs.Create(t.Context(), &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Name: "job"},
		Spec:       batchv1.JobSpec{Template: corev1.PodTemplateSpec{Spec: podSpec}},
	}, metav1.CreateOptions{})
	must(t, err)
	eventually(t, "the Job completes", func(ctx context.Context) (bool, error) {
		job, err := jobs.Get(ctx, "job", metav1.GetOptions{})
		return job.Status.CompletionTime != nil, err
	})
}

func eventually(t *testing.T, what string, condition wait.ConditionWithContextFunc) {
	t.Helper()
	if err := wait.PollUntilContextTimeout(t.Context(), 50*time.Millisecond, time.Minute, true, condition); err != nil {
		t.Fatalf("waiting until %s: %v", what, err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
