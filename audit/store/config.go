package store

import (
	"context"
	"os/exec"
	"strings"
	"sync"
)

// ConfigMemo keeps npm's settings for all that one command fetches, since each question costs a start of npm.
type ConfigMemo struct {
	mu     sync.Mutex
	values map[string]string
}

// config returns those of npm's settings that bear on our work. One that is not set is "null". dir is an empty folder.
func (n NPM) config(ctx context.Context, dir string) (map[string]string, error) {
	memo := n.Memo
	if memo == nil {
		memo = new(ConfigMemo)
	}
	memo.mu.Lock()
	defer memo.mu.Unlock()
	if memo.values == nil {
		out, err := n.run(ctx, dir, "config", "get", "before", "min-release-age", "npm-version", "cache", "umask", "force", "os", "cpu")
		if err != nil {
			return nil, err
		}
		memo.values = map[string]string{}
		for line := range strings.Lines(string(out)) {
			key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			memo.values[key] = value
		}
	}
	return memo.values, nil
}

// cpu returns the processor for which npm picks packages. Under emulation, Node's is not ours.
func (n NPM) cpu(ctx context.Context, dir string) (string, error) {
	node, err := LookPath("node", n.Env)
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, node, "--print", "process.arch")
	cmd.Dir, cmd.Env = dir, n.environment()
	out, err := cmd.Output()
	return strings.TrimSpace(string(out)), err
}
