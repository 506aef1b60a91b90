package opencode

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/hash"
	"integrity/scan/secret"
)

// maxFieldDepth is how many keys deep a value is split into fields.
const maxFieldDepth = 8

var (
	// valueHolders are the keys below which a name says whether its value is a secret.
	valueHolders = []string{"environment", "env", "headers", "options", "settings", "oauth", "body", "initialization", "query", "variants"}
	// addresses are the keys whose strings may be a URL or a command line with a secret inside.
	addresses = []string{
		"url", "urls", "baseURL", "api", "npm", "package", "plugin", "plugins", "instructions", "skills", "repository", "command", "args",
		"dependencies", "devDependencies", "optionalDependencies", "peerDependencies", "overrides", "reference", "references",
	}
	// showable are the keys whose text a reviewer needs to read and that are no place for a secret.
	showable = []string{
		"prompt", "system", "template", "description", "model", "small_model",
		"default_agent", "agent", "mode", "type", "protocol", "share", "enabled_providers", "disabled_providers",
	}
	// policyKeys are showable with all that is below them, but only where OpenCode reads them: elsewhere, "tools" is someone's name.
	policyKeys = []string{"permission", "permissions", "policies", "tools"}
)

// position is what the keys above a value say about it.
type position struct {
	name, key string
	depth     int
	// inHolder, inAddress and inPolicy are set below one of valueHolders, addresses and policyKeys; inRules, inside permission rules.
	inHolder, inAddress, inPolicy, inRules, showable bool
	// takesPolicy is set where one of policyKeys may come next.
	takesPolicy bool
}

func (p position) named(key string) position {
	if p.name != "" {
		p.name += "."
	}
	p.name, p.key, p.depth = p.name+segment(key), key, p.depth+1
	return p
}

func (p position) below(key string) position {
	next := p.named(key)
	if !p.inPolicy && !p.inHolder {
		next.inHolder = slices.Contains(valueHolders, key)
		next.inAddress = p.inAddress || slices.Contains(addresses, key)
		next.inPolicy = p.takesPolicy && slices.Contains(policyKeys, key)
		next.showable = next.inPolicy || !next.inAddress && slices.Contains(showable, key)
	}
	next.takesPolicy = p.takesPolicy && (key == "experimental" || key == "__proto__")
	next.inRules = p.inRules || p.inPolicy && isRuleTable(p.key)
	return next
}

func isRuleTable(key string) bool { return key == "permission" || key == "tools" }

// segment writes a key so that a dotted path stays unambiguous, short, and free of secrets.
func segment(key string) string {
	const longest = 80
	shown := secret.Mask(key)
	if strings.Contains(key, "://") {
		shown = secret.Origin(key)
	}
	if shown != key || len(key) > longest {
		return strconv.Quote(strings.ToValidUTF8(shown[:min(len(shown), longest)], "") + "…" + hash.Bytes([]byte(key)).Short())
	}
	if key == "" || strings.ContainsAny(key, `." `) {
		return strconv.Quote(key)
	}
	return key
}

// fieldsOf splits a declaration into fields.
func fieldsOf(decl asset.Declaration) []asset.Field {
	// An item's own name says nothing about its values: a server may be named "env".
	at, last := position{takesPolicy: true}, len(decl.Path)-1
	for i, key := range decl.Path {
		if i == last && (i == 0 || decl.Path[i-1] == "__proto__") {
			at = at.below(key)
		} else {
			at = at.named(key)
		}
	}
	return split(nil, decl.Config, at, decl.Line, decl.Value)
}

func split(fields []asset.Field, config *asset.Config, at position, line int, value *jsonc.Value) []asset.Field {
	if len(value.Members) == 0 || at.depth >= maxFieldDepth || at.inRules {
		return append(fields, newField(config, at, line, value))
	}
	for _, member := range value.Members {
		fields = split(fields, config, at.below(member.Key), config.Doc.Line(member.Start), member.Value)
		noteFiles(&fields[len(fields)-1], "", member.Key)
	}
	if order := decidingOrder(value); at.inPolicy && isRuleTable(at.key) && order != nil {
		fields = append(fields, asset.Field{Source: config.Name, Name: at.name + " (order)", Digest: jsonc.Digest(order), Line: line})
	}
	return fields
}

// decidingOrder returns the keys of a rule table in order, if two of them can apply to one action. The last then wins.
func decidingOrder(table *jsonc.Value) []string {
	actions := strings.NewReplacer("apply_patch", "edit", "multiedit", "edit", "write", "edit", "patch", "edit", "shell", "bash", "subagent", "task")
	var keys []string
	seen, overlap := map[string]bool{}, false
	for _, member := range table.Members {
		action := actions.Replace(member.Key)
		overlap = overlap || seen[action] || strings.ContainsAny(member.Key, "*?{")
		seen[action], keys = true, append(keys, member.Key)
	}
	if !overlap || len(keys) < 2 {
		return nil
	}
	return keys
}

func newField(config *asset.Config, at position, line int, value *jsonc.Value) asset.Field {
	field := asset.Field{Source: config.Name, Name: at.name, Line: line}
	plain := withoutSecrets(&field, at, value)
	field.Digest = jsonc.Digest(plain)
	switch {
	case at.showable && value.Is(jsonc.String):
		field.Shown = value.Text
	case at.inPolicy || at.showable && len(value.Members) == 0 && len(value.Strings()) == len(value.Items),
		!at.inHolder && !secret.Name(at.key) && (value.Is(jsonc.Bool) || value.Is(jsonc.Number)):
		text, _ := json.Marshal(plain) // plain values always marshal
		field.Shown = string(text)
	}
	return field
}

// withoutSecrets is Value.Plain with literal secrets taken out and ordered rules as lists of pairs.
func withoutSecrets(f *asset.Field, at position, value *jsonc.Value) any {
	switch value.Kind {
	case jsonc.String:
		return stripText(f, at, at.key, value.Text)
	case jsonc.Bare:
		stripText(f, at, at.key, value.Text)
	case jsonc.Array:
		items := make([]any, len(value.Items))
		for i, item := range value.Items {
			// In a command line, a flag names the value after it.
			if i > 0 && item.Is(jsonc.String) && (at.inAddress || at.inHolder) && strings.HasPrefix(value.Items[i-1].Str(), "-") {
				items[i] = stripArgument(f, value.Items[i-1].Text, item.Text)
			} else {
				items[i] = withoutSecrets(f, at, item)
			}
		}
		return items
	case jsonc.Object:
		members, pairs := map[string]any{}, []any{}
		for _, member := range value.Members {
			inner := at
			inner.name = "" // no field is named this deep
			members[member.Key] = withoutSecrets(f, inner.below(member.Key), member.Value)
			noteFiles(f, "", member.Key)
			pairs = append(pairs, []any{member.Key, members[member.Key]})
		}
		if at.inRules {
			return pairs
		}
		return members
	default:
	}
	return value.Plain()
}

func stripText(f *asset.Field, at position, name, text string) string {
	if !at.inHolder {
		name = ""
	}
	noteFiles(f, name, text)
	if !at.inHolder && !at.inAddress {
		return text
	}
	stripped, literal := secret.Strip(name, text)
	f.LiteralSecret = f.LiteralSecret || literal
	return stripped
}

func stripArgument(f *asset.Field, flag, text string) string {
	noteFiles(f, flag, text)
	stripped, literal := secret.StripArgs([]string{flag, text})
	f.LiteralSecret = f.LiteralSecret || literal
	return stripped[1]
}

// noteFiles keeps the {file:} references of a text, but for those that stand where a secret would.
func noteFiles(f *asset.Field, name, text string) {
	const (
		standIn   = "x9Qz4Lw7Rt2Vb8Nm"
		mostTried = 64 // each try reads the text again
	)
	for i, path := range jsonc.FileReferences(text) {
		if i < mostTried {
			if stripped, _ := secret.Strip(name, strings.ReplaceAll(text, "{file:"+path+"}", standIn)); !strings.Contains(stripped, standIn) {
				continue
			}
		}
		f.Files = append(f.Files, path)
	}
}

// ShownValues returns, by digest, the values in a config's text that a report may print.
// It lets a diff look a locked digest up in an older version of the file.
func ShownValues(text []byte) map[hash.Digest]string {
	shown := map[hash.Digest]string{}
	doc, err := jsonc.ParseObject(text)
	if err != nil {
		return shown
	}
	for _, part := range declarations(&asset.Config{Doc: doc}) {
		for _, field := range fieldsOf(part.Declaration) {
			if field.Shown != "" {
				shown[field.Digest] = field.Shown
			}
		}
	}
	return shown
}

// FieldName is the name of the field at the end of some keys.
func FieldName(keys []string) string {
	var at position
	for _, key := range keys {
		at = at.named(key)
	}
	return at.name
}

// IsAddressKey reports whether the strings of a key may be a URL or a command line.
func IsAddressKey(key string) bool { return slices.Contains(addresses, key) }
