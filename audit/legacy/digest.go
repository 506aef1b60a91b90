package legacy

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gowebpki/jcs"
	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"integrity/audit/jsonc"
	"integrity/audit/tree"
	"integrity/hash"
)

const prefix = "sha256:"

func textHash(text []byte) string { return fmt.Sprintf("%s%x", prefix, sha256.Sum256(text)) }

// fileMatches reports whether a file has a digest, as it is or before a checkout gave it CRLF line ends.
func fileMatches(t *tree.Tree, file tree.Place, digest string) bool {
	return fileHash(t, file, copyFile) == digest || fileHash(t, file, copyAsLF) == digest
}

// treeMatches is fileMatches for a folder.
func treeMatches(t *tree.Tree, root tree.Place, digest string) bool {
	return treeHash(t, root, copyFile) == digest || treeHash(t, root, copyAsLF) == digest
}

// reading is one way to take a file's bytes.
type reading func(to io.Writer, t *tree.Tree, file tree.Place)

func fileHash(t *tree.Tree, file tree.Place, read reading) string {
	sum := sha256.New()
	read(sum, t, file)
	return prefix + hex.EncodeToString(sum.Sum(nil))
}

// base64Hash is the hex SHA-256 of a file's base64 text, which is how a file counts inside a tree.
func base64Hash(t *tree.Tree, file tree.Place, read reading) string {
	sum := sha256.New()
	encoder := base64.NewEncoder(base64.StdEncoding, sum)
	read(encoder, t, file)
	_ = encoder.Close() // writing to a hash cannot fail
	return hex.EncodeToString(sum.Sum(nil))
}

func copyFile(to io.Writer, t *tree.Tree, file tree.Place) {
	reader, err := t.Open(t.Resolve(file).Real)
	if err == nil {
		_, err = io.Copy(to, reader)
		_ = reader.Close() // nothing was written
	}
	if err != nil {
		t.Unreadable(file.Name, err)
	}
}

// copyAsLF drops the CRs that today's digests leave out too.
func copyAsLF(to io.Writer, t *tree.Tree, file tree.Place) {
	const longestText = 64 << 20 // a longer file counts as it is
	data, whole := t.Read(file, longestText)
	if lf := bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")); whole && hash.Content("", lf) == hash.Content("", data) {
		_, _ = to.Write(lf) // writing to a hash cannot fail
	} else {
		copyFile(to, t, file)
	}
}

// treeHash hashes a line for each regular file outside .git, in the order of American English.
func treeHash(t *tree.Tree, root tree.Place, read reading) string {
	files := map[string]tree.Place{}
	var walk func(dir tree.Place, prefix string)
	walk = func(dir tree.Place, prefix string) {
		for _, entry := range t.List(dir) {
			if entry.Kind == tree.File {
				files[prefix+entry.Name] = dir.Child(entry.Name)
			} else if entry.Kind == tree.Dir && entry.Name != ".git" {
				walk(dir.Child(entry.Name), prefix+entry.Name+"/")
			}
		}
	}
	walk(root, "")
	if t.Is(root, tree.File) {
		files[root.Base()] = root
	}
	lines := slices.Sorted(maps.Keys(files))
	collate.New(language.AmericanEnglish).SortStrings(lines)
	for i, name := range lines {
		lines[i] = name + "\x00" + base64Hash(t, files[name], read)
	}
	return textHash([]byte(strings.Join(lines, "\n")))
}

// jsonHash hashes compact JSON with sorted keys.
func jsonHash(value any) string {
	text, _ := json.Marshal(value) // it was read from JSON
	text, _ = jcs.Transform(text)
	return textHash(text)
}

// manifestHash is the digest of the package.json in a folder.
func manifestHash(t *tree.Tree, folder tree.Place) string {
	text, _ := t.Read(folder.Child("package.json"), jsonc.MaxSize)
	if doc, err := jsonc.ParseObject(text); err == nil {
		return jsonHash(doc.Root.Plain())
	}
	return jsonHash(map[string]any{})
}

// serverHash is the digest of a server's declaration, less its secrets. expand replaces the references in a string.
func serverHash(server *jsonc.Value, expand func(string) string) string {
	const redacted = "[redacted]"
	secretName := regexp.MustCompile(`(?i)token|secret|password|api[-_]?key|authorization|cookie|credential`)
	secretArgument := regexp.MustCompile(`(?i)((?:token|secret|password|api[-_]?key)=)\S+`)
	table := func(value *jsonc.Value) map[string]string {
		members := map[string]string{}
		for _, member := range value.Entries() {
			members[member.Key] = expand(member.Value.Text)
			if secretName.MatchString(member.Key) {
				members[member.Key] = redacted
			}
		}
		return members
	}
	command := append(strings.Fields(server.Get("command").Str()), server.Get("command").Strings()...)
	for i, word := range command {
		command[i] = secretArgument.ReplaceAllString(expand(word), "${1}"+redacted)
	}
	form := map[string]any{
		"type": "local", "command": append([]string{}, command...),
		"environment": table(cmp.Or(server.Get("environment"), server.Get("env"))), "headers": table(server.Get("headers")),
	}
	if server.Get("url") != nil {
		form["type"] = "remote"
	}
	for _, key := range []string{"type", "cwd", "url"} {
		if text := server.Get(key).Str(); text != "" {
			form[key] = expand(text)
		}
	}
	if codemode := server.Get("codemode"); codemode != nil {
		form["codemode"] = codemode.Plain()
	}
	return jsonHash(form)
}
