package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/gowebpki/jcs"

	"integrity/hash"
	"integrity/lockfile"
)

// maxDepth leaves room, below the nesting limit of 256, for the levels of the lock around a descriptor.
const maxDepth = 248

const errTooDeep = limitError("it sent JSON that would pass the nesting limit of 256 in the lock")

// errInvalid marks a descriptor that OpenCode drops, and that is therefore not stored.
var errInvalid = errors.New("OpenCode drops it")

// Store turns listings into their stored form, the union over their hosts. Whoever saw the listings (our
// client, a V2 plugin or the V1 relay), the same descriptor gets the same digest. The warnings
// give the places of the descriptors that OpenCode drops, and quote nothing.
func (p Placeholders) Store(listings ...Listing) (capture *lockfile.Capture, warnings []string, err error) {
	var captures []*lockfile.Capture
	for _, listing := range listings {
		c, dropped, err := p.store(listing)
		if err == nil {
			err = p.keepLiteralPaths(c, listing)
		}
		if err != nil {
			return nil, nil, err
		}
		captures, warnings = append(captures, c), append(warnings, dropped...)
	}
	slices.Sort(warnings)
	return lockfile.Union(captures...), slices.Compact(warnings), nil
}

// keepLiteralPaths puts back, in the stored form c of a listing, the paths that Against leaves alone.
func (p Placeholders) keepLiteralPaths(c *lockfile.Capture, listing Listing) error {
	if p.locked == nil || len(p.locked.Compare(c, listing.Host)) == 0 {
		return nil
	}
	literal, _, err := p.secretsOnly().store(listing)
	for _, part := range lockfile.Parts() {
		locked := map[hash.Digest][]*lockfile.Descriptor{}
		for _, d := range p.locked.List(part) {
			locked[d.Digest] = append(locked[d.Digest], &d)
		}
		for i, d := range literal.List(part) {
			if slices.ContainsFunc(locked[d.Digest], d.Matches) {
				c.List(part)[i] = d
			}
		}
	}
	return err
}

// store keeps the order of the listing.
func (p Placeholders) store(listing Listing) (_ *lockfile.Capture, warnings []string, err error) {
	var c lockfile.Capture
	for _, list := range []struct {
		part   lockfile.Part
		raw    []json.RawMessage
		stored *[]lockfile.Descriptor
	}{{lockfile.PartTool, listing.Tools, &c.Tools}, {lockfile.PartPrompt, listing.Prompts, &c.Prompts}} {
		if len(list.raw) > MaxTools {
			return nil, nil, tooMany(string(list.part) + "s")
		}
		for i, raw := range list.raw {
			d, err := p.describe(list.part, raw, listing)
			switch {
			case errors.Is(err, errInvalid):
				warnings = append(warnings, fmt.Sprintf("%s %d in its list %v", list.part, i+1, err))
			case err != nil:
				return nil, nil, err
			default:
				*list.stored = append(*list.stored, d)
			}
		}
	}
	// OpenCode trims instructions.
	if text := trimSpace(listing.Instructions); text != "" {
		d := lockfile.Descriptor{Description: p.Apply(text), Hosts: []lockfile.Host{listing.Host}}
		if d.Digest, _, err = d.Digests(); err != nil {
			return nil, nil, err
		}
		c.Instructions = []lockfile.Descriptor{d}
	}
	return &c, warnings, nil
}

// trimSpace trims as JavaScript does, to which U+FEFF is white space.
func trimSpace(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
}

func (p Placeholders) describe(part lockfile.Part, raw json.RawMessage, listing Listing) (lockfile.Descriptor, error) {
	d := lockfile.Descriptor{Hosts: []lockfile.Host{listing.Host}}
	var value any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return d, errNotMCP
	}
	object, _ := value.(map[string]any)
	if problem := invalid(part, object); problem != "" {
		return d, fmt.Errorf("%s, so %w", problem, errInvalid)
	}
	d.Name, d.Description = p.takeText(object, "name"), p.takeText(object, "description")
	var inputErr, outputErr, extraErr error
	if part == lockfile.PartTool {
		d.InputSchema, inputErr = p.takeJSON(object, "inputSchema")
		d.OutputSchema, outputErr = p.takeJSON(object, "outputSchema")
	}
	if !listing.PluginView {
		d.Extra, extraErr = p.canonical(object)
	}
	if err := cmp.Or(inputErr, outputErr, extraErr); err != nil {
		return d, err
	}
	digest, extra, err := d.Digests()
	d.Digest = digest
	if !listing.PluginView {
		d.ExtraDigest = &extra
	}
	return d, err
}

// invalid says why OpenCode would drop a descriptor, or returns "".
func invalid(part lockfile.Part, object map[string]any) string {
	if _, ok := object["name"].(string); !ok {
		return "has no name"
	}
	if description, present := object["description"]; present {
		if _, ok := description.(string); !ok {
			return "has a description that is no string"
		}
	}
	if schema, _ := object["inputSchema"].(map[string]any); part == lockfile.PartTool && schema["type"] != "object" {
		return `has no inputSchema of type "object"`
	}
	return ""
}

func (p Placeholders) takeText(object map[string]any, key string) string {
	text, _ := object[key].(string)
	delete(object, key)
	return p.Apply(text)
}

func (p Placeholders) takeJSON(object map[string]any, key string) (json.RawMessage, error) {
	value := object[key]
	delete(object, key)
	return p.canonical(value)
}

// canonical returns the RFC 8785 form of value with placeholders, or nil for null and {}.
func (p Placeholders) canonical(value any) (json.RawMessage, error) {
	if object, isObject := value.(map[string]any); value == nil || isObject && len(object) == 0 {
		return nil, nil
	}
	value, err := p.rewrite(value, 1)
	if err != nil {
		return nil, err
	}
	raw, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return jcs.Transform(raw)
}

// rewrite applies the placeholders to every string and key, and reads numbers as JavaScript does.
func (p Placeholders) rewrite(value any, depth int) (_ any, err error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	switch value := value.(type) {
	case string:
		return p.Apply(value), nil
	case json.Number:
		if number, err := value.Float64(); err == nil {
			return number, nil
		}
		return nil, nil // 1e999 is Infinity, which JavaScript writes as null
	case []any:
		for i := range value {
			if value[i], err = p.rewrite(value[i], depth+1); err != nil {
				return nil, err
			}
		}
	case map[string]any:
		object := make(map[string]any, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			stored := p.Apply(key)
			// Two keys that get the same placeholder must not hide each other's value.
			for _, taken := object[stored]; taken; _, taken = object[stored] {
				stored += "'"
			}
			if object[stored], err = p.rewrite(value[key], depth+1); err != nil {
				return nil, err
			}
		}
		return object, nil
	}
	return value, nil
}
