package audit

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"integrity/audit/agent/opencode"
	"integrity/audit/tree"
	"integrity/hash"
	"integrity/lockfile"
)

// Approval is a lock that this user has not launched on yet. Its Result's Drift is the step from the last lock that they
// approved, and its Findings are what the scanner sees today in those assets, whatever the lock claims to have accepted.
type Approval struct {
	*Result
	// First says that they have approved no lock of this project.
	First bool
	// Hidden is what OpenCode would load and the project's own settings keep out of the lock, unless that was approved before.
	Hidden []string

	// record is the file in the user's state folder, with the text that it has and the one that approves the lock.
	record, was, text string
}

// ApprovalsDir is the folder that holds the locks which a user has approved.
func ApprovalsDir(dirs opencode.Dirs) string {
	return filepath.Join(dirs.State, "integrity", "approved")
}

// Unapproved returns the locks of a launch that differ from those that the user last approved. Their own needs no approval.
func (l *Launch) Unapproved() (approvals []*Approval, err error) {
	for _, outer := range l.Results {
		for _, r := range outer.WithNested() {
			if !r.Locked || r.Project.Tree.Personal {
				continue
			}
			if approval, err := r.approval(); err != nil {
				return nil, err
			} else if approval != nil {
				approvals = append(approvals, approval)
			}
		}
	}
	return approvals, nil
}

// readApproval reads the record of what the user last approved of a project: a line that
// names the project, a quoted line for each hidden asset, an empty line, and the lock.
func readApproval(t *tree.Tree) (*Approval, error) {
	if t.Home == "" {
		return nil, errors.New("the home folder is not known, so no lock is approved; set HOME, or pass --home or --trust-lock")
	}
	name := strings.TrimPrefix(hash.Bytes([]byte(t.Root)).String(), "blake3:")
	a := &Approval{record: filepath.Join(ApprovalsDir(opencode.UserDirs(t.Home, t.Env)), name)}
	was, err := os.ReadFile(a.record)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the lock that you approved: %w", err)
	}
	a.was = string(was)
	return a, nil
}

// extendApproval counts a lock as approved by the user who has just written it, if they were shown all of
// it or its step from one that they had approved. from is the text of that earlier lock, or "" for none.
func (p *Project) extendApproval(from string) {
	t := p.Tree
	if t.Personal || t.Env("OPENCODE") != "" || t.Env("AGENT") != "" { // set in the shell of an agent, which approves nothing
		return
	}
	a, err := readApproval(t)
	if err != nil {
		return
	}
	header, approved, _ := strings.Cut(a.was, "\n\n")
	if from == "" || strings.ReplaceAll(from, "\r\n", "\n") == approved {
		a.text = cmp.Or(header, fmt.Sprintf("project %q", t.Root)) + "\n\n" + p.LockText
		_ = a.Grant() // without the record, exec asks
	}
}

// approval returns nil if the lock is approved.
func (r *Result) approval() (*Approval, error) {
	p, t := r.Project, r.Project.Tree
	a, err := readApproval(t)
	if err != nil {
		return nil, err
	}
	wasHidden, wasLock, _ := strings.Cut(a.was, "\n\n")
	header := fmt.Sprintf("project %q\n", t.Root)
	for _, hidden := range r.hidden() {
		line := fmt.Sprintf("hidden %q\n", hidden)
		header += line
		if !strings.Contains(wasHidden+"\n", "\n"+line) {
			a.Hidden = append(a.Hidden, hidden)
		}
	}
	lock := strings.ReplaceAll(p.LockText, "\r\n", "\n")
	if lock == wasLock && len(a.Hidden) == 0 {
		return nil, nil
	}
	a.text = header + "\n" + lock

	approved, _ := lockfile.Parse(wasLock) // a record that cannot be read approves nothing
	a.First, a.Result = approved == nil, &Result{Project: p, Locked: true, Inventory: r.Inventory, resolver: r.resolver, view: r.view, baseline: approved}
	for _, locked := range p.Locked.All() {
		asset := r.asLocked(locked, approved.Find(locked.Key))
		if now := r.Find(locked.Key); now != nil {
			// What the lock only claims, such as the name of a program, is taken from the files instead.
			asset = new(*now)
			asset.Old, asset.findings = approved.Find(locked.Key), nil
		}
		a.Assets = append(a.Assets, asset)
	}
	a.Drift = driftBetween(approved, p.Locked)
	changed := map[lockfile.Key]bool{}
	for i, d := range a.Drift {
		changed[d.Owner()], a.Drift[i].Hint, a.Drift[i].Gained = true, "", nil
	}
	a.examine(func(asset *Asset) bool { return changed[asset.Key] })
	return a, t.Err()
}

// hidden lists the assets that the locked settings leave out, and those of which they leave out files.
func (r *Result) hidden() (hidden []string) {
	filter := r.view.layer.Filter()
	if filter.Include == nil && len(filter.Ignore) == 0 {
		return nil
	}
	for _, item := range r.Inventory.Items {
		if a := r.Find(item.Key); a != nil && a.Content != nil {
			for _, name := range distinct(a.skipped) {
				if filter.Ignore.Path(name) {
					hidden = append(hidden, fmt.Sprintf("%s of %s %s", name, a.Kind, a.ID))
				}
			}
		} else if a == nil && !r.view.narrowsOut(describe(item)) {
			hidden = append(hidden, string(item.Kind)+" "+item.ID)
		}
	}
	return hidden
}

// Grant records that the user has approved the lock.
func (a *Approval) Grant() error {
	if _, err := lockfile.Replace(a.record, a.was, []byte(a.text)); err != nil {
		return fmt.Errorf("cannot record your approval in %s: %w", filepath.Dir(a.record), tree.Cause(err))
	}
	return nil
}
