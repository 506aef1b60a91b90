package inspect

import (
	"path"
	"slices"
	"strings"

	"integrity/audit/asset"
)

// roles indexes what an item says of its files, of which it may have thousands.
type roles struct {
	// documents are parsed by OpenCode, named are the item's own content and what that mentions, and private may hold secrets.
	documents, named, private map[string]bool
	// folders has the position of the first document in each folder.
	folders map[string]int
}

func rolesOf(item *asset.Item) roles {
	r := roles{map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]int{}}
	for i, document := range slices.Backward(item.Documents) {
		r.documents[document.Name], r.folders[path.Dir(document.Name)] = true, i
	}
	for _, place := range slices.Concat(item.Content, item.Mentioned) {
		r.named[place.Name] = true
	}
	for _, name := range item.Private {
		r.private[name] = true
	}
	return r
}

// inAsset returns a file's name from the folder of the first document that it lies beside or below.
func (r roles) inAsset(name string) string {
	short, first := name, -1
	for end := strings.LastIndexByte(name, '/'); end > 0; end = strings.LastIndexByte(name[:end], '/') {
		if i, found := r.folders[name[:end]]; found && (first < 0 || i < first) {
			short, first = name[end+1:], i
		}
	}
	return short
}
