package lockfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"integrity/hash"
)

// Host is the OpenCode version that a server believed it was talking to.
// The two announce different capabilities, so a server may send them different things.
type Host string

// The hosts that a capture knows.
const (
	HostV1 Host = "v1"
	HostV2 Host = "v2"
)

// Part names one of the three lists of a capture.
type Part string

// The parts of a capture.
const (
	PartTool         Part = "tool"
	PartPrompt       Part = "prompt"
	PartInstructions Part = "instructions"
)

// Capture is what one MCP server listed, as the union over the hosts that asked.
// A name appears more than once in a list when the hosts were told different things.
type Capture struct {
	Instructions []Descriptor `json:"instructions,omitempty"`
	Prompts      []Descriptor `json:"prompts,omitempty"`
	Tools        []Descriptor `json:"tools,omitempty"`
}

// Descriptor is a tool, a prompt, or a server's instructions (a description with no name).
// It is stored readable, so that a pull request shows new wording and CI can scan it offline.
type Descriptor struct {
	Description string `json:"description,omitempty"`
	// Digest covers the RFC 8785 form of {name, description, inputSchema, outputSchema}, an absent
	// text being "" and an absent schema {}. That is all that a V2 plugin sees of a tool.
	Digest hash.Digest `json:"digest"`
	// Extra is an object of the other members: title, annotations, a prompt's arguments and so on.
	Extra json.RawMessage `json:"extra,omitempty"`
	// ExtraDigest covers Extra, or {} without it. It is nil when the other members were out of sight.
	ExtraDigest  *hash.Digest    `json:"extraDigest,omitempty"`
	Hosts        []Host          `json:"hosts"`
	InputSchema  json.RawMessage `json:"inputSchema,omitempty"`
	Name         string          `json:"name,omitempty"`
	OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
}

// ListingChange is one difference between what a server listed when it was locked and what it lists now.
type ListingChange struct {
	Part Part
	Name string
	// Locked is nil for an addition, and Served for a removal.
	Locked, Served *Descriptor
}

// Parts lists the parts of a capture in the order of reports.
func Parts() []Part { return []Part{PartTool, PartPrompt, PartInstructions} }

// List returns one part of the capture. A nil capture has empty parts.
func (c *Capture) List(part Part) []Descriptor {
	if c == nil {
		return nil
	}
	return *c.list(part)
}

func (c *Capture) list(part Part) *[]Descriptor {
	switch part {
	case PartPrompt:
		return &c.Prompts
	case PartInstructions:
		return &c.Instructions
	default:
		return &c.Tools
	}
}

// Digests computes the two digests from the readable members.
func (d *Descriptor) Digests() (digest, extra hash.Digest, err error) {
	visible, err := json.Marshal(map[string]any{
		"name":         d.Name,
		"description":  d.Description,
		"inputSchema":  orEmptyObject(d.InputSchema),
		"outputSchema": orEmptyObject(d.OutputSchema),
	})
	if err != nil {
		return digest, extra, err
	}
	if digest, err = hash.JSON(visible); err != nil {
		return digest, extra, err
	}
	extra, err = hash.JSON(orEmptyObject(d.Extra))
	return digest, extra, err
}

// digestsAsWritten takes the members to be canonical but for white space, as they are in a lock unless
// they hold an escaped invisible character. That saves every check most of the cost of Validate, and a
// match is proof enough: the digest then covers these very bytes.
func (d *Descriptor) digestsAsWritten() (digest, extra hash.Digest, err error) {
	var visible, others bytes.Buffer
	encoder := json.NewEncoder(&visible)
	encoder.SetEscapeHTML(false)
	err = cmp.Or(json.Compact(&others, orEmptyObject(d.Extra)), encoder.Encode(struct {
		Description  string          `json:"description"`
		InputSchema  json.RawMessage `json:"inputSchema"`
		Name         string          `json:"name"`
		OutputSchema json.RawMessage `json:"outputSchema"`
	}{d.Description, orEmptyObject(d.InputSchema), d.Name, orEmptyObject(d.OutputSchema)}))
	return hash.Bytes(bytes.TrimSpace(visible.Bytes())), hash.Bytes(others.Bytes()), err
}

func orEmptyObject(raw json.RawMessage) json.RawMessage {
	if len(raw) == 0 {
		return json.RawMessage("{}")
	}
	return raw
}

// Matches reports whether two descriptors say the same. The second digest counts when both have it.
func (d *Descriptor) Matches(other *Descriptor) bool {
	return d.Digest == other.Digest &&
		(d.ExtraDigest == nil || other.ExtraDigest == nil || *d.ExtraDigest == *other.ExtraDigest)
}

// Members returns the decoded members but for the name. The extra ones are left out when other,
// the descriptor that they will be compared with, did not have them in sight. Either may be nil.
func (d *Descriptor) Members(other *Descriptor) map[string]any {
	members := map[string]any{}
	if d == nil {
		return members
	}
	// A raw member is valid JSON or empty, and an empty one leaves its target as it is.
	if other == nil || other.ExtraDigest != nil {
		var extra map[string]any
		_ = json.Unmarshal(d.Extra, &extra)
		maps.Copy(members, extra)
	}
	for name, raw := range map[string]json.RawMessage{"inputSchema": d.InputSchema, "outputSchema": d.OutputSchema} {
		var schema any
		if json.Unmarshal(raw, &schema) == nil {
			members[name] = schema
		}
	}
	if d.Description != "" {
		members["description"] = d.Description
	}
	return members
}

// Differing names the members in which two descriptors differ. As the names of the extra
// members are the server's text, those go by "extra" unless the protocol defines them.
func (d *Descriptor) Differing(other *Descriptor) (names []string) {
	was, is := d.Members(other), other.Members(d)
	for _, name := range []string{"description", "inputSchema", "outputSchema", "arguments", "title", "annotations"} {
		if !reflect.DeepEqual(was[name], is[name]) {
			names = append(names, name)
		}
		delete(was, name)
		delete(is, name)
	}
	if len(names) == 0 || !reflect.DeepEqual(was, is) {
		names = append(names, "extra")
	}
	return names
}

// Validate checks a capture that was read from a lock. Reviewers read the text and the check reads
// the digest, so a lock in which the two disagree would approve wording that nobody saw.
// The error gives a position rather than a name, which is the server's text.
func (c *Capture) Validate() error {
	for _, part := range Parts() {
		for i, d := range c.List(part) {
			if problem := d.problem(); problem != "" {
				return fmt.Errorf("captured %s entry %d %s", part, i+1, problem)
			}
		}
	}
	return nil
}

func (d *Descriptor) problem() string {
	digest, extra, err := d.digestsAsWritten()
	if err != nil || digest != d.Digest || d.ExtraDigest != nil && *d.ExtraDigest != extra {
		digest, extra, err = d.Digests()
	}
	switch {
	case err != nil:
		return "has no canonical JSON form"
	case digest != d.Digest:
		return "has a digest that does not match its text"
	case d.ExtraDigest == nil && len(d.Extra) > 0, d.ExtraDigest != nil && *d.ExtraDigest != extra:
		return "has an extraDigest that does not match its extra members"
	case len(d.Hosts) == 0 || slices.ContainsFunc(d.Hosts, func(h Host) bool { return h != HostV1 && h != HostV2 }):
		return `needs "v1", "v2" or both as its hosts`
	}
	return ""
}

// Union joins captures into a new one in stored order, in which equal descriptors are one entry
// with the hosts of all of them. Nil captures are skipped.
func Union(captures ...*Capture) *Capture {
	union := &Capture{}
	for _, part := range Parts() {
		var all []Descriptor
		for _, c := range captures {
			all = append(all, c.List(part)...)
		}
		slices.SortFunc(all, storedOrder)
		list := union.list(part)
		for _, d := range all {
			if n := len(*list); n == 0 || !(*list)[n-1].Matches(&d) {
				*list = append(*list, d)
			}
			last := &(*list)[len(*list)-1]
			last.Hosts = slices.Compact(slices.Sorted(slices.Values(slices.Concat(last.Hosts, d.Hosts))))
		}
	}
	return union
}

// With returns a capture that has other's entries where takes accepts their name, and c's elsewhere.
func (c *Capture) With(other *Capture, takes func(part Part, name string) bool) *Capture {
	mixed := &Capture{}
	for _, part := range Parts() {
		*mixed.list(part) = slices.Concat(
			slices.DeleteFunc(slices.Clone(c.List(part)), func(d Descriptor) bool { return takes(part, d.Name) }),
			slices.DeleteFunc(slices.Clone(other.List(part)), func(d Descriptor) bool { return !takes(part, d.Name) }),
		)
	}
	return Union(mixed)
}

// storedOrder puts a descriptor that lacks the second digest after its fuller twins, which absorb it.
func storedOrder(a, b Descriptor) int {
	extra := func(d Descriptor) []byte {
		if d.ExtraDigest == nil {
			return nil
		}
		return d.ExtraDigest[:]
	}
	return cmp.Or(cmp.Compare(a.Name, b.Name), bytes.Compare(a.Digest[:], b.Digest[:]), bytes.Compare(extra(b), extra(a)))
}

// Compare lists how what a server served to host differs from the locked capture c, in the given
// parts (all of them if none is given). Whatever was locked for either host may be served to both,
// and a locked entry is missed only by a host that was sent it.
func (c *Capture) Compare(served *Capture, host Host, parts ...Part) []ListingChange {
	if len(parts) == 0 {
		parts = Parts()
	}
	var changes []ListingChange
	for _, part := range parts {
		changes = append(changes, compareLists(part, c.List(part), served.List(part), host)...)
	}
	return changes
}

// Changes is Compare for a capture that is a union too: an entry is removed only if no host is sent it.
func (c *Capture) Changes(now *Capture) (changes []ListingChange) {
	for _, part := range Parts() {
		start := len(changes)
		for _, host := range []Host{HostV1, HostV2} {
			// Each change is reported once, as the first host that it concerns sees it.
			changes = append(changes, slices.DeleteFunc(c.Compare(now, host, part), func(change ListingChange) bool {
				return cmp.Or(change.Served, change.Locked).Hosts[0] != host
			})...)
		}
		own := changes[start:]
		slices.SortStableFunc(own, func(a, b ListingChange) int { return cmp.Compare(a.Name, b.Name) })
	}
	return changes
}

func compareLists(part Part, locked, served []Descriptor, host Host) []ListingChange {
	wordings := make(map[string][]*Descriptor, len(locked))
	for i := range locked {
		wordings[locked[i].Name] = append(wordings[locked[i].Name], &locked[i])
	}
	var changes []ListingChange
	accounted := make(map[string]bool, len(served))
	for i := range served {
		d := &served[i]
		accounted[d.Name] = true
		if !slices.ContainsFunc(wordings[d.Name], d.Matches) {
			changes = append(changes, ListingChange{Part: part, Name: d.Name, Locked: wordingFor(host, wordings[d.Name]), Served: d})
		}
	}
	for i := range locked {
		if d := &locked[i]; !accounted[d.Name] && slices.Contains(d.Hosts, host) {
			accounted[d.Name] = true
			changes = append(changes, ListingChange{Part: part, Name: d.Name, Locked: d})
		}
	}
	slices.SortStableFunc(changes, func(a, b ListingChange) int { return cmp.Compare(a.Name, b.Name) })
	return changes
}

// wordingFor prefers the wording that host was sent; it returns nil when there is none at all.
func wordingFor(host Host, wordings []*Descriptor) *Descriptor {
	if len(wordings) == 0 {
		return nil
	}
	return wordings[max(0, slices.IndexFunc(wordings, func(d *Descriptor) bool { return slices.Contains(d.Hosts, host) }))]
}
