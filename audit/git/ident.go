package git

import (
	"bytes"
	"regexp"
	"strings"
	"sync"
)

var expandedIdent = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$Id:[^$\n]*\$`) })

// CollapseIdent undoes the attribute `ident`, by which a checkout writes the blob's id into each "$Id$". It also returns the ids.
// Git drops any other text after "$Id:" too. That is kept here, as it could say anything, and foreign is then set.
func CollapseIdent(text []byte) (collapsed []byte, ids []string, foreign bool) {
	if !bytes.Contains(text, []byte("$Id:")) {
		return text, nil, false
	}
	collapsed = expandedIdent().ReplaceAllFunc(text, func(keyword []byte) []byte {
		id := strings.TrimSuffix(strings.TrimPrefix(string(keyword), "$Id: "), " $")
		if len(id) != 40 && len(id) != 64 || strings.Trim(id, "0123456789abcdef") != "" {
			foreign = true
			return keyword
		}
		ids = append(ids, id)
		return []byte("$Id$")
	})
	return collapsed, ids, foreign
}

// IsBlobID reports whether id is the name that git gives to some content.
func IsBlobID(id string, content []byte) bool {
	sum := newSum(id, "blob", int64(len(content)))
	sum.Write(content)
	return objectID(sum) == id
}
