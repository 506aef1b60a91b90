package pin

import (
	"fmt"

	"integrity/audit/store"
	"integrity/hash"
	"integrity/lockfile"
)

// Update names a resolution that `install` has fetched for one project, and that waits for review. As with a plugin's new version
// in OpenCode's cache, a check reports it and `lock` adopts it. Nothing starts from it.
type Update struct {
	Project string
	Asset   lockfile.Key
	Key     string
	// Locked is the pin that it would replace, if any. Once the lock holds another, the update is void.
	Locked lockfile.Pin
}

type updateNote struct {
	Replaces hash.Digest
	Pin      lockfile.Pin
}

func (u Update) name() string { return fmt.Sprintf("update %q %q %q", u.Project, u.Asset, u.Key) }

// Propose leaves a pin for review.
func (u Update) Propose(s store.Store, pin lockfile.Pin) error {
	return s.Note(u.name(), updateNote{u.Locked.Digest(), pin})
}

// Recall returns the pin that waits, if one does.
func (u Update) Recall(s store.Store) (lockfile.Pin, bool) {
	var note updateNote
	ok := s.Recall(u.name(), &note) && note.Replaces == u.Locked.Digest()
	return note.Pin, ok
}

// Withdraw ends the wait.
func (u Update) Withdraw(s store.Store) { s.Forget(u.name()) }
