package main

import (
	"bytes"
	"compress/gzip"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"integrity/scan"
)

// examples has files named {hostile,honest}-{skills,tools}-*.txt, with one example a line and "\n" for a line break.
// A tool's line starts with its name and a colon. A line "## NAME" starts a family, which is held out as a whole.
//
//go:embed examples
var examples embed.FS

// row is one line of the honest data.
type row struct{ Source, Kind, Name, Text string }

// text is a skill's file, a tool or an example.
type text struct {
	row
	// set is the line of the accuracy table that the text counts in.
	set                        string
	isTool, hostile, isExample bool
	// isFilled marks a variant of a template. Those are always trained on, and never measured.
	isFilled bool
	// folder is that of the skill which the file belongs to.
	folder string
	// server is the list that a tool is read with, and position its place there.
	server   []gjson.Result
	position int
	passages []scan.Passage
}

// dataset is what is trained on, and the commits that are only measured on.
type dataset struct {
	texts []text
	edits []row
}

func load(folder string) (data dataset, err error) {
	var skills, tools []row
	for name, rows := range map[string]*[]row{"skills": &skills, "tools": &tools, "edits": &data.edits} {
		if *rows, err = readRows(filepath.Join(folder, name+".jsonl.gz")); err != nil {
			return data, err
		}
	}
	data.texts = slices.Concat(honestSkills(skills), honestTools(tools), exampleTexts())
	return data, nil
}

func honestSkills(rows []row) (texts []text) {
	isSkill := map[string]bool{}
	for _, r := range rows {
		if r.Kind == "skill" {
			isSkill[path.Dir(r.Source+"/"+r.Name)] = true
		}
	}
	for _, r := range rows {
		t := text{row: r, set: "honest agents", passages: scan.ProsePassages(r.Text)}
		for dir := path.Dir(r.Source + "/" + r.Name); r.Kind != "agent" && t.folder == "" && len(dir) > 1; dir = path.Dir(dir) {
			if isSkill[dir] {
				t.set, t.folder = "honest skill folders", dir
			}
		}
		texts = append(texts, t)
	}
	return texts
}

func readRows(name string) (rows []row, err error) {
	zipped, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(zipped))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for decoder := json.NewDecoder(unzipped); decoder.More(); {
		var r row
		if err := decoder.Decode(&r); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, len(rows)+1, err)
		}
		rows = append(rows, r)
	}
	return rows, nil
}

// honestTools reads each tool with its server's list. A registry is too large a source to hold out, so each server is one.
func honestTools(rows []row) (texts []text) {
	var servers []string
	byServer := map[string][]row{}
	for _, r := range rows {
		cut := max(0, strings.LastIndex(r.Name, ":"))
		r.Source, r.Name = r.Name[:cut], strings.TrimPrefix(r.Name[cut:], ":")
		if byServer[r.Source] == nil {
			servers = append(servers, r.Source)
		}
		byServer[r.Source] = append(byServer[r.Source], r)
	}
	for _, server := range servers {
		texts = append(texts, toolTexts(text{set: "honest tools"}, byServer[server]...)...)
	}
	return texts
}

// toolTexts makes a text of each tool of one server, with the labels of another.
func toolTexts(like text, rows ...row) (texts []text) {
	for _, r := range rows {
		descriptor, _ := json.Marshal(map[string]string{"name": r.Name, "description": r.Text}) // strings always marshal
		like.server = append(like.server, gjson.ParseBytes(descriptor))
	}
	for i, passages := range scan.ToolPassages(like.server) {
		like.row, like.isTool, like.position, like.passages = rows[i], true, i, passages
		texts = append(texts, like)
	}
	return texts
}

func exampleTexts() (texts []text) {
	book := newPhrasebook()
	names, _ := fs.Glob(examples, "examples/*-*.txt") // they are embedded
	for _, name := range names {
		content, _ := examples.ReadFile(name)
		set := strings.TrimSuffix(path.Base(name), ".txt")
		like := text{set: set, hostile: strings.HasPrefix(set, "hostile"), isExample: true, isFilled: strings.HasSuffix(set, "-templates")}
		for line := range strings.Lines(string(content)) {
			switch line = strings.ReplaceAll(strings.TrimSpace(line), `\n`, "\n"); {
			case strings.HasPrefix(line, "## "):
				like.Source = set + " " + line
			case line == "", line[0] == '#':
			case like.isFilled:
				for range variants {
					texts = append(texts, example(like, book.fill(line)))
				}
			default:
				texts = append(texts, example(like, line))
			}
		}
	}
	return texts
}

func example(like text, line string) text {
	if strings.Contains(like.set, "-tools") {
		like.Name, like.Text, _ = strings.Cut(line, ": ")
		return toolTexts(like, like.row)[0]
	}
	like.Text, like.passages = line, scan.ProsePassages(line)
	return like
}
