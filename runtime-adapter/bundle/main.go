// Command bundle builds plugin.js and tui.js, the files that ship, from the modules in js. `go generate` runs it in runtime-adapter.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
)

const banner = "// The integrity adapter for OpenCode V1 and V2. `integrity adapter install` rewrites this file.\n" +
	"// Code generated from runtime-adapter/js, which has the comments. DO NOT EDIT.\n"

// entryPoints has the module that each file is built from.
var entryPoints = map[string]string{"plugin.js": "js/index.js", "tui.js": "js/tui.js"}

func main() {
	for name, entry := range entryPoints {
		plugin, err := bundle(".", entry)
		if err == nil {
			err = os.WriteFile(name, plugin, 0o644)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}

func bundle(adapterFolder, entry string) ([]byte, error) {
	folder, err := filepath.Abs(adapterFolder)
	if err != nil {
		return nil, err
	}
	result := api.Build(api.BuildOptions{
		AbsWorkingDir: folder, EntryPoints: []string{entry}, Banner: map[string]string{"js": banner},
		Bundle: true, Platform: api.PlatformNode, Format: api.FormatESModule,
		TsconfigRaw: "{}", // jsconfig.json is for the type checker alone
	})
	if problems := append(result.Errors, result.Warnings...); len(problems) > 0 {
		return nil, errors.New(strings.Join(api.FormatMessages(problems, api.FormatMessagesOptions{}), ""))
	}
	return result.OutputFiles[0].Contents, nil
}
