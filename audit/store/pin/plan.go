package pin

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tidwall/gjson"

	"integrity/audit/store"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// Plan is all that `integrity run` needs to know. Whoever has checked a lock hands it on as a file in the store, named by its digest,
// so that a server starts from the pins that were checked, wherever it runs and whatever has become of the lock.
type Plan struct {
	Store store.Store
	Pins  lockfile.Pins
	// Unpinned says what becomes of a launcher whose specs are not among the pins.
	Unpinned Treatment
	// Fallback starts the launcher itself, with a notice, if its pin cannot be fetched or verified.
	Fallback bool
}

// Treatment is what becomes of a launcher that is not pinned.
type Treatment string

// The treatments.
const (
	Refuse   Treatment = "refuse"
	Announce Treatment = "announce"
	Pass     Treatment = "pass"
)

const planFile = "plan.json"

// Wrap returns the command that starts a server from its locked pins, through this program. It is the command itself if there
// are none. With fallback, a pin that cannot be verified starts as declared.
func Wrap(machine tree.Layout, pins lockfile.Pins, command []string, fallback bool) ([]string, error) {
	if len(pins) == 0 {
		return command, nil
	}
	prefix, _, err := Plan{Store: store.Of(machine), Pins: pins, Unpinned: Announce, Fallback: fallback}.save()
	if err != nil {
		return nil, err
	}
	return append(append(prefix, "--"), command...), nil
}

// save returns the words that start `run` with the plan, and the plan's folder.
func (p Plan) save() (run []string, dir string, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, "", err
	}
	// The program is in there so that two of them do not share shims.
	text, err := json.Marshal(struct {
		Plan
		Program string
	}{p, self})
	if err == nil {
		dir, err = p.Store.Make(filepath.Join(store.PlansDir, store.FileName(string(text))))
	}
	if err == nil {
		err = store.WriteFile(filepath.Join(dir, planFile), text, 0o600)
	}
	if err != nil {
		return nil, "", fmt.Errorf("cannot write to the store: %w", err)
	}
	store.Touch(dir)
	return []string{self, "run", "--plan", dir}, dir, nil
}

// ReadPlan reads the plan in a folder.
func ReadPlan(dir string) (Plan, error) {
	data, err := os.ReadFile(filepath.Join(dir, planFile))
	text := string(data)
	if err != nil || store.FileName(text) != filepath.Base(dir) {
		return Plan{}, errors.New("what the store knew of this server's pins is gone or was edited; start OpenCode again")
	}
	store.Touch(dir)
	members := gjson.Parse(text).Map()
	p := Plan{Unpinned: Treatment(members["Unpinned"].Str), Fallback: members["Fallback"].Bool()}
	p.Pins, err = lockfile.ParsePins(members["Pins"].Raw)
	return p, errors.Join(err, json.Unmarshal([]byte(members["Store"].Raw), &p.Store))
}
