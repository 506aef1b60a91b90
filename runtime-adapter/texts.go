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
)

type textsRequest struct {
	Texts []promptText `json:"texts"`
}

type textsReply struct {
	Texts []string `json:"texts"`
}

// texts checks the instructions in one model request, and in enforce cuts out those that are not locked.
func (c *child) texts(_ context.Context, request textsRequest) (reply textsReply) {
	// A session's history may hold what a server said earlier. Only its last word is what it offers now.
	latest, files := map[string]showing{}, map[string]instructionFile{}
	filter := promptFilter{
		file: func(path string) instructionFile {
			if _, known := files[path]; !known {
				files[path] = c.instructionFile(path)
			}
			return files[path]
		},
		serverPasses: func(server, instructions string) bool {
			text, _ := json.Marshal(instructions) // a string always does
			latest[server] = showing{Server: server, Part: lockfile.PartInstructions, Entries: []json.RawMessage{text}, Complete: true}
			return len(c.offers.judge(c.view.Load(), c.host, latest[server]).held) == 0
		},
	}
	for _, text := range request.Texts {
		if rewritten := filter.rewrite(text); c.view.Load().enforces() {
			text.Text = rewritten
		}
		reply.Texts = append(reply.Texts, text.Text)
	}
	if c.host == lockfile.HostV2 { // V1's relays and our own client have told us already
		for _, shown := range latest {
			c.record(shown)
		}
	}
	return reply
}

// instructionFile judges a file by the bytes that it reads itself, so that no change can fall between the check and the use.
func (c *child) instructionFile(path string) instructionFile {
	v := c.view.Load()
	if !filepath.IsAbs(path) {
		return instructionFile{covered: v.blind || v.unlocked[lockfile.Instruction]}
	}
	data, exists := readRegular(path)
	text, _ := unicode.UTF8.NewDecoder().Bytes(data) // it replaces what is not UTF-8, as JavaScript does
	file := instructionFile{text: string(text), exists: exists}
	name := path
	if steps, err := filepath.Rel(c.opened, path); err == nil && c.opened != c.directory && len(v.find(lockfile.Instruction, path)) == 0 {
		name = filepath.Join(c.directory, steps) // the lock knows the project by its real path
	}
	if !exists {
		// V2 goes on sending a file that a session began with.
		file.covered = v.blind || within(name, v.root)
		return file
	}
	hashed := func() bool {
		return slices.ContainsFunc(v.find(lockfile.Instruction, name), func(e *entry) bool {
			return slices.ContainsFunc(e.Content.Files, func(f tree.ContentFile) bool { return f.Digest == hash.Content(f.Path, data) })
		})
	}
	if known := len(v.find(lockfile.Instruction, name)) > 0; !v.blind && !hashed() && (known || v.mayBeNew(name)) {
		v = c.checkOrBlind()
	}
	file.covered = v.blind || len(v.find(lockfile.Instruction, name)) > 0
	file.approved = hashed() && !v.drifted(lockfile.Instruction, name)
	return file
}

// mayBeNew reports whether a file that this check did not list can have appeared since.
func (v *view) mayBeNew(path string) bool {
	return !(&stillness{since: v.began, root: v.root}).holds(path)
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
