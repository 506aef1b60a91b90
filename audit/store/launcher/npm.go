package launcher

import (
	"slices"
	"strings"

	"integrity/audit/store"
	"integrity/scan/shell"
)

const npmVariables shell.OptionNames = "npm_config_userconfig npm_config_globalconfig npm_config_package npm_config_call " +
	"npm_config_before npm_config_tag npm_config_node_options yarn_registry yarn_npm_registry_server"

func npmOptions() options {
	return options{
		switches: "-y --yes -q --quiet -s --silent --verbose --prefer-offline --prefer-online --offline --ignore-scripts --no-audit " +
			"--no-fund --no-progress --no-update-notifier --no-color --bun -b",
		valued: "-p --package --loglevel --cache --reporter --allow-build",
		refused: "--call --registry --userconfig --globalconfig --prefix -C --dir --cwd -w --workspace --filter --node-options --before " +
			"--tag --shell --script-shell --min-release-age",
	}
}

func (c *Command) readNPM(name string, words []shell.Word) {
	o := npmOptions()
	var subcommands []string
	switch c.Launcher = name; name {
	case "npm":
		c.Launcher, subcommands = "npm exec", []string{"exec", "x"}
	case "bun":
		c.Launcher, subcommands = "bunx", []string{"x"}
	case "pnpm", "yarn":
		c.Launcher, subcommands = name+" dlx", []string{"dlx"}
	case "pnpx", "pnx":
		c.Launcher = "pnpm dlx"
	}
	if c.Launcher != "pnpm dlx" { // to which -c is a switch
		o.refused += " -c"
	}
	args, _ := o.read(words)
	if subcommands != nil {
		if len(args.Operands) == 0 || !slices.Contains(subcommands, args.Operands[0].Text) {
			return
		}
		args, _ = o.read(words, args.Operands[0].Text)
	}
	if name == "npm" { // which takes options from anywhere before --
		args = shell.Split(words, o.valued+" "+o.refused)
		args.Operands = args.Operands[min(1, len(args.Operands)):]
	}
	o.refuseUnknown(c, args)
	if slices.ContainsFunc(args.Options, func(option shell.Option) bool { return option.Name == "--yes" && option.Value.Text == "false" }) {
		c.Refuse("it has the option --yes=false")
	}
	c.Ecosystem, c.Bun = NPM, c.Launcher == "bunx" && has(args, "--bun -b")
	c.Specs, c.Script = values(args, "-p --package"), last(args, "-c --call")
	switch operands := texts(args.Operands); {
	case len(operands) == 0:
		c.Refuse("it names no program")
	case len(c.Specs) > 0:
		c.Program, c.Args = operands[0], operands[1:]
	default:
		c.Specs, c.Args = operands[:1], operands[1:]
	}
	if c.Launcher == "pnpm dlx" && has(args, "-c --shell-mode") {
		c.Script = shell.Join(args.Operands)
	}
	for _, spec := range c.Specs {
		if !isRegistrySpec(spec) {
			c.Refuse("it names a package that is not in a registry")
		}
	}
}

// isRegistrySpec holds for a name with at most a version, a range or a tag.
func isRegistrySpec(spec string) bool {
	name, wanted := store.SplitSpec(spec)
	return startsAlphanumeric(strings.TrimPrefix(name, "@")) && madeOf(name, alphanumeric+"@/._-") &&
		madeOf(wanted, alphanumeric+".-+_^~<>=*| ") && !strings.HasPrefix(wanted, ".") && !store.IsTarball(strings.ToLower(wanted))
}

// TakesInstalled reports whether the launcher would run the project's own copy of a spec's package, at that version, and fetch
// nothing. It is false for a range, which npx may or may not find satisfied.
func (c Command) TakesInstalled(spec, version string) bool {
	_, wanted := store.SplitSpec(spec)
	return c.LooksInProject() && (wanted == "" || c.Launcher != "bunx" && version != "" && strings.TrimLeft(wanted, "v=") == version)
}

// LooksInProject reports whether the launcher looks in the project's node_modules at all.
func (c Command) LooksInProject() bool {
	return c.Ecosystem == NPM && !strings.HasSuffix(c.Launcher, " dlx")
}
