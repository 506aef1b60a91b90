package snapshot

import (
	"fmt"
	"slices"
	"strings"

	"integrity/audit/tree"
	"integrity/hash"
	"integrity/scan/secret"
)

// largestStripped is the largest file that is read for its secrets. Nobody can guess the rest of a larger one.
const largestStripped = 1 << 20

// lockedDigest is the digest that the lock holds of a file. For a dotenv or settings file, the digest of its bytes would
// confirm a guess of the password in it.
func (a *Asset) lockedDigest(t *tree.Tree, file tree.ContentFile) hash.Digest {
	format := a.secretFormat(t, file)
	if format == secret.Other {
		return file.Digest
	}
	text, whole := t.Read(file.Place, largestStripped)
	if !whole {
		return file.Digest
	}
	stripped := secret.StripFile(format, string(text))
	// A submodule's settings are as public as the project's own.
	isDotenv := format == secret.Dotenv || format == secret.TrackedDotenv
	if stripped == string(text) || !isDotenv && !tree.IsAnchored(file.Name) && !t.Ignores(t.Named(file.Name)) {
		return file.Digest
	}
	if hash.Content(file.Path, text) != file.Digest {
		t.Fail(fmt.Errorf("%s changed while it was read; run the command again", file.Name))
	}
	return hash.Content(file.Path, []byte(stripped))
}

// secretFormat is secret.Other for a file that is locked by its bytes.
func (a *Asset) secretFormat(t *tree.Tree, file tree.ContentFile) secret.Format {
	isEnvFile := slices.ContainsFunc(a.Reach.EnvFiles, func(place tree.Place) bool { return place.Name == file.Name })
	// A loose dotenv file is locked merely for where it lies.
	isUnshared := t.Personal || a.IsInstalled(file.Name) || isLoose(a) && secret.FormatOf(file.Name) == secret.Dotenv
	switch {
	case file.Shared:
		return secret.Other
	case isUnshared && isEnvFile:
		return secret.Dotenv
	case isUnshared:
		return secret.FormatOf(file.Name)
	case isEnvFile, strings.Contains(file.Name, ".env") && secret.FormatOf(file.Name) == secret.Dotenv && secret.File(file.Name):
		return secret.TrackedDotenv // it may never be committed, although no rule ignores it
	}
	return secret.Other
}
