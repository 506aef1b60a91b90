package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"integrity/audit/tree"
	"integrity/scan/secret"
)

// ErrDiffers is wrapped by every error that means: what was fetched is not what was locked.
var ErrDiffers = errors.New("what was fetched differs from the lock")

// ErrDiskFull is the one wording for a full disk, whoever ran into it.
var ErrDiskFull = errors.New("the disk is full; make room and run the command again")

// errNoVersion is npm's failure to find a version that a spec allows.
var errNoVersion = errors.New("npm finds no such version")

// fixedFlags overrule whatever in the user's npm config would run a script, write elsewhere or change the bytes.
// They and the subcommands are all that npm's command line ever holds: specs reach it through files.
var fixedFlags = []string{
	"--ignore-scripts", "--prefix=.", "--global=false", "--location=project", "--workspaces=false", "--dry-run=false",
	"--package-lock", "--lockfile-version=3", "--include=optional", "--include=peer", "--bin-links", "--install-links=false",
	"--install-strategy=hoisted", "--no-audit", "--no-fund", "--no-update-notifier", "--json", "--loglevel=warn",
	// npm would otherwise take over a minute to find that there is no network.
	"--fetch-retry-mintimeout=500", "--fetch-retry-maxtimeout=4000",
}

// NPM is the machine's npm, with the user's own npm config.
type NPM struct {
	// Env is added to the environment.
	Env []string
	// Memo, if set, is shared by every NPM with the same config.
	Memo *ConfigMemo
}

// PathIn is the PATH of a process that gets some variables added to ours.
func PathIn(env []string) string {
	for _, variable := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(variable, "PATH="); ok {
			return value
		}
	}
	return os.Getenv("PATH")
}

// LookPath finds a program on that PATH. It passes over relative folders, which would lead into the project.
func LookPath(program string, env []string) (string, error) {
	if filepath.Base(program) != program {
		return exec.LookPath(program)
	}
	for _, dir := range filepath.SplitList(PathIn(env)) {
		if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil && filepath.IsAbs(dir) {
			return path, nil
		}
	}
	return "", &exec.Error{Name: program, Err: exec.ErrNotFound}
}

func (n NPM) environment() []string {
	env := slices.Concat(os.Environ(), n.Env, []string{"GIT_ALLOW_PROTOCOL=file:git:http:https:ssh"})
	if regexp.MustCompile(`(^|\s)(-r|--require|--import|--(experimental-)?loader)\b`).MatchString(os.Getenv("NODE_OPTIONS")) {
		return append(env, "NODE_OPTIONS=") // what a server is to preload is not for npm to run
	}
	return env
}

// run starts npm in a wrapper folder, which has no .npmrc.
func (n NPM) run(ctx context.Context, dir string, args ...string) (stdout []byte, err error) {
	npm, err := LookPath("npm", n.Env)
	if err != nil {
		return nil, errors.New("there is no npm on the PATH; install Node.js, which brings it")
	}
	cmd := exec.CommandContext(ctx, npm, slices.Concat(fixedFlags, args)...)
	var out, errOut bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = dir, &out, &errOut, time.Second
	cmd.Env = n.environment()
	var exit *exec.ExitError
	switch err := cmd.Run(); {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case strings.Contains(errOut.String(), "TAR_ENTRY_ERROR ENOSPC"), strings.Contains(errOut.String(), "TAR_ENTRY_ERROR EDQUOT"):
		return nil, ErrDiskFull // npm only warns of a file that it could not write whole
	case errors.As(err, &exit):
		return nil, explain(gjson.GetBytes(out.Bytes(), "error"), exit)
	default:
		return out.Bytes(), err
	}
}

// explain words npm's report of a failure.
func explain(report gjson.Result, exit *exec.ExitError) error {
	said := WithoutSecrets(report.Get("summary").Str)
	switch code := report.Get("code").String(); code {
	case "EINTEGRITY":
		return fmt.Errorf("%w: a tarball does not have the locked checksum; find out why before you lock it again", ErrDiffers)
	case "ENOSPC", "EDQUOT":
		return ErrDiskFull
	case "ECONNREFUSED", "ECONNRESET", "ENOTFOUND", "EAI_AGAIN", "ETIMEDOUT", "ENETUNREACH", "EHOSTUNREACH", "ENOTCACHED":
		return fmt.Errorf("npm cannot reach the server (%s); check the network and your npm config", code)
	case "E401", "E403", "ENEEDAUTH":
		return fmt.Errorf("the server refused npm (%s); give your own ~/.npmrc a token for it", code)
	case "ETARGET", "ENOVERSIONS":
		return fmt.Errorf("%w (%s): %s", errNoVersion, code, strings.TrimSuffix(said, "."))
	case "E404":
		return fmt.Errorf("your registry does not have it (E404); check its name and your npm config: %s", said)
	case "ERESOLVE":
		found, _, _ := strings.Cut(report.Get("detail").Str, "Fix the upstream")
		return fmt.Errorf("its peer dependencies conflict, so OpenCode cannot install it either: %s", WithoutSecrets(found))
	case "ENOENT": // which is also what Node makes of any folder that it cannot create
		return fmt.Errorf("npm cannot find or create a file; see whether the disk is full or git is missing: %s", said)
	case "":
		if said == "" {
			return fmt.Errorf("npm failed (%w) without saying why; see whether `npm --version` works", exit)
		}
		return fmt.Errorf("npm failed: %s", said)
	default:
		return fmt.Errorf("npm failed (%s): %s", WithoutSecrets(code), said)
	}
}

// WithoutSecrets makes one short line of a package manager's text, with no address beyond its origin.
func WithoutSecrets(text string) string {
	const longest = 600
	text = regexp.MustCompile(`[a-zA-Z][a-zA-Z+]*://\S+`).ReplaceAllStringFunc(text, secret.Origin)
	text = secret.Mask(strings.Join(strings.Fields(text), " "))
	return strings.ToValidUTF8(text[:min(len(text), longest)], "")
}

// install unpacks what the npm lock in a folder lists. repositories are the addresses of the git packages among them.
func (n NPM) install(ctx context.Context, dir string, repositories []string) error {
	if len(repositories) > 0 {
		if err := n.checkSafeForGit(ctx, dir); err != nil {
			return err
		}
		// To prepare a clone that has scripts, npm runs itself in there, under the clone's own .npmrc.
		// The first variable calls that off; the others outrank that .npmrc, should a future npm ignore it.
		git, _ := LookPath("git", n.Env) // npm says so if there is none
		n.Env = slices.Concat(n.Env, []string{
			"_PACOTE_NO_PREPARE_=" + strings.Join(repositories, "\n"), "npm_config_ignore_scripts=true", "npm_config_git=" + git,
		})
	}
	_, err := n.run(ctx, dir, "ci", "--package-lock-only=false", "--legacy-peer-deps=false")
	return err
}

// RunScripts runs the install scripts of the packages at some install paths of a locked tree, and of no others.
func (n NPM) RunScripts(ctx context.Context, dir string, paths []string) error {
	args := []string{"rebuild", "--ignore-scripts=false", "--"}
	for _, path := range paths {
		if !filepath.IsLocal(path) || !tree.Exists(dir, path, RootKey) {
			continue // another platform's
		}
		args = append(args, "./"+path)
	}
	if args[len(args)-1] == "--" { // with no path, npm would run them all
		return nil
	}
	_, err := n.run(ctx, dir, args...)
	return err
}

func (n NPM) checkSafeForGit(ctx context.Context, dir string) error {
	const firstSafe = 11
	out, err := n.run(ctx, dir, "--version")
	if err != nil {
		return err
	}
	major, _, _ := strings.Cut(strings.Trim(string(out), "\" \r\n"), ".")
	if number, _ := strconv.Atoi(major); number < firstSafe {
		return fmt.Errorf("it needs a git repository, whose prepare script this npm would run; upgrade to npm %d or later", firstSafe)
	}
	return nil
}

// Published returns when each version of a package was published. dir is an empty folder.
func (n NPM) Published(ctx context.Context, dir, name string) (map[string]time.Time, error) {
	if !packageName().MatchString(name) {
		return nil, errors.New("its name is not that of an npm package")
	}
	if err := os.WriteFile(filepath.Join(dir, RootKey), marshal(map[string]any{"name": name}), 0o666); err != nil {
		return nil, err
	}
	out, err := n.run(ctx, dir, "view", ".", "time")
	dates := map[string]time.Time{}
	for version, date := range gjson.ParseBytes(out).Map() {
		if at, err := time.Parse(time.RFC3339, date.Str); err == nil && IsExactVersion(version) {
			dates[version] = at
		}
	}
	return dates, err
}
