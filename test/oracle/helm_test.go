//go:build oracle

package oracle

import (
	"io"
	"log"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strconv"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// The pinned CLIs.
const (
	helm3 = "helm"
	helm4 = "helm4"
)

// A helmCLI runs one of them through a proxy.
type helmCLI struct {
	*recorder
	program, kubeconfig string
	skipsCRDs           bool
}

// newHelmCLI sends the program's requests through config, which is to come from the recorder.
func newHelmCLI(program string, r *recorder, config *rest.Config) helmCLI {
	r.T.Helper()
	target, err := url.Parse(config.Host)
	r.Must(err)
	transport, err := rest.TransportFor(config)
	r.Must(err)
	server := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:   func(req *httputil.ProxyRequest) { req.SetURL(target) },
		Transport: transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
	})
	r.T.Cleanup(server.Close)

	h := helmCLI{recorder: r, program: program, kubeconfig: filepath.Join(r.T.TempDir(), "kubeconfig")}
	file := clientcmdapi.NewConfig()
	file.CurrentContext = "recorder"
	file.Clusters[file.CurrentContext] = &clientcmdapi.Cluster{Server: server.URL}
	file.Contexts[file.CurrentContext] = &clientcmdapi.Context{Cluster: file.CurrentContext}
	r.Must(clientcmd.WriteToFile(*file, h.kubeconfig))
	return h
}

func (h helmCLI) try(stdin string, args ...string) (string, error) {
	h.T.Helper()
	return h.Try(stdin, h.program, append(args, "--kubeconfig", h.kubeconfig)...)
}

func (h helmCLI) run(args ...string) string {
	h.T.Helper()
	out, err := h.try("", args...)
	h.Must(err)
	return out
}

// deploy installs or upgrades. An install may follow one that failed.
// The API server validates anyway, and helm would spend half its time on doing so too.
func (h helmCLI) deploy(a action, chartDir string, v values) error {
	h.T.Helper()
	args := []string{string(a), releaseName, chartDir, "--values", "-", "--disable-openapi-validation"}
	if a == install {
		args = append(args, "--replace", "--skip-crds="+strconv.FormatBool(h.skipsCRDs))
	}
	_, err := h.try(v.String(), args...)
	return err
}
