package gate

import (
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

var bashRuns = flag.Int("bash-runs", 200, "how many allowed command lines to try in a real bash")

// The parser is not bash. Whatever is allowed of this syntax soup is run in an
// empty folder, where a command or redirection that it hid would leave a file.
func TestBashRunsNothingThatTheGateDidNotSee(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("bash is not on PATH")
	} else if runtime.GOOS == "windows" {
		t.Skip("the command line would be split again by bash's runtime, and this bash may be WSL's")
	}
	g := newGate(t, Options{Allowlist: true, Allow: []string{"shell:echo *"}})
	scratch := t.TempDir()
	tokens := []string{
		" ", " ", "\n", "\n", "\t", `\`, `\`, "\\\n", "'", "'", `"`, `"`, "`", "#", " #", "$", "$'", "$(", "$((", "(", ")", "${a:-", "${a#",
		"{", "}", ";", "&", "|",
		"<<E", "<<'E'", "<<-E", "\nE", "\nE\n", "E", "echo ", "$(echo ", ">m", "\ntouch m\n", ";touch m;", "$(touch m)", "`touch m`",
		"<(touch m)",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for runs := 0; runs < *bashRuns; {
		command := "echo "
		for range 2 + random.IntN(8) {
			command += tokens[random.IntN(len(tokens))]
		}
		if !strings.Contains(command, "m") || check(t, g, "shell", command).Decision != Allow {
			continue
		}
		runs++
		bash := exec.CommandContext(t.Context(), "bash", "-c", command)
		bash.Dir, bash.Env = scratch, []string{"PATH=" + os.Getenv("PATH")}
		_, _ = bash.CombinedOutput() // bash may well refuse the syntax.
		if left, _ := os.ReadDir(scratch); len(left) > 0 {
			t.Errorf("%q was allowed, and made a file", command)
			scratch = t.TempDir()
		}
	}
}
