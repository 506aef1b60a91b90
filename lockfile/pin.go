package lockfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"github.com/tidwall/gjson"

	"integrity/hash"
)

// Pins maps what a launcher such as npx is asked for, in a form that holds no secret, to what is run in its place.
type Pins map[string]Pin

// AddFrom takes in those pins of some assets for whose keys it has none yet.
func (p Pins) AddFrom(assets []*Asset) {
	for _, a := range assets {
		keepEntries(&p, a.Pins, func(string) bool { return true })
	}
}

// Pin is one resolution of a launcher's specs. Exactly one of Image, Tree and Wheels is set.
type Pin struct {
	// AllowScripts maps the install path of each package whose install scripts may run to the digest that the consent is for.
	AllowScripts map[string]hash.Digest `json:"allowScripts,omitempty"`
	// Image is the digest of a container image, as its registry gives it.
	Image string `json:"image,omitempty"`
	// Python is the version that the wheels are for, as in "3.13" or ">=3.10".
	Python string `json:"python,omitempty"`
	// Tree holds npm packages, by install path.
	Tree Packages `json:"tree,omitempty"`
	// Wheels holds Python packages, by "name==version".
	Wheels map[string]Wheels `json:"wheels,omitempty"`
}

// Wheels are the files of one release of a Python package, for every platform.
type Wheels struct {
	Hashes []string `json:"hashes"`
	// Marker says on which platforms the release is installed. With none, it is on all.
	Marker string `json:"marker,omitempty"`
}

// Size counts the packages of a pin.
func (p Pin) Size() int { return len(p.Tree) + len(p.Wheels) }

// Identity says what is fetched for a package, and which programs npm links for it: all that is installed follows from that.
func (p Package) Identity() string {
	var name, version, checksum, commit, bins string
	gjson.ParseBytes(p.Entry).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "name":
			name = value.Str
		case "version":
			version = value.Str
		case "integrity":
			checksum = value.Str
		case "commit":
			commit = value.Str
		case "bin":
			bins = fmt.Sprintf("%q", value.Value())
		}
		return true
	})
	if checksum+commit == "" {
		checksum = p.Digest.String()
	}
	return strings.Join([]string{name, version, checksum, commit, bins}, "\n")
}

// sources maps each part of the pin to what is fetched for it.
func (p Pin) sources() map[string]string {
	parts := make(map[string]string, p.Size())
	if p.Image != "" {
		parts["image"] = p.Image
	}
	for path, pkg := range p.Tree {
		if path != "package.json" { // which names a plugin's root, and is not fetched
			parts[path] = pkg.Identity()
		}
	}
	if p.Python != "" {
		parts["the version of Python"] = p.Python
	}
	for release, wheels := range p.Wheels {
		parts[release] = wheels.Marker + "\n" + strings.Join(wheels.Hashes, "\n")
	}
	return parts
}

// parts is sources with the digests and the consents: all that is compared.
func (p Pin) parts() map[string]string {
	parts := p.sources()
	for path, pkg := range p.Tree {
		parts[path] += pkg.Digest.String()
	}
	for path := range p.AllowedScripts() {
		parts["the install scripts of "+path] = ""
	}
	return parts
}

func sumOf(parts map[string]string) hash.Digest {
	sum := hash.NewTree()
	for _, name := range sortedKeys(parts) {
		sum.File(name, hash.Bytes([]byte(parts[name])))
	}
	return sum.Sum()
}

// Checksum sums up what is fetched for the pin, by the registries' own checksums.
func (p Pin) Checksum() hash.Digest { return sumOf(p.sources()) }

// Digest sums up everything that is compared.
func (p Pin) Digest() hash.Digest { return sumOf(p.parts()) }

// AllowedScripts are the consents that hold: those that were given for the bytes which the tree has now.
func (p Pin) AllowedScripts() (allowed map[string]hash.Digest) {
	for path, digest := range p.AllowScripts {
		if !digest.IsZero() && p.Tree[path].Digest == digest {
			put(&allowed, path, digest)
		}
	}
	return allowed
}

// Allowing returns the pin with consent to the install scripts of the packages of a name, and whether it has any.
func (p Pin) Allowing(name string) (_ Pin, has bool) {
	p.AllowScripts = p.AllowedScripts()
	for path, pkg := range p.Tree {
		if PackageName(path) == name && pkg.HasInstallScript() && !pkg.Digest.IsZero() {
			put(&p.AllowScripts, path, pkg.Digest)
			has = true
		}
	}
	return p, has
}

// WithConsents returns a new pin with those consents of earlier ones that are for the very bytes which it has.
func (p Pin) WithConsents(earlier Pins) Pin {
	p.AllowScripts = nil
	for _, old := range earlier {
		for path, digest := range old.AllowedScripts() {
			if p.Tree[path].Digest == digest {
				put(&p.AllowScripts, path, digest)
			}
		}
	}
	return p
}

// SkippedScripts names, in order, the packages that have an install script which is not allowed to run.
func (p Pin) SkippedScripts() (names []string) {
	for path, pkg := range p.Tree {
		if pkg.HasInstallScript() && !pkg.Digest.IsZero() && p.AllowScripts[path] != pkg.Digest {
			names = append(names, PackageName(path))
		}
	}
	return union(names, nil)
}

// HasInstallScript reports whether npm would run something when it installs the package.
func (p Package) HasInstallScript() bool { return gjson.GetBytes(p.Entry, "hasInstallScript").Bool() }

// PinChange is one pin that differs. Parts names its packages that do, if the pin is on both sides.
type PinChange struct {
	Key    string
	Change Change
	Parts  []PathChange
}

// DiffPins compares two sets of pins.
func DiffPins(old, now Pins) (changes []PinChange) {
	for _, change := range diffMapsFunc(old, now, Pin.sameText) {
		if key := change.Path; change.Change != Changed {
			changes = append(changes, PinChange{key, change.Change, nil})
		} else if parts := diffMaps(old[key].parts(), now[key].parts()); len(parts) > 0 {
			changes = append(changes, PinChange{key, Changed, parts})
		}
	}
	return changes
}

// sameText is a shortcut for the usual case, in which a tree is compared with itself.
func (p Pin) sameText(other Pin) bool {
	return p.Image == other.Image && p.Python == other.Python && len(p.Wheels)+len(other.Wheels) == 0 &&
		maps.Equal(p.AllowScripts, other.AllowScripts) &&
		maps.EqualFunc(p.Tree, other.Tree, func(a, b Package) bool { return a.Digest == b.Digest && bytes.Equal(a.Entry, b.Entry) })
}

// ParsePins reads the JSON form of pins as strictly as Parse does.
func ParsePins(text string) (Pins, error) {
	r := &reader{text: text}
	pins := r.pins(gjson.Parse(text))
	return pins, r.err
}

// pins are read by hand: they are the bulk of many locks, and a server's start waits for them.
func (r *reader) pins(object gjson.Result) Pins {
	pins := Pins{}
	r.object(object, func(key string, value gjson.Result) {
		var pin Pin
		r.object(value, func(name string, member gjson.Result) {
			switch {
			case name == "allowScripts":
				r.object(member, func(path string, digest gjson.Result) { put(&pin.AllowScripts, path, r.digest(digest)) })
			case name == "image" && member.Type == gjson.String:
				pin.Image = member.Str
			case name == "python" && member.Type == gjson.String:
				pin.Python = member.Str
			case name == "tree":
				r.object(member, func(path string, pkg gjson.Result) { put(&pin.Tree, path, r.npmPackage(pkg)) })
			case name == "wheels":
				r.object(member, func(release string, wheels gjson.Result) { put(&pin.Wheels, release, r.wheels(wheels)) })
			default:
				r.fail(member, "unknown key")
			}
		})
		if min(1, len(pin.Image))+min(1, len(pin.Tree))+min(1, len(pin.Wheels)) != 1 {
			r.fail(value, "a pin needs one of image, tree and wheels")
		}
		pins[key] = pin
	})
	return pins
}

func (r *reader) digest(value gjson.Result) hash.Digest {
	digest, err := hash.Parse(value.Str)
	if err != nil {
		r.fail(value, err.Error())
	}
	return digest
}

func (r *reader) npmPackage(object gjson.Result) (pkg Package) {
	r.object(object, func(name string, member gjson.Result) {
		switch {
		case name == "digest":
			pkg.Digest = r.digest(member)
		case name == "npm" && member.IsObject():
			r.distinctKeys(member, 0)
			pkg.Entry = json.RawMessage(member.Raw)
		default:
			r.fail(member, "unknown key")
		}
	})
	return pkg
}

func (r *reader) wheels(object gjson.Result) (wheels Wheels) {
	r.object(object, func(name string, member gjson.Result) {
		switch {
		case name == "hashes":
			wheels.Hashes = r.list(member)
		case name == "marker" && member.Type == gjson.String:
			wheels.Marker = member.Str
		default:
			r.fail(member, "unknown key")
		}
	})
	return wheels
}
