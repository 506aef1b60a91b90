package gate

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"

	"integrity/audit/program"
	"integrity/runtime-adapter/gate/guard"
	"integrity/scan/secret"
	"integrity/scan/shell"
)

// dcgReply is what dcg --robot test prints.
type dcgReply struct {
	Decision    string `json:"decision"`
	RuleID      string `json:"rule_id"`
	Reason      string `json:"reason"`
	Explanation string `json:"explanation"`
}

// lookForDCG gives dcg's path, or "". Every caller waits for it, so no command
// passes unchecked in the meantime.
func (g *Gate) lookForDCG() string {
	name := g.variables.binary
	var binary string
	var err error
	switch {
	case filepath.Base(name) != name:
		binary, err = exec.LookPath(g.places.absolute(g.places.project, name))
	case within(g.places.absolute(g.places.project, "~"), g.places.project): // Opened in the home folder, where dcg installs itself.
		binary, err = exec.LookPath(name)
	default: // A project must not supply its own judge.
		binary, err = program.FindOutside(name, g.places.project)
	}
	if err != nil {
		return ""
	}
	return binary
}

// Notice is what the user should be told once about the guard, if anything.
func (g *Gate) Notice() string {
	switch {
	case g.variables.bypass:
		return "DCG_BYPASS is set, so the guard is skipped"
	case !g.options.Guard || g.findDCG() != "":
		return ""
	case g.variables.strictMissing:
		return "dcg was not found, so every command is refused; install it, or unset DCG_PLUGIN_STRICT_MISSING"
	}
	return "dcg was not found, so the built-in guard is used"
}

// askDCG gives dcg's reply, or an error if it gave no verdict.
func (g *Gate) askDCG(ctx context.Context, binary, command string) (dcgReply, error) {
	ctx, cancel := context.WithTimeout(ctx, g.variables.timeout)
	defer cancel()
	var stdout, stderr cappedBuffer
	dcg := exec.CommandContext(ctx, binary, "--robot", "test", "--", command)
	program.Prepare(dcg)
	dcg.Dir = g.options.Project // It reads .dcg.toml from there.
	dcg.Stdout, dcg.Stderr = &stdout, &stderr
	dcg.WaitDelay = 100 * time.Millisecond // A child of its own may keep the pipes open.
	err := dcg.Run()
	if g.variables.debug && stderr.text.Len() > 0 {
		g.debug("dcg: " + secret.Mask(stderr.text.String()))
	}
	var reply dcgReply
	answered := json.Unmarshal(stdout.text.Bytes(), &reply) == nil && reply.Decision != ""
	switch {
	case answered && (reply.Decision != string(Allow) || err == nil || errors.Is(err, exec.ErrWaitDelay)):
		return reply, nil
	case ctx.Err() != nil:
		return reply, fmt.Errorf("dcg gave no verdict within %d ms", g.variables.timeout.Milliseconds())
	case dcg.ProcessState == nil:
		return reply, fmt.Errorf("dcg could not be started: %w", err)
	case !dcg.ProcessState.Success():
		return reply, fmt.Errorf("dcg gave no verdict (%s)", dcg.ProcessState)
	case len(bytes.TrimSpace(stdout.text.Bytes())) == 0:
		return reply, errors.New("dcg printed nothing, as it does in quiet mode")
	}
	return reply, errors.New("dcg printed something other than a verdict")
}

// rule words a reply that is not an allow. dcg names no single safer command,
// so that comes from the built-in rule of the same id, if there is one.
func (r dcgReply) rule(builtIn *guard.Rule) guard.Rule {
	broken := guard.Rule{
		ID:     cmp.Or(r.RuleID, "dcg:not-allowed"),
		Reason: secret.Mask(cmp.Or(r.Reason, "dcg did not allow the command")),
		Safer:  secret.Mask(cmp.Or(r.Explanation, "dcg explain COMMAND, which lists the alternatives")),
	}
	if builtIn != nil && builtIn.ID == r.RuleID {
		broken.Safer = builtIn.Safer
	}
	return broken
}

// cappedBuffer drops what is far beyond any reply, which repeats the command.
type cappedBuffer struct{ text bytes.Buffer }

func (b *cappedBuffer) Write(p []byte) (int, error) {
	if b.text.Len() < 8*shell.MaxLength {
		b.text.Write(p)
	}
	return len(p), nil
}
