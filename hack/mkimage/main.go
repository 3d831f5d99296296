// Mkimage builds the operator's image, as the Dockerfile does, from binaries that are already compiled.
//
//	mkimage -name IMAGE -output FILE [-push] ARCH=BINARY...
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"example.com/webapp-operator/hack/image"
)

func main() {
	tag := flag.String("name", "", "the image's name and tag")
	output := flag.String("output", "image.tar", "the OCI archive to write")
	push := flag.Bool("push", false, "also push the image, with the credentials of `docker login`")
	flag.Parse()
	if err := run(*tag, *output, *push, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "mkimage:", err)
		os.Exit(1)
	}
}

func run(tag, output string, push bool, binaries []string) error {
	reference, err := name.NewTag(tag)
	if err != nil {
		return fmt.Errorf("-name: %w", err)
	}
	index, err := build(binaries)
	if err != nil {
		return err
	}
	if err := image.WriteArchive(output, tag, index); err != nil || !push {
		return err
	}
	return remote.WriteIndex(reference, index, remote.WithAuthFromKeychain(authn.DefaultKeychain))
}

func build(binaries []string) (v1.ImageIndex, error) {
	if len(binaries) == 0 {
		return nil, errors.New("name at least one ARCH=BINARY")
	}
	var images []v1.Image
	for _, argument := range binaries {
		arch, binary, ok := strings.Cut(argument, "=")
		if !ok {
			return nil, fmt.Errorf("%q is not ARCH=BINARY", argument)
		}
		img, err := image.Build(image.Operator(binary), arch)
		if err != nil {
			return nil, err
		}
		images = append(images, img)
	}
	return image.Index(images...)
}
