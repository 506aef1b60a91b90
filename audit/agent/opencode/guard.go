package opencode

import "integrity/lockfile"

// guardConfig locks what decides which commands dcg blocks. It looks in its working folder and above, up to the top of the repository.
func (d *discovery) guardConfig() {
	for dir := range d.UpToTop(d.Project()) {
		d.plainFile(lockfile.Config, dir.Child(".dcg.toml"))
		d.plainFile(lockfile.Config, d.Join(dir, ".dcg/allowlist.toml"))
		for _, pack := range d.Glob(dir, ".dcg/packs/*.{yaml,yml}") {
			d.plainFile(lockfile.Config, pack)
		}
	}
}
