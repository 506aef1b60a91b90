package review

import (
	"slices"
	"sync"

	"integrity/audit/compare"
)

// filesAtOnce is how many files git is asked for in one exchange. Fewer are not worth reading ahead.
const filesAtOnce = 32

// batchesAhead keeps git busy with the next batch while one is verified, and another is shown.
const batchesAhead = 4

// readAhead gets the locked texts of many files from git, while a report shows the earlier ones.
// It only saves time: what it does not have is searched for as ever.
type readAhead struct {
	history *History
	// position is where each file stands among those that are read. Each batch waits for the next of their texts.
	position map[lockedFile]int
	batches  chan func() [][]byte
	// batch is the latest that was received, and passed counts the files before it.
	batch  [][]byte
	passed int
	// ids has a listing for each likely commit, which is nil if git cannot give one.
	ids map[string]func() map[string]string
}

// ReadAhead prepares for [History.File] to be asked for the files of some drift, in their order. It must be stopped.
func (h *History) ReadAhead(drift []compare.Drift) (stop func()) {
	if h == nil {
		return func() {}
	}
	wanted := map[*History][]lockedFile{}
	for _, d := range drift {
		for _, change := range d.Paths {
			own, d, name := h.within(d, change.Path)
			if old := own.Baseline.Find(d.Key()); old != nil && own.ahead == nil && own.project.Tree.Repo != nil {
				if digest, wasFile := old.Files.Find(name); wasFile {
					wanted[own] = append(wanted[own], lockedFile{name, digest})
				}
			}
		}
	}
	var readers sync.WaitGroup
	done := make(chan struct{})
	for own, files := range wanted {
		if len(files) >= filesAtOnce {
			own.ahead = newReadAhead(own, files)
			readers.Go(func() { own.ahead.read(files, done) })
		}
	}
	return func() {
		close(done)
		readers.Wait()
		for own := range wanted {
			own.ahead = nil
		}
	}
}

func newReadAhead(h *History, files []lockedFile) *readAhead {
	r := &readAhead{history: h, position: make(map[lockedFile]int, len(files)), batches: make(chan func() [][]byte, batchesAhead)}
	for i, f := range slices.Backward(files) {
		r.position[f] = i
	}
	r.ids = map[string]func() map[string]string{}
	for _, revision := range h.revisions() {
		if revision != index {
			r.ids[revision] = sync.OnceValue(func() map[string]string {
				if ids, err := h.project.Tree.Repo.ObjectIDs(revision); err == nil {
					return ids
				}
				return nil
			})
		}
	}
	return r
}

func (r *readAhead) read(files []lockedFile, done <-chan struct{}) {
	var finders sync.WaitGroup
	defer finders.Wait()
	for batch := range slices.Chunk(files, filesAtOnce) {
		texts := sync.OnceValue(func() [][]byte { return r.find(batch) })
		select {
		case r.batches <- texts:
			finders.Go(func() { texts() })
		case <-done:
			return
		}
	}
}

// find asks each likely revision for the files that those before it lacked. The text of one that none has is nil.
func (r *readAhead) find(files []lockedFile) [][]byte {
	t, texts := r.history.project.Tree, make([][]byte, len(files))
	for _, revision := range r.history.revisions() {
		var lacking []int
		var objects []string
		for i, f := range files {
			if texts[i] != nil {
				continue
			}
			if gitPath, ok := t.GitPath(t.Named(f.name)); ok {
				lacking, objects = append(lacking, i), append(objects, r.object(revision, gitPath))
			}
		}
		if len(lacking) == 0 {
			break
		}
		blobs, _ := t.Repo.Blobs(objects, maxShownSize)
		for n, i := range lacking {
			if blobs[n] != nil && files[i].is(blobs[n]) {
				texts[i] = blobs[n]
			}
		}
	}
	return texts
}

// object names a file of a revision in the way that git finds soonest. The name is empty if there is no such file.
func (r *readAhead) object(revision, gitPath string) string {
	if r != nil && r.ids[revision] != nil {
		if ids := r.ids[revision](); ids != nil {
			return ids[gitPath]
		}
	}
	return revision + ":" + gitPath
}

// take waits for a file's text, and lets go of the batches before it.
func (r *readAhead) take(f lockedFile) (text []byte, found bool) {
	if r == nil {
		return nil, false
	}
	i, listed := r.position[f]
	if !listed || i < r.passed {
		return nil, false
	}
	for i >= r.passed+len(r.batch) {
		r.passed, r.batch = r.passed+len(r.batch), (<-r.batches)()
	}
	text = r.batch[i-r.passed]
	return text, text != nil
}
