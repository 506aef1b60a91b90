package tree

import (
	"integrity/audit/git"
	"integrity/hash"
)

// ViewHashed is View that also hashes the bytes, which spares reading them again. The digest holds only if they are the whole file.
func (t *Tree) ViewHashed(place Place, limit int64, look func([]byte)) (file ContentFile, whole bool) {
	file.Place = Place{place.Name, t.Resolve(place).Real}
	whole = t.View(place, limit, func(text []byte) {
		file.Digest, file.Pointer = hash.Content(file.Path, text), git.IsPointer(text)
		look(text)
	})
	return file, whole
}
