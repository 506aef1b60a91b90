package settings

import (
	"reflect"
	"strings"
	"testing"
)

func layer(t *testing.T, text string) Layer {
	l, err := Parse("f", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestResolve(t *testing.T) {
	for name, c := range map[string]struct {
		user, project string
		env           map[string]string
		want          Settings
	}{
		"nothing is on until set": {want: Settings{Mode: Protect}},
		"rules set the allowlist": {
			project: `{"deny":["webfetch"]}`, want: Settings{Mode: Protect, Deny: []string{"webfetch"}, Allowlist: true},
		},
		"unless it is switched off": {project: `{"allow":[],"allowlist":false}`, want: Settings{Mode: Protect, Allow: []string{}}},
		"the project can tighten": {
			user: `{"mode":"warn"}`, project: `{"mode":"enforce","guard":true}`, want: Settings{Mode: Enforce, Guard: true},
		},
		"the project can leave the default": {project: `{"mode":"warn"}`, want: Settings{Mode: Warn}},
		"but not the user's protect":        {user: `{"mode":"protect"}`, project: `{"mode":"warn"}`, want: Settings{Mode: Protect}},
		"the user's warn holds":             {user: `{"mode":"warn"}`, want: Settings{Mode: Warn}},
		"the project cannot lift": {
			user:    `{"mode":"enforce","deny":["webfetch"],"guard":true,"trace":"t"}`,
			project: `{"mode":"warn","deny":[],"allowlist":false,"guard":false,"trace":"u"}`,
			want:    Settings{Mode: Enforce, Trace: "t", Deny: []string{"webfetch"}, Allowlist: true, Guard: true},
		},
		"variables come last": {
			user: `{"guard":true}`, env: map[string]string{"DCG_PLUGIN_ENABLED": " Off", "ALLOWLIST_GATE_ALLOW": "shell:ls *,\n webfetch"},
			want: Settings{Mode: Protect, Allow: []string{"shell:ls *", "webfetch"}, Allowlist: true},
		},
	} {
		env, err := FromEnv(func(name string) string { return c.env[name] })
		if got := Resolve(layer(t, c.user), layer(t, c.project), env); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestAnUnknownKeyOrValueIsAnError(t *testing.T) {
	for text, want := range map[string]string{
		"{\n \"mod\": 1}":         `f:2:2: unknown setting "mod"`,
		`{"mode":"enforced"}`:     `mode: must be "warn", "protect" or "enforce"`,
		`{"include":["skill"]}`:   "include: entry 1: unknown class",
		`{"ignore":"a"}`:          "ignore: must be a list",
		`{"ignore":["path:[a"]}`:  "must be a glob",
		`{"guard":"yes"}`:         "must be true or false",
		`{"allow":["shel:ls *"]}`: "allow: entry 1:",
	} {
		if _, err := Parse("f", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
