package adapter

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/text/encoding/unicode"

	"integrity/audit/tree"
	"integrity/hash"
	"integrity/lockfile"
	"integrity/runtime-adapter/relay"
)

type textsRequest struct {
	Texts []promptText `json:"texts"`
	// HeldSkills are cut from V1's prompt, since V1 has no way to remove a skill.
	HeldSkills []skillEntry `json:"heldSkills"`
}

type textsReply struct {
	Texts []string `json:"texts"`
}

// texts checks the instructions in one model request, and takes out or replaces those that are held back.
func (c *child) texts(_ context.Context, request textsRequest) (reply textsReply) {
	// A session's history may hold what a server said earlier. Only its last word counts as its current list.
	latest, files := map[string]relay.List{}, map[string]instructionFile{}
	filter := promptFilter{
		file: func(path string) instructionFile {
			if _, known := files[path]; !known {
				files[path] = c.instructionFile(path)
			}
			return files[path]
		},
		serverPasses: func(server, instructions string) bool {
			text, _ := json.Marshal(instructions) // a string always does
			latest[server] = relay.List{Server: server, Part: lockfile.PartInstructions, Entries: []json.RawMessage{text}, Complete: true}
			return len(c.compare(c.latest.Load(), servedList{List: latest[server]}).held) == 0
		},
	}
	for _, text := range request.Texts {
		for _, skill := range request.HeldSkills {
			text.Text = skill.cutFrom(text.Text)
		}
		if rewritten := filter.rewrite(text); c.latest.Load().holding() {
			text.Text = rewritten
		}
		reply.Texts = append(reply.Texts, text.Text)
	}
	for _, list := range latest {
		c.version.noteInstructions(list)
	}
	return reply
}

// instructionFile checks a file by the bytes that it reads itself, so that no change can fall between the check and the use.
func (c *child) instructionFile(path string) instructionFile {
	r := c.latest.Load()
	if !filepath.IsAbs(path) {
		return instructionFile{covered: r.enforces() && (r.failed || r.unlocked[lockfile.Instruction])}
	}
	data, exists := readRegular(path)
	file, name := instructionFile{text: asText(data), exists: exists}, path
	if len(r.find(lockfile.Instruction, path)) == 0 {
		name = c.realName(path)
	}
	// Protect leaves alone all that it lets through, unless the request may have an older text that it did not.
	strict := r.enforces() || r.hadLock && c.version.resendsInstructions()
	if !exists {
		file.covered = strict && (r.failed && r.enforces() || tree.Within(filepath.Clean(name), r.root))
		return file
	}
	digest := hash.Content(name, data)
	hashed := func() bool {
		return slices.ContainsFunc(r.find(lockfile.Instruction, name), func(e *assetState) bool {
			return slices.ContainsFunc(e.Content.Files, func(f tree.ContentFile) bool {
				return f.Digest == digest || f.Path != name && f.Digest == hash.Content(f.Path, data)
			})
		})
	}
	if known := len(r.find(lockfile.Instruction, name)) > 0; !r.failed && !hashed() && (known || r.mayBeNew(name)) {
		r = c.checkOrFailed()
	}
	known, held := len(r.find(lockfile.Instruction, name)) > 0, r.holds(lockfile.Instruction, name)
	passes := hashed() && !held
	file.covered = held || known && (strict || !passes && r.hadLock)
	if file.approved, file.hasApproved = r.approvedTexts[name]; passes {
		file.approved, file.hasApproved = file.text, true
		c.rules.remember(digest, file.text)
	}
	return file
}

// asText replaces what is not UTF-8, as JavaScript does.
func asText(data []byte) string {
	text, _ := unicode.UTF8.NewDecoder().Bytes(data)
	return string(text)
}

// realName is a path below the opened folder as the lock knows it, which is by the folder's real path.
func (c *child) realName(path string) string {
	if steps, err := filepath.Rel(c.opened, path); err == nil && c.opened != c.directory {
		return filepath.Join(c.directory, steps)
	}
	return path
}

// mayBeNew reports whether a file that this check did not list can have appeared since.
func (r *checkResult) mayBeNew(path string) bool {
	return !(&unchangedFiles{since: r.began, root: r.root}).covers(path)
}

// readRegular reads a path that hostile text may have named, so no device, and no more than a prompt could hold.
func readRegular(path string) ([]byte, bool) {
	const most = 16 << 20
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, false
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, false
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, most))
	return data, err == nil
}
