// Package image pins a container image by its digest. The engine then holds the image to it, so nothing is stored.
package image

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"integrity/audit/store"
	"integrity/audit/store/ecosystem"
	"integrity/audit/store/launcher"
	"integrity/lockfile"
)

// Ecosystem is that of docker run and podman run.
type Ecosystem struct{}

var _ ecosystem.Ecosystem = Ecosystem{}

// Resolve asks the registry what a tag stands for. A registry does not say when a tag moved, so request.Before has no effect.
func (Ecosystem) Resolve(ctx context.Context, request ecosystem.Request, _ string) (lockfile.Pin, error) {
	name, err := launcher.ParseImage(request.Specs[0])
	if err != nil || name.Digest != "" {
		return lockfile.Pin{Image: name.Digest}, err
	}
	digest, err := digestOf(ctx, name, cmp.Or(name.Tag, "latest"))
	return lockfile.Pin{Image: digest}, err
}

// Fetch leaves the pull to the engine.
func (Ecosystem) Fetch(context.Context, ecosystem.Request, lockfile.Pin, string) error { return nil }

// Start is the same command with the digest in place of the tag.
func (Ecosystem) Start(request ecosystem.Request, pin lockfile.Pin, _ string) (ecosystem.Process, error) {
	declared, _ := launcher.ParseImage(request.Specs[0])
	image := declared.Name + "@" + pin.Image
	if _, err := launcher.ParseImage(image); err != nil {
		return ecosystem.Process{}, errors.New("what the lock has for the image is no digest; restore the lock")
	}
	if declared.Digest != "" && declared.Digest != pin.Image {
		return ecosystem.Process{}, fmt.Errorf("%w: the command names another digest", store.ErrDiffers)
	}
	args := slices.Clone(request.Words)
	args[request.ImageAt] = image
	return ecosystem.Process{Args: args}, nil
}

// Code is nothing: the layers of an image are not scanned.
func (Ecosystem) Code(ecosystem.Request, lockfile.Pin, string) []string { return nil }

// Describe gives the image and the start of its digest.
func (Ecosystem) Describe(key string, pin lockfile.Pin) string {
	const shown = len("sha256:") + 12
	_, specs := launcher.SplitKey(key)
	name, _, _ := strings.Cut(specs[0], "@")
	return name + " " + pin.Image[:min(shown, len(pin.Image))]
}
