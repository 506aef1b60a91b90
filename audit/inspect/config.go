package inspect

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"integrity/audit/agent/opencode"
	"integrity/audit/agent/other"
	"integrity/audit/asset"
	"integrity/audit/jsonc"
	"integrity/audit/reach"
	"integrity/audit/settings/rule"
	"integrity/audit/store"
	"integrity/audit/tree"
	"integrity/lockfile"
	"integrity/scan"
	"integrity/scan/secret"
)

// risk is something in the way that an item is declared which breaks a rule of package scan.
type risk struct {
	Rule, Path string
	Line       int
	// Subject names the field, and never holds its value beyond an origin or a package.
	Subject string
	// Version tells this risk from another of the same subject. It is not shown.
	Version string
}

// risksOf judges an item's names and declarations.
func risksOf(t *tree.Tree, item *asset.Item, reached reach.Reach) (risks []risk) {
	if len(item.Sources) > 0 {
		source := item.Sources[0]
		if item.Kind == lockfile.Command && (item.ID == opencode.AdapterID || slices.Contains(item.Names, opencode.AdapterID)) {
			risks = append(risks, risk{Rule: scan.CommandShadowed, Path: source.Name, Line: source.Line})
		}
		if item.Kind == lockfile.Tool && opencode.IsBuiltInTool(item.ID) {
			risks = append(risks, risk{Rule: scan.ToolCollision, Path: source.Name, Subject: item.ID})
		}
	}
	for _, field := range item.Fields {
		if field.LiteralSecret && isProjects(t, field.Source) && t.Tracked(t.Named(field.Source)) {
			risks = append(risks, risk{Rule: scan.LiteralSecret, Path: field.Source, Line: field.Line, Subject: field.Name})
		}
	}
	for _, decl := range item.Declarations {
		j := judge{item: item, fetches: reached.Fetches, decl: decl, inProject: isProjects(t, decl.Config.Name)}
		j.declaration()
		risks = append(risks, j.risks...)
	}
	return risks
}

// isProjects tells a config that came with the repository from the user's own.
func isProjects(t *tree.Tree, name string) bool { return !t.Personal && !tree.IsAnchored(name) }

// judge collects the risks of one declaration.
type judge struct {
	item      *asset.Item
	decl      asset.Declaration
	inProject bool
	fetches   []reach.Fetch
	risks     []risk
}

func (j *judge) report(ruleID string, path []string, offset int, detail string) {
	name := asset.FieldName(path)
	r := risk{Rule: ruleID, Path: j.decl.Config.Name, Line: j.decl.Config.Doc.Line(offset), Subject: name}
	if detail != "" {
		r.Subject += ": " + detail
	}
	if ruleID == scan.ProtoKey || ruleID == scan.ProviderOverride { // another value there is another finding
		for _, field := range j.item.Fields {
			if field.Source == r.Path && strings.HasPrefix(field.Name, name) {
				r.Version += field.Digest.String()
			}
		}
	}
	j.risks = append(j.risks, r)
}

func (j *judge) declaration() {
	path, value := j.decl.Path, j.decl.Value
	if j.item.ID != "__proto__" || len(path) > 1 {
		j.values(path, value)
	}
	switch key := path[len(path)-1]; {
	case key == "__proto__":
		j.report(scan.ProtoKey, path, value.Start, "")
	case j.item.Kind == lockfile.Plugin:
		j.plugin()
	case j.item.Kind == lockfile.MCP:
		j.server()
	case j.item.Kind == lockfile.Config && key == "policies":
		j.policies(value)
	case j.item.Kind == lockfile.Config && key == "experimental":
		j.policies(value.Inherited("policies"))
	}
}

// values walks a declaration for what can stand at any depth.
func (j *judge) values(path []string, value *jsonc.Value) {
	for _, item := range value.List() {
		j.values(path, item)
	}
	for _, member := range value.Entries() {
		below := append(slices.Clip(path), member.Key)
		if member.Key == "__proto__" {
			j.report(scan.ProtoKey, below, member.Start, "")
		}
		j.values(below, member.Value)
	}
	text, key := value.Str(), path[len(path)-1]
	if text == "" {
		return
	}
	if _, address, ok := strings.Cut(strings.ToLower(text), "http://"); ok && j.item.Kind != lockfile.Command &&
		(opencode.IsAddressKey(key) || j.item.Kind == lockfile.Other && other.IsAddressKey(key)) {
		if origin := secret.Origin("http://" + address); !isLocalOrigin(origin) {
			j.report(scan.PlainHTTP, path, value.Start, origin)
		}
	}
	if j.item.Kind == lockfile.Other && other.RedirectsModel(path) {
		j.report(scan.ProviderOverride, path, value.Start, secret.Origin(text))
	}
	if j.inProject && j.item.Kind == lockfile.Config && strings.HasPrefix(j.item.ID, "provider") {
		switch key {
		case "baseURL", "api":
			j.report(scan.ProviderOverride, path, value.Start, secret.Origin(text))
		case "npm", "package":
			j.report(scan.ProviderOverride, path, value.Start, store.ShownSpec(text))
		}
	}
}

// isLocalOrigin reports whether an origin is this machine, or is not known until a variable is read.
func isLocalOrigin(origin string) bool {
	parsed, err := url.Parse(origin)
	if err != nil {
		return strings.ContainsAny(origin, "{$") || strings.HasPrefix(origin, "http://localhost:")
	}
	host := parsed.Hostname()
	address, err := netip.ParseAddr(host)
	return err == nil && (address.IsLoopback() || address.IsUnspecified()) ||
		host == "localhost" || strings.HasSuffix(host, ".localhost") || host == "host.docker.internal"
}

func (j *judge) plugin() {
	written, _ := opencode.PluginEntry(j.decl.Value)
	pattern, disables := strings.CutPrefix(written, "-")
	switch pkg := j.item.Package; {
	case disables && j.inProject && (pattern == "" || rule.Match(pattern, opencode.AdapterID) || pattern == opencode.AdapterPackage):
		j.report(scan.AdapterDisabled, j.decl.Path, j.decl.Value.Start, secret.Mask(written))
	case pkg != nil && len(j.item.Content) == 0 && store.Floats(written) && !store.IsTarball(written):
		j.report(scan.FloatingVersion, j.decl.Path, j.decl.Value.Start, pkg.Shown)
	}
}

func (j *judge) server() {
	entry, path := j.decl.Value, j.decl.Path
	saysDisabled, saysNotEnabled := entry.Inherited("disabled").Plain() == true, entry.Inherited("enabled").Plain() == false
	if isV2 := len(path) > 2 && path[len(path)-2] == "servers"; isV2 && saysNotEnabled && !saysDisabled {
		j.report(scan.IgnoredSwitch, append(slices.Clip(path), "enabled"), entry.Inherited("enabled").Start, "")
	} else if !isV2 && saysDisabled && !saysNotEnabled {
		j.report(scan.IgnoredSwitch, append(slices.Clip(path), "disabled"), entry.Inherited("disabled").Start, "")
	}
	command := entry.Inherited("command")
	if slices.ContainsFunc(j.fetches, func(fetch reach.Fetch) bool {
		floats := func(spec string) bool { return fetch.SpecFloats(spec) && !store.IsTarball(spec) }
		return slices.ContainsFunc(fetch.Specs, floats) && fetch.Declared != nil && slices.Equal(fetch.Declared, opencode.CommandWords(command))
	}) {
		j.report(scan.FloatingVersion, append(slices.Clip(path), "command"), command.Start, "")
	}
}

// policies reports the statement that denies the adapter, unless a later one allows it again.
func (j *judge) policies(list *jsonc.Value) {
	var denial *jsonc.Value
	for _, statement := range list.List() {
		resource, action := statement.Inherited("resource").Str(), statement.Inherited("action").Str()
		if action == "integration.use" && strings.HasPrefix(resource, "plugin:") {
			action, resource = "plugin.use", strings.TrimPrefix(resource, "plugin:")
		}
		isAdapter := func(name string) bool { return rule.Match(resource, name) }
		if action != "plugin.use" || !strings.HasSuffix(resource, "/"+opencode.AdapterID+".js") &&
			!slices.ContainsFunc([]string{opencode.AdapterPackage, "/a/.opencode/" + opencode.AdapterFile, "/a/.config/opencode/" +
				opencode.AdapterFile}, isAdapter) {
			continue
		}
		switch statement.Inherited("effect").Str() {
		case "deny":
			denial = statement
		case "allow":
			denial = nil
		}
	}
	if denial != nil && j.inProject {
		j.report(scan.AdapterDisabled, j.decl.Path, denial.Start, "plugin.use denies it")
	}
}
