package image

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"integrity/audit/store/launcher"
)

const patience = 30 * time.Second

// digestOf is the digest of a tag's manifest. For an image with several platforms that is their index, which is the same for everyone.
func digestOf(ctx context.Context, name launcher.ImageName, tag string) (string, error) {
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	repository := remote.Repository{
		Reference: registry.Reference{Registry: name.Registry, Repository: name.Repository},
		Client:    &auth.Client{Credential: usersCredential},
	}
	manifest, body, err := repository.FetchReference(limited, tag)
	if errors.Is(err, http.ErrSchemeMismatch) && isLoopback(name.Registry) { // the one place where Docker does without TLS too
		repository.PlainHTTP = true
		manifest, body, err = repository.FetchReference(limited, tag)
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	} else if err != nil {
		return "", explain(err)
	}
	_ = body.Close() // only the digest is wanted
	return manifest.Digest.String(), nil
}

func isLoopback(host string) bool {
	host = (&url.URL{Host: host}).Hostname()
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}

// usersCredential is what `docker login` or `podman login` stored. A store that cannot be read must not keep a public image from us.
func usersCredential(ctx context.Context, host string) (auth.Credential, error) {
	var stores []credentials.Store
	if docker, err := credentials.NewStoreFromDocker(credentials.StoreOptions{}); err == nil {
		stores = append(stores, docker)
	}
	home, _ := os.UserHomeDir()
	for _, file := range []string{
		os.Getenv("REGISTRY_AUTH_FILE"),
		filepath.Join(os.Getenv("XDG_RUNTIME_DIR"), "containers/auth.json"), filepath.Join(home, ".config/containers/auth.json"),
	} {
		if !filepath.IsAbs(file) { // which would be the project's
			continue
		}
		if podman, err := credentials.NewStore(file, credentials.StoreOptions{}); err == nil {
			stores = append(stores, podman)
		}
	}
	for _, each := range stores {
		if credential, err := credentials.Credential(each)(ctx, host); err == nil && credential != auth.EmptyCredential {
			return credential, nil
		}
	}
	return auth.EmptyCredential, nil
}

// explain words a failure without the registry's own text or the address of its token service, which may hold secrets.
func explain(err error) error {
	const refused = "the registry refused; see whether the image is published, or sign in with `docker login`"
	response, answered := errors.AsType[*errcode.ErrorResponse](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, unreachable := errors.AsType[*url.Error](err)
	switch {
	case errors.Is(err, errdef.ErrNotFound):
		return errors.New("the registry has no such image or tag (404); check its name")
	case errors.Is(err, auth.ErrBasicCredentialNotFound),
		answered && (response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden):
		return errors.New(refused)
	case answered:
		return fmt.Errorf("the registry answered with status %d; try again later", response.StatusCode)
	case untrusted, errors.Is(err, http.ErrSchemeMismatch):
		return errors.New("the registry has no certificate that this machine trusts; add its authority, or put the digest in the command")
	case unreachable:
		return errors.New("the registry cannot be reached; check the network")
	}
	return errors.New("the registry's answer is not an image's manifest; check the image's name")
}
