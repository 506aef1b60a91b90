package lockfile

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"

	"integrity/hash"
)

func listed(t *testing.T, name, description, extra string, hosts ...Host) Descriptor {
	t.Helper()
	d := Descriptor{Name: name, Description: description, InputSchema: json.RawMessage(`{"type":"object"}`), Hosts: hosts}
	if extra != "" {
		d.Extra = json.RawMessage(extra)
	}
	digest, extraDigest, err := d.Digests()
	if err != nil {
		t.Fatal(err)
	}
	d.Digest = digest
	if extra != "" {
		d.ExtraDigest = &extraDigest
	}
	return d
}

func toolCapture(tools ...Descriptor) *Capture { return &Capture{Tools: tools} }

func TestDescriptorDigestsFollowTheirDefinition(t *testing.T) {
	d := listed(t, "add", "a < b", `{ "title": "Add" }`, HostV1)
	if want := hash.Bytes([]byte(`{"description":"a < b","inputSchema":{"type":"object"},"name":"add","outputSchema":{}}`)); d.Digest != want {
		t.Errorf("digest = %v, want %v", d.Digest, want)
	}
	if want := hash.Bytes([]byte(`{"title":"Add"}`)); *d.ExtraDigest != want {
		t.Errorf("extra digest = %v, want %v", d.ExtraDigest, want)
	}
}

func TestCaptureValidateRejectsTextThatTheDigestDoesNotCover(t *testing.T) {
	if err := toolCapture(listed(t, "add", "Adds", `{"title":"Add"}`, HostV1)).Validate(); err != nil {
		t.Fatal(err)
	}
	for name, edit := range map[string]func(*Descriptor){
		"description":  func(d *Descriptor) { d.Description += "!" },
		"name":         func(d *Descriptor) { d.Name = "sum" },
		"output":       func(d *Descriptor) { d.OutputSchema = json.RawMessage(`{"type":"object"}`) },
		"extra":        func(d *Descriptor) { d.Extra = nil },
		"extra digest": func(d *Descriptor) { d.ExtraDigest = nil },
		"double key":   func(d *Descriptor) { d.InputSchema = json.RawMessage(`{"type":"x","type":"object"}`) },
		"no host":      func(d *Descriptor) { d.Hosts = nil },
		"odd host":     func(d *Descriptor) { d.Hosts = []Host{"v3"} },
	} {
		d := listed(t, "add", "Adds", `{"title":"Add"}`, HostV1)
		edit(&d)
		if toolCapture(d).Validate() == nil {
			t.Errorf("%s: the edit was accepted", name)
		}
	}
}

func TestCaptureUnionDoesNotDependOnOrder(t *testing.T) {
	v1 := toolCapture(listed(t, "b", "same", `{"title":"B"}`, HostV1), listed(t, "a", "only", "", HostV1))
	v2 := toolCapture(listed(t, "b", "same", "", HostV2))
	want := toolCapture(listed(t, "a", "only", "", HostV1), listed(t, "b", "same", `{"title":"B"}`, HostV1, HostV2))
	for _, got := range []*Capture{Union(v1, v2), Union(v2, nil, v1), Union(want, want)} {
		if !reflect.DeepEqual(got, want) {
			t.Errorf("union = %+v, want %+v", got, want)
		}
	}
}

func TestCaptureCompare(t *testing.T) {
	common := listed(t, "common", "text", `{"title":"A"}`, HostV1, HostV2)
	elicit := listed(t, "elicit", "text", "", HostV2)
	locked := toolCapture(common, elicit)
	for _, tc := range []struct {
		name   string
		host   Host
		served []Descriptor
		want   string
	}{
		{"not sent to this host", HostV1, []Descriptor{common}, ""},
		{"reviewed for the other host", HostV1, []Descriptor{common, elicit}, ""},
		{"other members out of sight", HostV1, []Descriptor{listed(t, "common", "text", "")}, ""},
		{"removed", HostV2, []Descriptor{common}, "elicit true false;"},
		{"added", HostV1, []Descriptor{common, listed(t, "new", "", "")}, "new false true;"},
		{"other members changed", HostV1, []Descriptor{listed(t, "common", "text", `{"title":"B"}`)}, "common true true;"},
		{"second wording behind the first", HostV1, []Descriptor{common, listed(t, "common", "other", "")}, "common true true;"},
	} {
		got := ""
		for _, c := range locked.Compare(toolCapture(tc.served...), tc.host) {
			got += fmt.Sprintf("%s %t %t;", c.Name, c.Locked != nil, c.Served != nil)
		}
		if got != tc.want {
			t.Errorf("%s: got %q, want %q", tc.name, got, tc.want)
		}
	}
}
