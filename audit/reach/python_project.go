package reach

import (
	"maps"
	"slices"
	"strings"

	"integrity/audit/tree"
)

// editableRoots gives the folders that the Python projects around a folder install from the repository itself:
// their own source, their workspace's members and their dependencies by path.
func (f *follower) editableRoots(dir tree.Place) []tree.Place {
	if !f.inRepository(dir) {
		return nil
	}
	roots, known := f.pythonRoots[dir.Path]
	if known {
		return roots
	}
	var projects []tree.Place
	add := func(project tree.Place) {
		if f.spend(commandCost/8+len(projects)) && f.inRepository(project) && f.Is(project, tree.Dir) &&
			!slices.ContainsFunc(projects, func(other tree.Place) bool { return other.Path == project.Path }) {
			projects = append(projects, project)
		}
	}
	for project := range f.UpToTop(dir) {
		if slices.ContainsFunc([]string{"pyproject.toml", "setup.py", "requirements.txt"}, func(name string) bool {
			return f.Is(project.Child(name), tree.File)
		}) {
			add(project)
		}
	}
	for i := 0; i < len(projects); i++ {
		project := projects[i]
		tool := f.readTOML(project.Child("pyproject.toml"))["tool"]
		for _, folder := range slices.Concat([]string{".", "src"}, textsAt(tool, "setuptools.package-dir.*"),
			textsAt(tool, "setuptools.packages.find.where"), textsAt(tool, "poetry.packages.from")) {
			roots = append(roots, f.Join(project, folder))
		}
		for _, folder := range slices.Concat(textsAt(tool, "uv.sources.*.path"), textsAt(tool, "poetry.dependencies.*.path"),
			localRequirements(f.readScript(project.Child("requirements.txt")))) {
			add(f.Join(project, folder))
		}
		for _, pattern := range textsAt(tool, "uv.workspace.members") {
			for _, manifest := range f.Glob(project, pattern+"/pyproject.toml") {
				add(f.Parent(manifest))
			}
		}
	}
	f.pythonRoots[dir.Path] = roots
	return roots
}

// textsAt gives the strings at a dotted path in TOML, in which "*" is any key. It looks into every list.
func textsAt(value any, keys string) (texts []string) {
	key, rest, _ := strings.Cut(keys, ".")
	switch value := value.(type) {
	case string:
		if keys == "" {
			return []string{value}
		}
	case []any:
		for _, item := range value {
			texts = append(texts, textsAt(item, keys)...)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if key == "*" || key == name {
				texts = append(texts, textsAt(value[name], rest)...)
			}
		}
	}
	return texts
}

// localRequirements gives the folders in lines such as "-e ./lib[extra]".
func localRequirements(text []byte) (folders []string) {
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		switch words := strings.Fields(strings.NewReplacer("[", " ", "--editable=", "-e ").Replace(line)); {
		case len(words) > 1 && (words[0] == "-e" || words[0] == "--editable") && !strings.Contains(words[1], ":"):
			folders = append(folders, words[1])
		case len(words) > 0 && strings.HasPrefix(words[0], "."):
			folders = append(folders, words[0])
		}
	}
	return folders
}
