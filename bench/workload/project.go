// Package workload generates OpenCode projects for benchmarks and tests. The same
// description always gives the same bytes. Its MCP servers cannot be started or reached.
package workload

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
)

// Project describes a project by how much of each thing it holds.
type Project struct {
	// Plugins are folders named in opencode.json. Together they hold PluginFiles files of PluginBytes
	// bytes, whose sizes are log-normal: most are about 2 KB and a few are bundles of megabytes.
	Plugins, PluginFiles, PluginBytes int
	Servers, Skills                   int
	// OtherFiles are source files in packages/ that OpenCode does not load.
	OtherFiles int
	// BlobBytes is the size of one more file in the first skill, if it is not 0.
	BlobBytes int
}

// The three standard workloads.
var (
	Small  = Project{Plugins: 2, PluginFiles: 40, PluginBytes: 200_000, Servers: 3, Skills: 5}
	Medium = Project{Plugins: 8, PluginFiles: 3_000, PluginBytes: 30_000_000, Servers: 10, Skills: 100}
	Large  = Project{Plugins: 20, PluginFiles: 40_000, PluginBytes: 400_000_000, Servers: 50, Skills: 1_000}
)

// Tenth is the project with a tenth of everything, rounded up.
func (p Project) Tenth() Project {
	for _, count := range []*int{&p.Plugins, &p.PluginFiles, &p.PluginBytes, &p.Servers, &p.Skills, &p.OtherFiles, &p.BlobBytes} {
		*count = (*count + 9) / 10
	}
	return p
}

type object = map[string]any

// generator writes one project. It keeps the first error, and does nothing after it.
type generator struct {
	*writer
	dir string
	err error
}

// Write creates the project's files in dir. Commit makes them a git repository.
func (p Project) Write(dir string) error {
	g := &generator{writer: newWriter(p.PluginFiles + p.Skills), dir: dir}
	plugins := []string{}
	for i := range p.Plugins {
		// The largest plugin is nearly six times the smallest.
		share := 1.0
		if p.Plugins > 1 {
			share = (0.3 + 1.4*float64(i)/float64(p.Plugins-1)) / float64(p.Plugins)
		}
		folder := fmt.Sprintf("plugins/%s-%02d", g.oneOf(nouns), i)
		g.plugin(folder, int(math.Round(float64(p.PluginFiles)*share)), float64(p.PluginBytes)*share)
		plugins = append(plugins, "./"+folder)
	}
	for i := range p.Skills {
		if folder := g.skill(i); i == 0 && p.BlobBytes > 0 {
			g.blob(folder+"/assets/model.bin", p.BlobBytes)
		}
	}
	g.otherFiles(p.OtherFiles)
	g.putJSON("opencode.json", object{"$schema": "https://opencode.ai/config.json", "plugin": plugins, "mcp": g.servers(p.Servers)})
	return g.err
}

func (g *generator) put(name string, content []byte, mode fs.FileMode) {
	file := filepath.Join(g.dir, filepath.FromSlash(name))
	if g.err == nil {
		g.err = os.MkdirAll(filepath.Dir(file), 0o755)
	}
	if g.err == nil {
		g.err = os.WriteFile(file, content, mode)
	}
}

func (g *generator) putText(name string, size int) { g.put(name, g.content(name, size), 0o644) }

func (g *generator) putJSON(name string, value object) {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		g.err = err
	}
	g.put(name, append(text, '\n'), 0o644)
}

func (g *generator) manifest(folder string) {
	g.putJSON(folder+"/package.json", object{
		"name": filepath.Base(folder), "version": fmt.Sprintf("%d.%d.%d", g.IntN(4), g.IntN(20), g.IntN(10)),
		"description": g.sentence(), "type": "module", "main": "index.js", "license": "MIT",
	})
}

// subfolders returns count folders at most two levels below top.
func (g *generator) subfolders(top string, count int) []string {
	folders := make([]string, count)
	for i := range folders {
		folders[i] = top + g.some(0, 2, func() string { return "/" + g.oneOf(folderNames) })
	}
	return folders
}

// extension picks one as often as it occurs in an installed npm package.
func (g *generator) extension() string {
	switch percent := g.IntN(100); {
	case percent < 56:
		return ".js"
	case percent < 62:
		return ".mjs"
	case percent < 80:
		return ".d.ts"
	case percent < 88:
		return ".js.map"
	case percent < 94:
		return ".json"
	default:
		return ".md"
	}
}

// plugin writes a package that keeps six files in ten in bundled dependencies, and has one of those for every 80 files.
func (g *generator) plugin(folder string, files int, bytes float64) {
	g.manifest(folder)
	entry := fmt.Sprintf("import { readFile } from \"node:fs/promises\";\n%sexport default { id: %q, async setup() {} };\n",
		g.content(folder+"/index.js", 1800), folder)
	g.put(folder+"/index.js", []byte(entry), 0o644)
	dependencies := files / 80
	var bundled []string
	for i := range dependencies {
		dependency := fmt.Sprintf("%s/node_modules/%s-%s-%d", folder, g.oneOf(nouns), g.oneOf(verbs), i)
		g.manifest(dependency)
		g.putText(dependency+"/index.js", 900)
		bundled = append(bundled, g.subfolders(dependency+"/lib", 6)...)
	}
	sizes, total := make([]float64, max(0, files-2-2*dependencies)), 0.0
	for i := range sizes {
		sizes[i] = min(g.logNormal(7.6, 1.8), 3e6)
		total += sizes[i]
	}
	scale := max(0, bytes-float64(2000+1100*dependencies)) / total
	own := g.subfolders(folder+"/dist", max(2, len(sizes)/20))
	for i, size := range sizes {
		folders := own
		if dependencies > 0 && g.IntN(10) < 6 {
			folders = bundled
		}
		g.putText(fmt.Sprintf("%s/%s%d%s", g.oneOf(folders), g.identifier(), i, g.extension()), int(size*scale))
	}
}

func (g *generator) servers(count int) object {
	servers := object{}
	for i := range count {
		name, token := fmt.Sprintf("%s-%02d", g.oneOf(nouns), i), fmt.Sprintf("{env:SERVER_%d_TOKEN}", i)
		if i%3 == 2 {
			servers[name] = object{"type": "remote", "url": "https://" + name + ".example.invalid/mcp",
				"headers": object{"Authorization": "Bearer " + token}}
		} else {
			servers[name] = object{"type": "local", "command": []string{"example-server-" + name, "--stdio"},
				"environment": object{"LOG_LEVEL": "info", "API_TOKEN": token}}
		}
	}
	return servers
}

// skill writes a skill and returns its folder. One in three has a reference file and one in four a script.
func (g *generator) skill(number int) string {
	name := fmt.Sprintf("%s-%s-%04d", g.oneOf(verbs), g.oneOf(nouns), number)
	folder := ".opencode/skills/" + name
	body := g.content(name+".md", int(min(g.logNormal(8.2, 0.7), 40_000)))
	g.put(folder+"/SKILL.md", fmt.Appendf(nil, "---\nname: %s\ndescription: %s\n---\n\n%s", name, g.sentence(), body), 0o644)
	if number%3 == 0 {
		g.putText(folder+"/references/guide.md", 2000+g.IntN(8000))
	}
	if number%4 == 0 {
		script := folder + "/scripts/run.js"
		g.put(script, append([]byte("#!/usr/bin/env node\n"), g.content(script, 500+g.IntN(4000))...), 0o755)
	}
	return folder
}

// otherFiles writes packages of 500 small files, about ten to a folder.
func (g *generator) otherFiles(count int) {
	const perPackage = 500
	var folders []string
	for i := range count {
		if i%perPackage == 0 {
			top := fmt.Sprintf("packages/%s-%d", g.oneOf(nouns), i/perPackage)
			folders = g.subfolders(top+"/src", perPackage/4)
			g.manifest(top)
			continue
		}
		g.putText(fmt.Sprintf("%s/%s%d%s", g.oneOf(folders), g.identifier(), i, g.extension()), 300)
	}
}

// blob writes a binary file a block at a time, so that its size costs no memory.
func (g *generator) blob(name string, size int) {
	if g.put(name, nil, 0o644); g.err != nil {
		return
	}
	block := []byte(strings.ReplaceAll(string(g.content(name, 1<<20)), " ", "\x00"))
	for ; size > 0 && g.err == nil; size -= len(block) {
		g.err = appendTo(filepath.Join(g.dir, filepath.FromSlash(name)), block[:min(size, len(block))])
	}
}
