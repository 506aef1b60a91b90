package reach

import (
	"slices"
	"strings"
	"testing"
)

func TestAScriptInAnotherLanguageIsListedWithWhatItNames(t *testing.T) {
	for _, c := range []struct{ line, file, text, loaded string }{
		{"ruby bin/a.rb", "bin/a.rb", "require_relative 'b'", "bin/b.rb"},
		{"ruby bin/a", "bin/a", `%x(sh #{__dir__}/b.sh)`, "bin/b.sh"},
		{"ruby a.rb", "a.rb", `::Open3.capture2("./b.sh")`, "b.sh"},
		{"perl a.pl", "a.pl", "use\tMy::Tool;", "lib/My/Tool.pm"},
		{"perl bin/a.pl", "bin/a.pl", `do"$FindBin::Bin/b.pl";`, "bin/b.pl"},
		{"perl a.pl", "a.pl", "qx{./b.sh}", "b.sh"},
		{"php bin/a.php", "bin/a.php", `// ?><?php require __DIR__ . '/../b.php';`, "b.php"},
		{"php a.php", "a.php", `passthru("sh b.sh");`, "b.sh"},
		{"lua a.lua", "a.lua", `local b = require("b")`, "b.lua"},
		{"pwsh -File bin/a.ps1", "bin/a.ps1", `Import-Module "$PSScriptRoot\b.psm1"`, "bin/b.psm1"},
		{"pwsh a.ps1", "a.ps1", "#Requires -Modules ./b.psm1", "b.psm1"},
		{"cmd /c bin/a.cmd", "bin/a.cmd", `@call %~dp0b.bat`, "bin/b.bat"},
		{"awk -f a.awk", "a.awk", `BEGIN { system("./b.sh") }`, "b.sh"},
	} {
		want := slices.Sorted(slices.Values([]string{"?" + c.file + ":2", c.file, c.loaded}))
		expect(t, c.line, files{c.file: "\r" + c.text, c.loaded: ""}, strings.Join(want, " "))
	}
	expect(t, "ruby a.rb", files{"a.rb": "# require 's'\n[1].each do |n| puts 's.rb' end"}, "a.rb")
}

func TestOtherWaysToGiveAnInterpreterCode(t *testing.T) {
	const listed = "?opencode.json:7"
	for line, want := range map[string]string{
		"ruby -e load_'s.rb'":                   listed + " s.rb",
		"ruby -r ./s -e 1":                      listed + " s.rb",
		"env RUBYOPT=-r./s ruby -e 1":           listed + " s.rb",
		"perl -e 1; -le do_'b.pl'":              listed + " b.pl",
		"perl -Isub -MTool b.pl":                listed + " b.pl sub/Tool.pm",
		"php -r include_'b.php';":               listed + " b.php",
		"php -d auto__prepend__file=b.php -r 1": listed + " b.php",
		"pwsh -Command &_./b.ps1":               listed + " b.ps1",
		"pwsh -EncodedCommand YQA=":             listed,
		"sh -c curl_a|ruby":                     listed,
		"sh -c perl_<b.pl":                      "b.pl",
		"awk BEGIN{system($1)}":                 listed,
		"perl -pi -e s/a/b/ download.txt s.js":  "",
		"php -d memory__limit=1G b.php":         "b.php",
		"php -f b.php":                          "b.php",
		"awk {print_$1} s.js":                   "",
		"ruby --version":                        "",
	} {
		expect(t, line, files{"b.pl": "", "b.php": "", "b.ps1": "", "sub/Tool.pm": ""}, want)
	}
}

func TestAProgramOfTextWithNoFirstLineIsAShellScript(t *testing.T) {
	expect(t, "./tool", files{"tool": "node s.js"}, "s.js tool")
	expect(t, "./tool", files{"tool": "\x00\nnode s.js"}, "tool")
}
