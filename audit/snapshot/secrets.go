package snapshot

import (
	"fmt"
	"slices"

	"integrity/audit/tree"
	"integrity/hash"
	"integrity/scan/secret"
)

// largestStripped is the largest file that is read for its secrets. Nobody can guess the rest of a larger one.
const largestStripped = 1 << 20

// lockedDigest is the digest that the lock holds of a file. The lock is committed, so for a dotenv or settings file
// that is not, the digest of its bytes would confirm a guess of the password in it.
func (a *Asset) lockedDigest(t *tree.Tree, file tree.ContentFile) hash.Digest {
	// A loose one is locked merely for where it lies, and may never be committed although no rule ignores it.
	isLooseDotenv := isLoose(a) && secret.FormatOf(file.Name) == secret.Dotenv
	if file.Shared || !t.Personal && !a.IsInstalled(file.Name) && !isLooseDotenv {
		return file.Digest
	}
	format := secret.FormatOf(file.Name)
	if slices.ContainsFunc(a.Reach.EnvFiles, func(place tree.Place) bool { return place.Name == file.Name }) {
		format = secret.Dotenv
	}
	if format == secret.Other {
		return file.Digest
	}
	text, whole := t.Read(file.Place, largestStripped)
	if !whole {
		return file.Digest
	}
	stripped := secret.StripFile(format, string(text))
	// A submodule's settings are as public as the project's own.
	if stripped == string(text) || format != secret.Dotenv && !tree.IsAnchored(file.Name) && !t.Ignores(t.Named(file.Name)) {
		return file.Digest
	}
	if hash.Content(file.Path, text) != file.Digest {
		t.Fail(fmt.Errorf("%s changed while it was read; run the command again", file.Name))
	}
	return hash.Content(file.Path, []byte(stripped))
}
