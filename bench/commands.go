package main

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"integrity/audit"
	"integrity/audit/approval"
	integrity "integrity/audit/project"
	"integrity/bench/workload"
)

func check(f *fixture) job {
	if f.Then != nil {
		return exiting(1, f, "integrity", "check")
	}
	return command(f, "integrity", "check")
}

// firstLock times `lock` with no lock there. It leaves the same lock behind.
func firstLock(f *fixture) job {
	return inProject(f, "`lock`", func(p project) (sample, error) {
		if err := os.Remove(filepath.Join(p.Dir, "opencode.lock.json")); err != nil {
			return sample{}, err
		}
		return timed(p.Command(append([]string{"integrity", "lock", "--accept-findings"}, f.LockFlags...)...), 0)
	})
}

// committing times a commit that touches no asset, with a command as its pre-commit hook.
func committing(f *fixture, hook string) job {
	return inProject(f, "a commit whose hook runs `"+hook+"`", func(p project) (sample, error) {
		hooks := filepath.Join(p.Dir, ".git", "bench-hooks")
		err := errors.Join(os.MkdirAll(hooks, 0o755), os.WriteFile(filepath.Join(hooks, "pre-commit"), []byte("#!/bin/sh\n"+hook), 0o755))
		if err != nil {
			return sample{}, err
		}
		return timed(p.Command("git", "-c", "core.hooksPath="+hooks, "-c", "user.name=bench", "-c", "user.email=bench@example.com",
			"-c", "gc.auto=0", "commit", "--quiet", "--allow-empty", "--message", "no asset"), 0)
	})
}

// b3sum hashes the files of the project and of its package cache, and does nothing else.
func b3sum(f *fixture) job {
	hash := command(f, "sh", "-c",
		`find . "$HOME" -name .git -prune -o -type f ! -name opencode.lock.json -print0 | xargs -0 b3sum --num-threads 1`)
	hash.Label = "`find | xargs b3sum`"
	return hash
}

// Each command against `check`, and `check` against other programs.
func init() {
	add(
		comparison{"check/demo", check(demo), command(demo, "integrity", "version"), goal{Wall: 6 * time.Millisecond}},
		comparison{"check/small", check(small), command(small, "node", "-e", "0"), goal{Ratio: 0.5}},
		comparison{"check/medium", check(medium), b3sum(medium), goal{Ratio: 1}},
		comparison{"check/large", check(large), b3sum(large), goal{Ratio: 0.5, Memory: 100 * megabyte}},
		comparison{"check/monorepo", check(monorepo), command(monorepo, "git", "status"), goal{Ratio: 2}},
		comparison{"gate-command/small", command(small, "integrity", "gate", "shell", "git status"), check(small), goal{}},
		comparison{"install-cached/package-cache", command(packageCache, "integrity", "install"), check(packageCache), goal{}},
		comparison{"check-live/" + tools.Name, command(tools, "integrity", "check", "--live"), check(tools), goal{}},
		comparison{"scan/" + tools.Name, exiting(1, tools, "integrity", "scan", "server.json"), check(tools), goal{}},
	)
	add(comparison{"check/" + skills.Name, check(skills), b3sum(skills), goal{Ratio: 1}},
		comparison{"diff/" + edited.Name, command(edited, "integrity", "diff"), command(edited, "git", "diff"), goal{Ratio: 2}})
	for _, f := range []*fixture{small, medium, large} {
		add(comparison{"hook/" + f.Name, committing(f, "integrity check --staged"), committing(f, "true"), goal{}})
	}
	for _, f := range []*fixture{packageCache, oneFile, drifted} {
		add(comparison{"check/" + f.Name, check(f), b3sum(f), goal{}})
	}
	add(comparison{"check/" + tools.Name, check(tools), command(tools, "node", "-e", "0"), goal{}})

	goals := map[string]goal{"audit/large": {Ratio: 2}, "first-lock/large": {Ratio: 3}, "check-staged/medium": {Ratio: 1.5}}
	againstCheck := func(what string, f *fixture, subject job) {
		add(comparison{what + "/" + f.Name, subject, check(f), goals[what+"/"+f.Name]})
	}
	for _, f := range []*fixture{small, medium, large, packageCache, monorepo, oneFile, skills, tools} {
		againstCheck("audit", f, command(f, "integrity", "audit"))
		againstCheck("first-lock", f, firstLock(f))
		againstCheck("check-staged", f, command(f, "integrity", "check", "--staged"))
	}
	for _, f := range []*fixture{small, medium, large, skills} {
		againstCheck("lock-unchanged", f, command(f, "integrity", "lock"))
		againstCheck("diff", f, command(f, "integrity", "diff"))
		againstCheck("diff-base", f, command(f, "integrity", "diff", "--base", "unlocked"))
		againstCheck("policy", f, command(f, "integrity", "policy"))
		againstCheck("scan", f, scanAll(f))
	}
	againstCheck("diff", drifted, command(drifted, "integrity", "diff"))
	for _, format := range []string{"json", "sarif", "markdown"} {
		for _, f := range []*fixture{small, medium, large} {
			add(comparison{"audit-" + format + "/" + f.Name, command(f, "integrity", "audit", "--format", format),
				command(f, "integrity", "audit"), goal{}})
		}
		againstCheck("check-"+format, drifted, exiting(1, drifted, "integrity", "check", "--format", format))
	}
	// `exec` may add one `check` to a launch, so the yardstick is a check and then the same launch.
	for _, f := range []*fixture{small, medium, large, packageCache} {
		add(comparison{"exec/" + f.Name, approvedExec(f), command(f, "sh", "-c", "integrity check && env true"), goal{Ratio: 1}})
	}
}

// approvedExec times `exec` on a lock that the user has approved.
func approvedExec(f *fixture) job {
	launch := command(f, "integrity", "exec", "--", "true")
	return job{launch.Label, func(l *lab) (trial, error) {
		p, err := l.Project(f)
		if err == nil && f == packageCache { // `exec` wants V1's cache filled too
			err = p.Run("integrity", "install")
		}
		if err == nil {
			err = approve(p)
		}
		if err != nil {
			return nil, err
		}
		return launch.Prepare(l)
	}}
}

// approve records the answer that a user gives `exec` at a terminal.
func approve(p project) error {
	where := integrity.Options{Directory: p.Dir, Home: p.Home, Env: func(string) string { return "" }}
	launch, err := approval.PrepareLaunch(where, audit.Options{}, []string{"true"})
	if err != nil {
		return err
	}
	defer launch.Close()
	approvals, err := launch.Unapproved()
	for _, pending := range approvals {
		err = errors.Join(err, pending.Grant())
	}
	return err
}

// scanAll scans every plugin and skill of a generated project.
func scanAll(f *fixture) job {
	return inProject(f, "`scan`", func(p project) (sample, error) {
		args := []string{"integrity", "scan"}
		for _, parent := range []string{"plugins", ".opencode/skills"} {
			folders, _ := os.ReadDir(filepath.Join(p.Dir, parent)) // a project may have no plugins
			for _, folder := range folders {
				args = append(args, filepath.Join(parent, folder.Name()))
			}
		}
		return timed(p.Command(args...), 0)
	})
}

// Ten times the input may cost twelve times the time.
func init() {
	scaling := func(what string, whole, tenth *fixture, work func(*fixture) job) {
		yardstick := work(tenth)
		yardstick.Label = "a tenth of the input"
		add(comparison{"scaling-" + what + "/" + whole.Name, work(whole), yardstick, goal{Ratio: 12}})
	}
	for whole, tenth := range map[*fixture]*fixture{
		large:    generated("large-tenth", workload.Large.Tenth()),
		monorepo: generated("monorepo-tenth", monorepoShape.Tenth()),
		oneFile:  generated("100mb-file", oneFileShape.Tenth()),
		skills:   generated("1000-skills", skillsShape.Tenth()),
		tools:    withTools(500),
	} {
		scaling("check", whole, tenth, check)
		scaling("first-lock", whole, tenth, firstLock)
	}
	tenth := allDrifted("all-drifted-tenth", workload.Large.Tenth())
	scaling("check", drifted, tenth, check)
	scaling("diff", drifted, tenth, func(f *fixture) job { return command(f, "integrity", "diff") })
}
