package imports

// A walk's work is counted in lookups of a manifest's entries. Each import may search whole manifests, so many imports and a large
// manifest would take the product of their sizes. A walk has a fixed amount of work, and earns more with each import that it follows.
const (
	initialWork, workPerImport = 64 << 20, 1024
	// bytesPerLookup is how much of a manifest is searched for one.
	bytesPerLookup = 16
	pathCost       = 256
	// A missing dependency costs each later stage too, and a glob may list the whole project.
	missingCost, globCost = 16 << 10, 256 << 10
)

// canGoOn reports whether there is work left. When there is first none, it lists the file at hand as not followed.
func (w *Walk) canGoOn() bool {
	if w.work < 0 && !w.isSpent {
		w.isSpent = true
		w.problem(Problem{File: w.from.file, Line: max(1, w.from.line), TooLarge: true})
	}
	return !w.isSpent
}

// search counts the work of looking through a manifest.
func (w *Walk) search(m *Manifest) {
	if root := m.Get(); root != nil {
		w.work -= (root.End - root.Start) / bytesPerLookup
	}
}
