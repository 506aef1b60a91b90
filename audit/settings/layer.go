// Package settings reads integrity's own settings, and decides which layer wins.
package settings

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"integrity/audit/jsonc"
	"integrity/audit/settings/rule"
	"integrity/audit/tree"
)

// FileName is the name of a settings file, in OpenCode's global config folder or a project's .opencode.
const FileName = "integrity.json"

// The modes of the runtime adapter. Protect is the default.
const (
	Warn    = "warn"
	Protect = "protect"
	Enforce = "enforce"
)

// Stricter returns the mode that holds more back. Any mode is stricter than none.
func Stricter(a, b string) string {
	if modes := []string{Warn, Protect, Enforce}; slices.Index(modes, b) > slices.Index(modes, a) {
		return b
	}
	return a
}

// Layer is the settings that one source gives. A nil or empty member is one that it leaves alone;
// an empty list that is not nil is a list that was given.
type Layer struct {
	Allow         []string `json:"allow,omitzero"`
	Allowlist     *bool    `json:"allowlist,omitempty"`
	Deny          []string `json:"deny,omitzero"`
	Extra         []string `json:"extra,omitzero"`
	Guard         *bool    `json:"guard,omitempty"`
	Ignore        []string `json:"ignore,omitzero"`
	Include       []string `json:"include,omitzero"`
	IncludeGlobal *bool    `json:"includeGlobal,omitempty"`
	Lockfile      string   `json:"lockfile,omitempty"`
	MinimumAge    string   `json:"minimumAge,omitempty"`
	Mode          string   `json:"mode,omitempty"`
	Trace         string   `json:"trace,omitempty"`
}

const keys = "lockfile, mode, include, ignore, extra, includeGlobal, minimumAge, trace, allow, deny, allowlist, guard"

// Parse reads the text of a settings file. The name is for errors.
func Parse(name string, text []byte) (Layer, error) {
	doc, err := jsonc.ParseObject(text)
	if err != nil {
		return Layer{}, tree.ErrorIn(name, err)
	}
	return FromValue(name, doc, doc.Root)
}

// FromValue reads settings from an object in a document, such as a plugin's options.
func FromValue(name string, doc *jsonc.Document, object *jsonc.Value) (Layer, error) {
	var l Layer
	for _, member := range object.Entries() {
		if err := l.set(member.Key, member.Value); err != nil {
			line, column := doc.Position(member.Start)
			return Layer{}, &tree.Error{Name: name, Line: line, Column: column, Err: err}
		}
	}
	return l, nil
}

func (l *Layer) set(key string, value *jsonc.Value) (err error) {
	switch key {
	case "$schema":
	case "allow":
		l.Allow, err = list(value, func(text string) error { _, err := rule.ParseAllow(text); return err })
	case "deny":
		l.Deny, err = list(value, func(text string) error { _, err := rule.Parse(text); return err })
	case "ignore":
		l.Ignore, err = list(value, CheckSelector)
	case "extra":
		l.Extra, err = list(value, checkGlob)
	case "include":
		l.Include, err = list(value, CheckClass)
	case "allowlist", "enabled": // the second is opencode-allowlist-plugin's name for it
		l.Allowlist, err = boolean(value)
	case "guard":
		l.Guard, err = boolean(value)
	case "includeGlobal":
		l.IncludeGlobal, err = boolean(value)
	case "lockfile":
		l.Lockfile, err = path(value)
	case "minimumAge":
		l.MinimumAge, err = age(value)
	case "trace":
		l.Trace, err = path(value)
	case "mode":
		if l.Mode = value.Str(); l.Mode != Warn && l.Mode != Protect && l.Mode != Enforce {
			err = errors.New(`must be "warn", "protect" or "enforce"`)
		}
	default:
		const longestWord = 20 // anything longer may be a secret
		if len(key) > longestWord {
			key = "…"
		}
		return fmt.Errorf("unknown setting %q; the settings are %s", key, keys)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	return nil
}

func list(value *jsonc.Value, check func(string) error) ([]string, error) {
	items := append([]string{}, value.Strings()...)
	if !value.Is(jsonc.Array) || len(items) != len(value.Items) {
		return nil, errors.New("must be a list of strings")
	}
	return items, checkEach(items, check)
}

func checkEach(items []string, check func(string) error) error {
	for i, item := range items {
		if err := check(item); err != nil {
			return fmt.Errorf("entry %d: %w", i+1, err)
		}
	}
	return nil
}

func boolean(value *jsonc.Value) (*bool, error) {
	if !value.Is(jsonc.Bool) {
		return nil, errors.New("must be true or false")
	}
	return new(value.Text == "true"), nil
}

func path(value *jsonc.Value) (string, error) {
	if value.Str() == "" {
		return "", errors.New("must be a path")
	}
	return value.Text, nil
}

// FromEnv reads the variables of the plugins that integrity replaces.
func FromEnv(env func(string) string) (Layer, error) {
	var l Layer
	for _, variable := range [][2]string{
		{"ALLOWLIST_GATE_ALLOW", "allow"}, {"ALLOWLIST_GATE_DENY", "deny"}, {"ALLOWLIST_GATE_ENABLED", "allowlist"},
		{"DCG_PLUGIN_ENABLED", "guard"},
	} {
		name, key := variable[0], variable[1]
		text := strings.TrimSpace(env(name))
		value := &jsonc.Value{Kind: jsonc.Array}
		switch on, isSwitch := ParseSwitch(text); {
		case text == "":
			continue
		case key == "allow" || key == "deny":
			for _, item := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == '\n' }) {
				if item = strings.TrimSpace(item); item != "" {
					value.Items = append(value.Items, &jsonc.Value{Kind: jsonc.String, Text: item})
				}
			}
		case isSwitch:
			value = &jsonc.Value{Kind: jsonc.Bool, Text: strconv.FormatBool(on)}
		}
		if err := l.set(key, value); err != nil {
			return Layer{}, fmt.Errorf("%s: %w", name, err)
		}
	}
	return l, nil
}

// ParseSwitch reads a variable's value as on or off. ok is false if it is neither.
func ParseSwitch(text string) (on, ok bool) {
	word := strings.ToLower(strings.TrimSpace(text))
	on = slices.Contains([]string{"1", "true", "yes", "y", "on"}, word)
	return on, on || slices.Contains([]string{"0", "false", "no", "n", "off"}, word)
}

// Over returns the settings of l, and those of base where l gives none.
func (l Layer) Over(base Layer) Layer {
	either := func(later, earlier []string) []string {
		if later != nil {
			return later
		}
		return earlier
	}
	return Layer{
		Allow: either(l.Allow, base.Allow), Deny: either(l.Deny, base.Deny),
		Ignore: either(l.Ignore, base.Ignore), Include: either(l.Include, base.Include), Extra: either(l.Extra, base.Extra),
		Allowlist: cmp.Or(l.Allowlist, base.Allowlist), Guard: cmp.Or(l.Guard, base.Guard),
		IncludeGlobal: cmp.Or(l.IncludeGlobal, base.IncludeGlobal), MinimumAge: cmp.Or(l.MinimumAge, base.MinimumAge),
		Lockfile: cmp.Or(l.Lockfile, base.Lockfile), Mode: cmp.Or(l.Mode, base.Mode), Trace: cmp.Or(l.Trace, base.Trace),
	}
}

// IsOn reads a switch that is off until set.
func IsOn(setting *bool) bool { return setting != nil && *setting }

// allowlistOn is true too when rules are given and the switch is not.
func (l Layer) allowlistOn() bool {
	return IsOn(l.Allowlist) || l.Allowlist == nil && (l.Allow != nil || l.Deny != nil)
}

// Settings is what the adapter and the gate go by.
type Settings struct {
	Mode, Trace string
	// Allow is nil where the default rules apply.
	Allow, Deny      []string
	Allowlist, Guard bool
}

// Gated reports whether the gate judges anything. Deny rules apply without the allowlist too.
func (s Settings) Gated() bool { return s.Allowlist || s.Guard || len(s.Deny) > 0 }

// Resolve applies the layers in order. The project's cannot lift what the user's has switched on;
// the environment can, being the user's own.
func Resolve(user, project, env Layer) Settings {
	project.Trace = ""
	project.Mode = Stricter(user.Mode, project.Mode)
	if user.allowlistOn() {
		project.Allowlist = new(true)
	}
	if IsOn(user.Guard) {
		project.Guard = new(true)
	}
	if project.Deny != nil {
		project.Deny = append(slices.Clip(project.Deny), user.Deny...)
	}
	if env.allowlistOn() {
		env.Allowlist = new(true)
	}
	all := env.Over(project.Over(user))
	return Settings{
		Mode: cmp.Or(all.Mode, Protect), Trace: all.Trace, Allow: all.Allow, Deny: all.Deny,
		Allowlist: all.allowlistOn(), Guard: IsOn(all.Guard),
	}
}
