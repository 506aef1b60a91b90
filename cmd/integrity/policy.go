package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v3"

	"integrity/audit"
	"integrity/audit/project"
	"integrity/audit/report"
	"integrity/lockfile"
	"integrity/policygen"
)

func (a *app) policyCommand() *cli.Command {
	return &cli.Command{
		Name:  "policy",
		Usage: "turn the lock into OpenCode's own allowlist of plugins, servers and skills",
		Description: `Prints statements for the "policies" key of opencode.json. They go by name, so they keep out
what is not locked; only check sees what changed inside. Exits 1 with no lock.

  integrity policy --deny-unlisted
  integrity policy --deny-unlisted --write
  integrity policy --host v1 --include skills`,
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "deny-unlisted", Usage: "deny whatever is not in the lock"},
			&cli.BoolFlag{Name: "write", Usage: "put the statements in the project's config, and lock that key again"},
			&cli.BoolFlag{Name: "check", Usage: "exit 1 if the policy that --write left in the config is out of date"},
			&cli.StringFlag{Name: "host", Value: string(lockfile.HostV2), Usage: "write for OpenCode `VERSION`: v2, or v1's nearest equivalent"},
		},
		Action: a.policy,
	}
}

func (a *app) policy(_ context.Context, cmd *cli.Command) error {
	asJSON := func(p report.Printer, document any) error { return report.WriteJSON(p.Out, document) }
	f := formats[any]{formatText: asJSON, formatJSON: asJSON}
	where, options, err := projectOptions(cmd)
	if err = cmp.Or(noArguments(cmd), f.check(cmd), err); err != nil {
		return err
	}
	switch host := lockfile.Host(cmd.String("host")); {
	case host != lockfile.HostV1 && host != lockfile.HostV2:
		return fmt.Errorf("--host %s: the hosts are v1 and v2", host)
	case cmd.Bool("check") && (cmd.Bool("write") || host == lockfile.HostV1):
		return errors.New("--check compares what --write left in the config, so it goes with neither --write nor --host v1")
	case host == lockfile.HostV1 && cmd.Bool("write"):
		return errors.New(`--write is for v2: V1's rules share "permission" with your own and could loosen them, so merge the output by hand`)
	}
	// The flags narrow the policy. The check stays whole, to say what the policy blocks.
	wanted := policygen.Options{DenyUnlisted: cmd.Bool("deny-unlisted"), Narrow: options.Narrow}
	where.OpenCodeOnly = true
	p, err := project.Open(where)
	if err != nil {
		return err
	}
	defer p.Close()
	if !p.HasLock() {
		a.say("there is no %s to make a policy from; run `%s lock` first", p.LockPlace.Name, printer(cmd, nil, false).Command)
		return exitCode(exitFailed)
	}
	r, err := audit.Check(p, audit.Options{})
	if err != nil {
		return err
	}
	if cmd.Bool("check") {
		return a.checkPolicy(cmd, r, wanted)
	}
	policy, err := policygen.New(r, wanted)
	if err != nil {
		return err
	}
	document, err := a.applyPolicy(cmd, policy)
	for _, note := range policy.Notes {
		a.say("warning: %s", note)
	}
	if err != nil || cmd.Bool("write") && formatOf(cmd) == formatText {
		return err
	}
	return f.write(a, cmd, document)
}

// checkPolicy takes the options that no flag gives from the statements in the config.
func (a *app) checkPolicy(cmd *cli.Command, r *audit.Result, wanted policygen.Options) error {
	generated, written := policygen.Generated(r)
	if len(generated) == 0 && !wanted.DenyUnlisted {
		a.say("the config has no generated policy; `%s policy --deny-unlisted --write` adds one", printer(cmd, nil, false).Command)
		return exitCode(exitFailed)
	}
	if wanted.DenyUnlisted = wanted.DenyUnlisted || written.DenyUnlisted; wanted.Narrow.Include == nil {
		wanted.Narrow.Include = written.Narrow.Include
	}
	policy, err := policygen.New(r, wanted)
	if err != nil {
		return err
	}
	file, err := policy.Stale()
	if err != nil {
		return err
	} else if file == "" {
		a.say("the policy is up to date")
		return nil
	}
	a.sayStale(cmd, file, wanted)
	return exitCode(exitFailed)
}

func (a *app) sayStale(cmd *cli.Command, file string, options policygen.Options) {
	command := strings.TrimSuffix(printer(cmd, nil, false).Command, " --staged")
	a.say("the policy in %s no longer fits the lock; run `%s policy%s --write`", file, command, options.Flags())
}

// applyPolicy returns the JSON document that the flags ask for.
func (a *app) applyPolicy(cmd *cli.Command, policy *policygen.Policy) (any, error) {
	if lockfile.Host(cmd.String("host")) == lockfile.HostV1 {
		rules, err := policy.Permission()
		return map[string]any{"permission": rules}, err
	}
	if !cmd.Bool("write") {
		statements, err := policy.Statements()
		return map[string]any{"policies": statements}, err
	}
	written, err := policy.Write()
	if err != nil {
		return nil, err
	}
	if written.Changed {
		a.say("wrote the policy to %s", written.File)
	} else {
		a.say("the policy in %s is up to date", written.File)
	}
	locked, err := policy.Relock()
	if locked {
		a.say("locked %s again", policygen.Key)
	}
	return written, err
}
