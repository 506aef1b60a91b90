package adapter

import (
	"compress/gzip"
	"io"
	"os"
	"strings"
	"testing"
)

func TestEveryReleasesPluginIsRecognised(t *testing.T) {
	file, err := os.Open("testdata/first-release.js.gz")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	first, _ := io.ReadAll(unzipped)
	for _, plugin := range []string{Plugin, string(first)} {
		withBinary := func(value string) string { return strings.Replace(plugin, binarySlot+`""`, binarySlot+value, 1) }
		for name, c := range map[string]struct {
			source string
			want   bool
		}{
			"as written":         {plugin, true},
			"a BOM and CRLF":     {"\ufeff" + strings.ReplaceAll(plugin, "\n", "\r\n"), true},
			"a global install":   {withBinary(`"/a;\\b"`), true},
			"code for the path":  {withBinary(`"" + run()`), false},
			"code after the end": {plugin + "run()\n", false},
		} {
			if IsPlugin([]byte(c.source)) != c.want || !strings.HasPrefix(plugin, signature) {
				t.Errorf("%s: want %v", name, c.want)
			}
		}
	}
}
