package capability

import (
	"strings"
	"testing"
)

func TestPythonImports(t *testing.T) {
	for source, want := range map[string]string{
		"import a.b as c, d\nimport e":                           "a.b: d: e:",
		"\ufeffimport a\r\nimport café\r\n":                      "a: café:",
		"from ..a import (  # x\n  b as c,\n  d,\n)\ne":          "..a:b ..a:d",
		"from . import a; from b import *":                       ".:a b:*",
		"try: import a, \\\n  b\nexcept E: raise F from e":       "a: b:",
		"# import a\n'''\nimport b\n'''\nyield from c\nimport d": "d:",
		"from a import (":                                        "",
	} {
		var got []string
		for _, entry := range PythonImports([]byte(source)) {
			got = append(got, entry.Module+":"+entry.Member)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, want %q", source, got, want)
		}
	}
}
