package tree

import "iter"

// UpToTop yields a folder and those around it, as long as they are the repository's.
func (t *Tree) UpToTop(dir Place) iter.Seq[Place] {
	return func(yield func(Place) bool) {
		for top := t.Top(); top.Contains(dir) && yield(dir) && dir.Path != t.Parent(dir).Path; {
			dir = t.Parent(dir)
		}
	}
}
