package webapp

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"
	"k8s.io/client-go/dynamic"
	appsv1client "k8s.io/client-go/kubernetes/typed/apps/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// session is one command's connection to the cluster, and to its user.
type session struct {
	*console
	// ctx ends when the command is interrupted.
	ctx       context.Context
	namespace string
	config    *rest.Config
	dynamic   dynamic.Interface
	core      corev1client.CoreV1Interface
	apps      appsv1client.AppsV1Interface
	// streams is core without --request-timeout, which would cut a log short.
	streams corev1client.CoreV1Interface
}

func (p *plugin) clientConfig() clientcmd.ClientConfig {
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(p.rules, &p.overrides)
}

func (p *plugin) connect(cmd *cobra.Command) (*session, error) {
	client := p.clientConfig()
	config, err := client.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: set KUBECONFIG or --kubeconfig, as for kubectl")
	}
	if err != nil {
		return nil, err
	}
	s := &session{console: newConsole(cmd.OutOrStdout(), cmd.ErrOrStderr(), p.output != ""), ctx: cmd.Context(), config: config}
	config.QPS, config.WarningHandler = -1, s.console
	unlimited := rest.CopyConfig(config)
	unlimited.Timeout = 0

	var errs [5]error
	s.namespace, _, errs[0] = client.Namespace()
	s.dynamic, errs[1] = dynamic.NewForConfig(config)
	s.core, errs[2] = corev1client.NewForConfig(config)
	s.apps, errs[3] = appsv1client.NewForConfig(config)
	s.streams, errs[4] = corev1client.NewForConfig(unlimited)
	return s, cmp.Or(errs[:]...)
}

// open connects, and reads a WebApp.
func (p *plugin) open(cmd *cobra.Command, name string) (*session, *app, error) {
	s, err := p.connect(cmd)
	if err != nil {
		return nil, nil, err
	}
	a, err := s.get(s.ctx, s.namespace, bareName(name))
	return s, a, err
}
