package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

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
	case host == lockfile.HostV1 && cmd.Bool("write"):
		return errors.New(`--write is for v2: V1's rules share "permission" with your own and could loosen them, so merge the output by hand`)
	}
	// The flags narrow the policy. The check stays whole, to say what the policy blocks.
	wanted := policygen.Options{DenyUnlisted: cmd.Bool("deny-unlisted"), Narrow: options.Narrow}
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
