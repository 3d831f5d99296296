package main

import (
	"archive/tar"
	"encoding/json"
	"errors"
	"io"
	"log"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

func TestPushesAndArchivesOneImageForBothPlatforms(t *testing.T) {
	dir := t.TempDir()
	// With a configuration of its own, the push reads none of the user's credentials.
	must(t, os.WriteFile(filepath.Join(dir, "config.json"), []byte("{}"), 0o600))
	t.Setenv("DOCKER_CONFIG", dir)
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	tag, archive := server.Listener.Addr().String()+"/webapp-operator:1.2.3", filepath.Join(dir, "image.tar")

	architectures := []string{"amd64", "arm64"}
	var binaries []string
	for _, arch := range architectures {
		must(t, os.WriteFile(filepath.Join(dir, arch), []byte("built for "+arch), 0o600))
		binaries = append(binaries, arch+"="+filepath.Join(dir, arch))
	}
	must(t, run(tag, archive, true, binaries))

	reference, err := name.NewTag(tag)
	must(t, err)
	index, err := remote.Index(reference)
	must(t, err)
	for _, arch := range architectures {
		img, err := remote.Image(reference, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch}))
		must(t, err)
		expectOperator(t, img, arch)
	}
	expectArchive(t, archive, tag, index)
}

func expectOperator(t *testing.T, img v1.Image, arch string) {
	t.Helper()
	config, err := img.ConfigFile()
	must(t, err)
	if got := config.Platform().String(); got != "linux/"+arch {
		t.Errorf("the image for %s is configured for %s", arch, got)
	}
	folder := file{mode: "drwxr-xr-x"}
	want := map[string]file{
		"opt": folder, "opt/helm": folder, "usr": folder, "usr/local": folder, "usr/local/bin": folder,
		"usr/local/bin/helm-operator": {mode: "-rwxr-xr-x", content: "built for " + arch},
	}
	if got := untar(t, mutate.Extract(img)); !maps.Equal(got, want) {
		t.Errorf("the image for %s holds %v, want %v", arch, got, want)
	}
}

// expectArchive checks that an OCI layout holds the pushed index under the tag, and every blob of it.
func expectArchive(t *testing.T, archive, tag string, pushed v1.ImageIndex) {
	t.Helper()
	opened, err := os.Open(archive)
	must(t, err)
	files := untar(t, opened)
	if files["oci-layout"].content == "" {
		t.Error("the archive has no oci-layout file")
	}
	var top v1.IndexManifest
	must(t, json.Unmarshal([]byte(files["index.json"].content), &top))
	digest, err := pushed.Digest()
	must(t, err)
	if len(top.Manifests) != 1 || top.Manifests[0].Digest != digest || top.Manifests[0].Annotations["io.containerd.image.name"] != tag {
		t.Fatalf("the archive lists %+v, want only %s named %s", top.Manifests, digest, tag)
	}
	for blobs := top.Manifests; len(blobs) > 0; blobs = blobs[1:] {
		content := files["blobs/sha256/"+blobs[0].Digest.Hex].content
		if int64(len(content)) != blobs[0].Size {
			t.Fatalf("the archive has %d bytes of %+v", len(content), blobs[0])
		}
		switch {
		case blobs[0].MediaType.IsIndex():
			var index v1.IndexManifest
			must(t, json.Unmarshal([]byte(content), &index))
			blobs = append(blobs, index.Manifests...)
		case blobs[0].MediaType.IsImage():
			var manifest v1.Manifest
			must(t, json.Unmarshal([]byte(content), &manifest))
			blobs = append(append(blobs, manifest.Config), manifest.Layers...)
		}
	}
}

type file struct{ mode, content string }

func untar(t *testing.T, source io.ReadCloser) map[string]file {
	t.Helper()
	defer source.Close()
	files, archive := map[string]file{}, tar.NewReader(source)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		must(t, err)
		content, err := io.ReadAll(archive)
		must(t, err)
		files[filepath.Clean(header.Name)] = file{mode: header.FileInfo().Mode().String(), content: string(content)}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
