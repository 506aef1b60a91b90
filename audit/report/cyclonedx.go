package report

import (
	"cmp"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/package-url/packageurl-go"
	"github.com/tidwall/gjson"

	"integrity/audit"
	"integrity/audit/store/launcher"
	"integrity/lockfile"
)

// component is a package or an image in a CycloneDX document.
type component struct {
	Type       string     `json:"type"`
	Ref        string     `json:"bom-ref,omitempty"`
	Name       string     `json:"name"`
	Version    string     `json:"version,omitempty"`
	PURL       string     `json:"purl,omitempty"`
	Properties []property `json:"properties,omitempty"`
}

type property struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// CycloneDX writes a bill of materials: each package and image once, with the assets that bring it. Of an asset that drifted it
// has both what is locked and what is here. It holds no time and no serial number, so one commit gives one document.
func CycloneDX(w io.Writer, r *audit.Result, version string) error {
	byPURL := map[string]component{}
	for _, result := range r.WithNested() {
		for _, a := range result.Assets {
			user := property{"integrity:asset", a.Key.String()}
			for _, c := range slices.Concat(componentsOf(a.Asset), componentsOf(a.Old)) {
				if c.Properties = byPURL[c.PURL].Properties; !slices.Contains(c.Properties, user) {
					c.Properties = append(c.Properties, user)
				}
				byPURL[c.PURL] = c
			}
		}
	}
	components := slices.SortedFunc(maps.Values(byPURL), func(a, b component) int { return strings.Compare(a.PURL, b.PURL) })
	tool := component{Type: "application", Name: "integrity", Version: version}
	return WriteJSON(w, map[string]any{
		"bomFormat": "CycloneDX", "specVersion": "1.5", "version": 1, "components": list(components),
		"metadata": map[string]any{"tools": map[string]any{"components": []component{tool}}},
	})
}

func componentsOf(a *lockfile.Asset) (all []component) {
	if a == nil {
		return nil
	}
	all = slices.Concat(npmComponents(a.Tree), npmComponents(a.Packages))
	for key, pin := range a.Pins {
		all = append(all, npmComponents(pin.Tree)...)
		for release := range pin.Wheels {
			name, version, _ := strings.Cut(release, "==")
			all = append(all, newComponent("library", name, packageurl.PackageURL{Type: packageurl.TypePyPi, Name: name, Version: version}))
		}
		if pin.Image != "" {
			_, specs := launcher.SplitKey(key)
			image, _ := launcher.ParseImage(specs[0]) // a name from an edited lock is listed as it stands
			address := image.Registry + "/" + image.Repository
			all = append(all, newComponent("container", address, packageurl.PackageURL{
				Type: packageurl.TypeOCI, Name: path.Base(image.Repository), Version: pin.Image,
				Qualifiers: packageurl.QualifiersFromMap(map[string]string{"repository_url": address}),
			}))
		}
	}
	return all
}

func npmComponents(packages lockfile.Packages) (all []component) {
	for installed, pkg := range packages {
		if !strings.Contains(installed, "node_modules/") || gjson.GetBytes(pkg.Entry, "link").Bool() {
			continue
		}
		name := cmp.Or(gjson.GetBytes(pkg.Entry, "name").Str, lockfile.PackageName(installed)) // the first is set behind an alias
		scope, bare := path.Split(name)
		all = append(all, newComponent("library", name, packageurl.PackageURL{
			Type: packageurl.TypeNPM, Namespace: strings.TrimSuffix(scope, "/"), Name: bare, Version: pkg.Version(),
		}))
	}
	return all
}

func newComponent(kind, name string, purl packageurl.PackageURL) component {
	return component{Type: kind, Ref: purl.ToString(), Name: name, Version: purl.Version, PURL: purl.ToString()}
}
