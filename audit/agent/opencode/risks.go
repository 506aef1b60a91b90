package opencode

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"integrity/audit/jsonc"
	"integrity/audit/settings/rule"
	"integrity/audit/tree"
	"integrity/lockfile"
	"integrity/scan"
	"integrity/scan/secret"
)

// Risk is something in the way that an item is declared which breaks a rule of package scan.
type Risk struct {
	Rule, Path string
	Line       int
	// Subject names the field, and never holds its value beyond an origin or a package.
	Subject string
	// Version tells this risk from another of the same subject. It is not shown.
	Version string
}

// IsBuiltInTool reports whether V1, V2 or the adapter has a tool of that name.
func IsBuiltInTool(name string) bool {
	return slices.Contains([]string{
		"bash", "shell", "read", "write", "edit", "multiedit", "patch", "apply_patch", "glob", "grep", "list", "task", "subagent", "skill", "question",
		"webfetch", "websearch", "codesearch", "todowrite", "todoread", "lsp", "execute", "invalid", "plan_enter", "plan_exit", "integrity_status",
	}, name)
}

// IsReservedID reports whether a plugin id is a built-in's or the adapter's.
func IsReservedID(id string) bool { return id == AdapterID || strings.HasPrefix(id, "opencode.") }

// Risks judges an item's names and declarations.
func (item *Item) Risks(t *tree.Tree) (risks []Risk) {
	if len(item.Sources) > 0 {
		source := item.Sources[0]
		if item.Kind == lockfile.Command && (item.ID == AdapterID || slices.Contains(item.Names, AdapterID)) {
			risks = append(risks, Risk{Rule: scan.CommandShadowed, Path: source.Name, Line: source.Line})
		}
		if item.Kind == lockfile.Tool && IsBuiltInTool(item.ID) {
			risks = append(risks, Risk{Rule: scan.ToolCollision, Path: source.Name, Subject: item.ID})
		}
	}
	for _, field := range item.Fields {
		if field.LiteralSecret && isProjects(t, field.Source) && t.Carries(t.Named(field.Source)) {
			risks = append(risks, Risk{Rule: scan.LiteralSecret, Path: field.Source, Line: field.Line, Subject: field.Name})
		}
	}
	for _, decl := range item.Declarations {
		j := judge{item: item, decl: decl, inProject: isProjects(t, decl.Config.Name)}
		j.declaration()
		risks = append(risks, j.risks...)
	}
	return risks
}

// isProjects tells a config that came with the repository from the user's own.
func isProjects(t *tree.Tree, name string) bool { return !t.Personal && !tree.IsAnchored(name) }

// judge collects the risks of one declaration.
type judge struct {
	item      *Item
	decl      Declaration
	inProject bool
	risks     []Risk
}

func (j *judge) report(ruleID string, path []string, offset int, detail string) {
	var at position
	for _, key := range path {
		at = at.named(key)
	}
	risk := Risk{Rule: ruleID, Path: j.decl.Config.Name, Line: j.decl.Config.Doc.Line(offset), Subject: at.name}
	if detail != "" {
		risk.Subject += ": " + detail
	}
	if ruleID == scan.ProtoKey || ruleID == scan.ProviderOverride { // another value there is another finding
		for _, field := range j.item.Fields {
			if field.Source == risk.Path && strings.HasPrefix(field.Name, at.name) {
				risk.Version += field.Digest.String()
			}
		}
	}
	j.risks = append(j.risks, risk)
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
	if _, address, ok := strings.Cut(strings.ToLower(text), "http://"); ok && slices.Contains(addresses, key) && j.item.Kind != lockfile.Command {
		if origin := Origin("http://" + address); !isLocalOrigin(origin) {
			j.report(scan.PlainHTTP, path, value.Start, origin)
		}
	}
	if j.inProject && j.item.Kind == lockfile.Config && strings.HasPrefix(j.item.ID, "provider") {
		switch key {
		case "baseURL", "api":
			j.report(scan.ProviderOverride, path, value.Start, Origin(text))
		case "npm", "package":
			j.report(scan.ProviderOverride, path, value.Start, ShownSpec(text))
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
	written, _ := PluginEntry(j.decl.Value)
	pattern, disables := strings.CutPrefix(written, "-")
	switch pkg := j.item.Package; {
	case disables && j.inProject && (pattern == "" || rule.Match(pattern, AdapterID) || pattern == AdapterPackage):
		j.report(scan.AdapterDisabled, j.decl.Path, j.decl.Value.Start, secret.Mask(written))
	case pkg != nil && len(j.item.Content) == 0 && floats(written):
		j.report(scan.FloatingVersion, j.decl.Path, j.decl.Value.Start, pkg.Shown)
	}
}

// floats reports whether an npm spec can come to mean other code.
func floats(spec string) bool {
	_, version := SplitSpec(spec)
	if alias, ok := strings.CutPrefix(version, "npm:"); ok {
		_, version = SplitSpec(alias)
	}
	if IsGit(version) {
		const commitLength = 40
		_, ref, _ := strings.Cut(version, "#")
		return len(ref) != commitLength || strings.Trim(ref, "0123456789abcdef") != ""
	}
	exact := semver.IsValid("v"+strings.TrimLeft(version, "v=")) && strings.Count(version, ".") >= 2
	return !exact && !isTarball(version) && !jsonc.HasReference(spec)
}

func (j *judge) server() {
	entry, path := j.decl.Value, j.decl.Path
	saysDisabled, saysNotEnabled := entry.Inherited("disabled").Plain() == true, entry.Inherited("enabled").Plain() == false
	if isV2 := len(path) > 2 && path[len(path)-2] == "servers"; isV2 && saysNotEnabled && !saysDisabled {
		j.report(scan.IgnoredSwitch, append(slices.Clip(path), "enabled"), entry.Inherited("enabled").Start, "")
	} else if !isV2 && saysDisabled && !saysNotEnabled {
		j.report(scan.IgnoredSwitch, append(slices.Clip(path), "disabled"), entry.Inherited("disabled").Start, "")
	}
	// What is installed in the project is not fetched, so it leaves nothing unlockable.
	if command := entry.Inherited("command"); len(j.item.Unlockable) > 0 && fetchesLatest(commandWords(command)) {
		j.report(scan.FloatingVersion, append(slices.Clip(path), "command"), command.Start, "")
	}
}

// fetchesLatest reports whether a command line runs a package or an image with no exact version.
func fetchesLatest(words []string) bool {
	for i, word := range words {
		args := words[i+1:]
		switch programName(word) {
		case "npx", "bunx", "pnpx", "dlx":
			specs := append(optionValues(args, "-p", "--package"), operands(args)...)
			return len(specs) > 0 && floats(specs[0])
		case "uvx", "pipx":
			specs := append(optionValues(args, "--from"), operands(args, "run")...)
			return len(specs) > 0 && (!strings.Contains(specs[0], "==") && !strings.Contains(specs[0], "@") || strings.HasSuffix(specs[0], "@latest"))
		case "docker", "podman":
			return slices.Contains(args, "run") && !slices.ContainsFunc(args, func(arg string) bool {
				_, tag, _ := strings.Cut(arg, ":")
				return strings.Contains(arg, "@sha256:") || strings.Contains(tag, ".") && semver.IsValid("v"+strings.TrimPrefix(tag, "v"))
			})
		}
	}
	return false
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
		if action != "plugin.use" || !strings.HasSuffix(resource, "/"+AdapterID+".js") &&
			!slices.ContainsFunc([]string{AdapterPackage, "/a/.opencode/" + AdapterFile, "/a/.config/opencode/" + AdapterFile}, isAdapter) {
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
