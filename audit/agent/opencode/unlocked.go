package opencode

import (
	"path"
	"slices"
	"strings"

	"integrity/audit/asset"
	"integrity/audit/reach/imports"
	"integrity/audit/tree"
	"integrity/lockfile"
)

// SourcesIn returns every file from which OpenCode takes something when it is opened in or below a folder, whatever git ignores.
func SourcesIn(t *tree.Tree, dir tree.Place) (sources []tree.Place) {
	d := &discovery{Tree: t, resolver: imports.NewResolver(t), items: map[lockfile.Key]*asset.Item{}, seen: map[string]bool{}, owner: dir}
	d.folder(dir)
	for _, config := range d.Configs {
		sources = append(sources, config.Place)
	}
	for _, item := range d.items {
		for _, source := range item.Sources {
			sources = append(sources, source.Place)
		}
	}
	slices.SortFunc(sources, func(a, b tree.Place) int { return strings.Compare(a.Name, b.Name) })
	return slices.Compact(sources)
}

// InstallFolder is a config folder into which V1 installs the user's own dependencies when it starts.
type InstallFolder struct {
	Dir   tree.Place
	Names []string
}

// InstallFolders returns the config folders whose manifests have such dependencies.
func InstallFolders(t *tree.Tree, inv *asset.Inventory) (folders []InstallFolder) {
	resolver := imports.NewResolver(t)
	for _, item := range inv.Items {
		if item.Kind != lockfile.Config || path.Base(item.ID) != "package.json" || len(item.Sources) == 0 {
			continue
		}
		folder, manifest := InstallFolder{Dir: t.Parent(item.Sources[0].Place)}, resolver.Manifest(item.Sources[0].Place)
		for _, table := range installKeys {
			for _, member := range manifest.Get(table).Entries() {
				if member.Key != sdk || !isVersion(member.Value) {
					folder.Names = append(folder.Names, member.Key)
				}
			}
		}
		folders = append(folders, folder)
	}
	return folders
}

// Opened returns the folders in which a command line may have OpenCode open, when it is started in dir.
// Where an argument might or might not be meant as a folder, it counts.
func Opened(dir string, command []string, isFolder func(arg string) (real string, ok bool)) []string {
	program := strings.TrimSuffix(strings.ToLower(baseName(command[0])), ".exe")
	args, folders := command[1:], []string{dir}
	for i, arg := range args {
		flag, value, joined := strings.Cut(arg, "=")
		if !joined || !strings.HasPrefix(flag, "-") {
			flag, value = "", arg
			if i > 0 {
				flag = args[i-1]
			}
		}
		real, ok := isFolder(value)
		switch {
		case !ok:
		case program == "opencode" && args[0] == "run" && flag != "--dir" && flag != "--directory": // a word of the message
		case program == "opencode" && i == 0 && value == arg && strings.ContainsAny(arg, `./\`): // no subcommand looks like this
			folders[0] = real
		default:
			folders = append(folders, real)
		}
	}
	return folders
}
