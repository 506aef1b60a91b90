// Command packaging packs the binaries that goreleaser built as npm tarballs. It runs at the top of the checkout.
//
//	go run ./packaging DIST
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tidwall/gjson"

	"integrity/packaging/npm"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "packaging:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 1 {
		return errors.New("give goreleaser's dist folder")
	}
	dist := args[0]
	metadata, metadataErr := os.ReadFile(filepath.Join(dist, "metadata.json"))
	artifacts, artifactsErr := os.ReadFile(filepath.Join(dist, "artifacts.json"))
	if err := errors.Join(metadataErr, artifactsErr); err != nil {
		return err
	}
	release := npm.Release{Module: ".", Version: gjson.GetBytes(metadata, "version").String()}
	for _, built := range gjson.GetBytes(artifacts, `#(type=="Binary")#`).Array() {
		release.Binaries = append(release.Binaries,
			npm.Binary{GOOS: built.Get("goos").String(), GOARCH: built.Get("goarch").String(), Path: built.Get("path").String()})
	}
	packages, err := release.Pack(filepath.Join(dist, "npm"))
	for _, packed := range packages {
		fmt.Println(packed.Tarball)
	}
	return err
}
