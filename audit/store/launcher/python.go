package launcher

import (
	"cmp"
	"strings"

	"integrity/scan/shell"
)

const pythonVariables shell.OptionNames = "uv_index uv_default_index uv_index_url uv_extra_index_url uv_find_links uv_config_file " +
	"uv_constraint uv_override uv_exclude_newer uv_prerelease uv_resolution uv_python uv_env_file pip_index_url pip_extra_index_url " +
	"pip_find_links pip_config_file"

func uvOptions() options {
	return options{
		switches: "-q --quiet -v --verbose --isolated -n --no-cache --refresh --reinstall -U --upgrade --native-tls --system-certs " +
			"--offline --no-progress --no-config --no-env-file --no-build --compile-bytecode --no-python-downloads --no-project " +
			"-m --module",
		valued: "--from -w --with -p --python --refresh-package --reinstall-package -P --upgrade-package --link-mode --cache-dir --color",
		refused: "--with-editable --with-requirements -c --constraints --constraint -b --build-constraints --overrides --env-file " +
			"--python-platform --torch-backend --index --default-index -i --index-url --extra-index-url -f --find-links " +
			"--index-strategy --keyring-provider --resolution --prerelease --fork-strategy --exclude-newer --exclude-newer-package " +
			"-C --config-setting --no-build-package --no-binary-package --allow-insecure-host --directory --project --config-file " +
			"--python-preference --extra --no-extra --group --no-group --only-group --package",
	}
}

func pipxOptions() options {
	return options{switches: "-q --quiet -v --verbose --no-cache", valued: "--spec --python", refused: "-i --index-url --pip-args"}
}

func (c *Command) readPython(name string, words []shell.Word) {
	o, subcommands := uvOptions(), []string{"run"}
	if _, isTool := o.read(words, "tool"); name == "uvx" {
		subcommands = nil
	} else if name == "pipx" {
		o = pipxOptions()
	} else if isTool {
		subcommands = []string{"tool", "run"}
	}
	args, found := o.read(words, subcommands...)
	if !found || len(args.Operands) == 0 {
		return
	}
	o.refuseUnknown(c, args)
	c.Launcher, c.Ecosystem = strings.Join(append([]string{name}, subcommands...), " "), Python
	target, version := args.Operands[0].Text, last(args, "-p --python")
	c.Program, c.Args = target, texts(args.Operands[1:])
	switch program, asked, _ := strings.Cut(target, "@"); {
	case c.Launcher == "uv run":
		c.UsesProject = !has(args, "--no-project")
		if has(args, "-m --module") {
			c.Program, c.Args = "python", append([]string{"-m", target}, c.Args...)
		} else if strings.HasSuffix(target, ".py") {
			c.Program, c.Args = "python", texts(args.Operands)
		}
		if strings.Contains(target, "://") || target == "-" {
			c.Refuse("it runs a script that is not a file")
		}
	case has(args, "--from --spec"):
		c.Specs = []string{requirement(last(args, "--from --spec"))}
	case program == "python":
		c.Program, version = program, cmp.Or(asked, version)
	default:
		c.Specs = []string{requirement(target)}
		c.Program = cmp.Or(RequirementName(target), target)
	}
	for _, list := range values(args, "-w --with") {
		for _, spec := range splitRequirements(list) {
			c.Specs = append(c.Specs, requirement(spec))
		}
	}
	for _, spec := range c.Specs {
		if !IsRequirement(spec) {
			c.Refuse("it names a package that is not in an index")
		}
	}
	if version = strings.TrimPrefix(version, "python"); IsPythonVersion(version) {
		c.Python = version
	} else if version != "" {
		c.Refuse("it asks for an interpreter by more than its version")
	}
}

// IsPythonVersion holds for a version such as 3, 3.13 or 3.13.1.
func IsPythonVersion(text string) bool {
	for number := range strings.SplitSeq(text, ".") {
		if number == "" || !madeOf(number, digits) {
			return false
		}
	}
	return strings.Count(text, ".") <= 2
}

// requirement respells uv's name@version and name@latest as PEP 508 has them, and drops the spaces.
func requirement(spec string) string {
	compact := strings.Join(strings.Fields(spec), "")
	if name, version, found := strings.Cut(compact, "@"); found && version == "latest" {
		compact = name
	} else if found && version != "" && madeOf(version[:1], digits) {
		compact = name + "==" + version
	}
	if !IsRequirement(compact) {
		return spec
	}
	return compact
}

// RequirementName is the name at the start of a requirement.
func RequirementName(spec string) string {
	return spec[:len(spec)-len(strings.TrimLeft(spec, alphanumeric+"._-"))]
}

// IsRequirement holds for a name with at most extras and versions, without spaces: no option, path, address or marker.
func IsRequirement(spec string) bool {
	name := RequirementName(spec)
	for _, extension := range []string{".py", ".whl", ".zip", ".gz", ".tgz", ".tar", ".bz2", ".xz"} {
		if strings.HasSuffix(spec, extension) {
			return false
		}
	}
	rest := spec[len(name):]
	if extras, versions, closed := strings.Cut(rest, "]"); closed && strings.HasPrefix(extras, "[") &&
		madeOf(extras[1:], alphanumeric+"._-,") {
		rest = versions
	}
	return startsAlphanumeric(name) && (rest == "" || madeOf(rest[:1], "<>=!~")) && madeOf(rest, alphanumeric+".,*+!<>=~_-")
}

// splitRequirements cuts at the commas between requirements, and not at those in a[b,c]>=1,<2.
func splitRequirements(list string) (specs []string) {
	for part := range strings.SplitSeq(list, ",") {
		n := len(specs) - 1
		if part = strings.TrimSpace(part); part == "" {
			continue
		} else if n >= 0 && (madeOf(part[:1], "<>=!~") || strings.Count(specs[n], "[") > strings.Count(specs[n], "]")) {
			specs[n] += "," + part
		} else {
			specs = append(specs, part)
		}
	}
	return specs
}

// requirementFloats gives an address that names a revision, as in git+https://host/a@v1, the benefit of the doubt.
func requirementFloats(spec string) bool {
	return (!strings.Contains(spec, "==") || strings.Contains(spec, "*")) && !strings.Contains(spec, "@")
}
