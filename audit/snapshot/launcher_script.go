package snapshot

import (
	"bytes"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"integrity/audit/tree"
)

// isLauncher goes by the folders into which installers write scripts that hold the path of this checkout.
func isLauncher(name string) bool {
	dir := path.Dir(name)
	return path.Base(dir) == "bin" || strings.HasSuffix(dir, "node_modules/.bin")
}

// here stands for a path of this machine. No script can name it.
const here = "\x00"

// pythonHeader is a shebang, or the three lines that take its place where the path is long or has a space.
var pythonHeader = sync.OnceValue(func() *regexp.Regexp {
	const python = `\x00/python[0-9.]*`
	return regexp.MustCompile(`^#!(?:` + python + `|/bin/sh\n'''exec' (?:` + python + `|"` + python +
		`"|'` + python + `') "\$0" "\$@"\n' ''')\n`)
})

// consoleScript is the body that each version of pip and uv writes for an entry point.
var consoleScript = sync.OnceValue(func() *regexp.Regexp {
	const trimName = `sys.argv[0] = re.sub(r'(-script\.pyw|\.exe)?$', '', sys.argv[0])
sys.argv[0] = sys.argv[0].removesuffix('.exe')
if sys.argv[0].endswith('.exe'):
sys.argv[0] = sys.argv[0][:-4]
if sys.argv[0].endswith("-script.pyw"):
sys.argv[0] = sys.argv[0][:-11]
elif sys.argv[0].endswith(".exe"):`
	trims := strings.ReplaceAll(regexp.QuoteMeta(trimName), "\n", "|")
	return regexp.MustCompile(`^(?:# -\*- coding: utf-8 -\*-\n)?(?:import re\n)?import sys\n(from [\w.]+ import \w+\n)` +
		`if __name__ == ['"]__main__['"]:\n(?: +(?:` + trims + `)\n)*    (sys\.exit\([\w.]+\(\)\)\n)$`)
})

// withoutLocation takes this checkout's path out of a virtual environment's script or of pnpm's shim.
// A script that names any other interpreter than its own environment's stays as it is.
func (r *reader) withoutLocation(file tree.ContentFile, text []byte) []byte {
	if bytes.Contains(text, []byte(here)) {
		return text
	}
	dir := filepath.Dir(file.Path)
	if filepath.Base(dir) == ".bin" {
		return bytes.ReplaceAll(text, []byte(r.Top().Path+"/"), []byte(here+"/"))
	}
	marked := bytes.Replace(text, []byte(dir+"/"), []byte(here+"/"), 1)
	header := pythonHeader().Find(marked)
	if header == nil {
		return text
	}
	return append([]byte("#!"+here+"/python\n"), consoleScript().ReplaceAll(marked[len(header):], []byte("$1$2"))...)
}
