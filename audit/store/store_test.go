package store

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"integrity/hash"
	"integrity/lockfile"
)

func newStore(t *testing.T) Store {
	return Store{Dir: filepath.Join(t.TempDir(), "integrity", "store"), KeyFile: filepath.Join(t.TempDir(), "key")}
}

// demo is a tree of one package with one file, and a way to fetch it. Its digest is made from the definition.
func demo(text string) (Want, func(dir string, edited bool) error) {
	sum := hash.NewTree()
	sum.File("index.js", hash.Bytes([]byte(text)))
	pkg := lockfile.Package{Digest: sum.Sum(), Entry: marshal(map[string]any{"integrity": "sha512-" + text})}
	return Want{Pin: lockfile.Pin{Tree: lockfile.Packages{"node_modules/demo": pkg}}}, func(dir string, _ bool) error {
		return os.CopyFS(dir, fstest.MapFS{"node_modules/demo/index.js": {Data: []byte(text)}, "node_modules/.bin/demo": {}})
	}
}

func ensure(t *testing.T, s Store, text string) (Want, string) {
	want, fill := demo(text)
	dir, err := s.Ensure(t.Context(), want, fill)
	if err != nil {
		t.Fatal(err)
	}
	return want, dir
}

func TestEveryFileOfAnEntryCounts(t *testing.T) {
	s := newStore(t)
	for _, name := range []string{
		"node_modules/demo/index.js", "node_modules/demo/new.js", "node_modules/demo.js", "node_modules/other/index.js",
		"node_modules/.bin/demo", "node_modules/.bin/node", "node_modules/demo/node_modules/.bin/x", "package.json",
	} {
		want, dir := ensure(t, s, "a")
		if entry, err := s.Read(want, nil); !entry.Intact() {
			t.Fatalf("before %s: %+v, %v", name, entry, err)
		}
		file := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.WriteFile(file, []byte("edited"), 0o666)); err != nil {
			t.Fatal(err)
		}
		if entry, err := s.Read(want, nil); entry == nil || entry.Intact() {
			t.Errorf("%s: %+v, %v", name, entry, err)
		}
	}
}

func TestOtherBytesAreNotStored(t *testing.T) {
	s := newStore(t)
	want, _ := demo("a")
	_, fill := demo("b")
	if _, err := s.Ensure(t.Context(), want, fill); !errors.Is(err, ErrDiffers) {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(s.Dir); err == nil {
		t.Error("the failure left a store")
	}
}

func TestAnotherMachinesStoreCountsAsEmpty(t *testing.T) {
	s := newStore(t)
	want, _ := ensure(t, s, "a")
	other := newStore(t)
	ensure(t, other, "b")
	other.Dir = s.Dir
	if entry, err := other.Read(want, nil); entry != nil || err != nil {
		t.Errorf("got %+v, %v", entry, err)
	}
}

func TestConcurrentStartsFillOnce(t *testing.T) {
	s := newStore(t)
	want, fill := demo("a")
	var fills atomic.Int32
	var starts sync.WaitGroup
	for range 16 {
		starts.Go(func() {
			if _, err := s.Ensure(t.Context(), want, func(dir string, _ bool) error { fills.Add(1); return fill(dir, false) }); err != nil {
				t.Error(err)
			}
		})
	}
	if starts.Wait(); fills.Load() != 1 {
		t.Errorf("it was filled %d times", fills.Load())
	}
}

func TestCollectKeepsWhatWasUsedLast(t *testing.T) {
	s, dirs := newStore(t), map[int]string{}
	for _, days := range []int{0, 2, 3, 40} {
		_, dirs[days] = ensure(t, s, string(rune('a'+days)))
	}
	abandoned, _ := s.Scratch()
	dirs[5] = filepath.Join(abandoned, filesDir)
	for days, dir := range dirs {
		if err := os.Chtimes(filepath.Dir(dir), time.Time{}, time.Now().AddDate(0, 0, -days)); err != nil {
			t.Fatal(err)
		}
	}
	one, _ := s.readReceipt(filepath.Dir(dirs[0]), filepath.Base(filepath.Dir(dirs[0])))
	for _, step := range []struct {
		limit  int64
		oldest int
	}{{maxBytes, 3}, {2 * one.Bytes, 2}, {0, 0}} {
		s.collectDownTo(step.limit)
		for days, dir := range dirs {
			if _, err := os.Stat(filepath.Dir(dir)); (err == nil) != (days <= step.oldest) {
				t.Errorf("down to %d bytes, what was used %d days ago: %v", step.limit, days, err)
			}
		}
	}
}
