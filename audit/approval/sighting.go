package approval

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"integrity/audit/tree"
	"integrity/hash"
	"integrity/lockfile"
)

// Subject is a server or a skill of which no lock has the text.
type Subject struct {
	// Project is the root of the project in which it turns up, or "" for one of the user's global config.
	Project string        `json:"project,omitempty"`
	Kind    lockfile.Kind `json:"kind"`
	Name    string        `json:"name"`
}

// Sighting is what a subject said when this user's OpenCode first saw it.
type Sighting struct {
	Subject
	// Source is the digest of what it came from: a server's own, or that of the locked plugins.
	Source hash.Digest       `json:"source"`
	Listed *lockfile.Capture `json:"listed"`
	// Lists names the lists that have been seen, each as host/part.
	Lists []string `json:"lists,omitempty"`
	// Told says that the user has heard of it.
	Told bool `json:"told,omitempty"`
}

// Sightings is where a user's sightings are kept, a file for each.
type Sightings struct{ folder string }

// SightingsOf returns those of the user who has a tree open.
func SightingsOf(t *tree.Tree) Sightings { return Sightings{stateFolder(t, "seen")} }

func (s Subject) fileName() string {
	return textName(hash.Bytes(fmt.Appendf(nil, "%q %q %q", s.Project, s.Kind, s.Name))) + ".json"
}

// Find returns nil if the subject was never seen.
func (s Sightings) Find(subject Subject) (*Sighting, error) {
	if s.folder == "" {
		return nil, nil
	}
	file := filepath.Join(s.folder, subject.fileName())
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var sighting Sighting
	if err == nil {
		err = json.Unmarshal(data, &sighting)
	}
	if err == nil {
		err = sighting.Listed.Validate()
	}
	if err != nil {
		return nil, fmt.Errorf("what was first seen of it cannot be read from %s: %w", file, tree.Cause(err))
	}
	return &sighting, nil
}

// Save replaces what is remembered of a subject.
func (s Sightings) Save(sighting *Sighting) error {
	data, err := json.Marshal(sighting)
	if err == nil {
		err = writePrivate(s.folder, sighting.fileName(), data)
	}
	if err != nil {
		return fmt.Errorf("it cannot be remembered in %s: %w", s.folder, tree.Cause(err))
	}
	return nil
}
