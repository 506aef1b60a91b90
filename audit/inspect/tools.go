package inspect

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"integrity/audit/agent/opencode"
	"integrity/audit/jsonc"
	"integrity/audit/mcp"
	"integrity/audit/snapshot"
	"integrity/audit/tree"
	"integrity/hash"
	"integrity/lockfile"
	"integrity/scan"
)

// captured scans what a server listed. Its findings stand at the server's declaration.
func (in *inspection) captured() {
	path, line := in.a.Where()
	add := func(kind lockfile.Kind, id, field string, hit scan.Hit) {
		f := newFinding(lockfile.Key{Kind: kind, ID: id}, path, hit)
		f.Line, f.Column = line, 0
		f.Message += " (" + field + ")"
		if kind == lockfile.MCP { // one tool may say it twice, but each prompt speaks for itself
			id += field
		}
		f.Fingerprint = hash.Bytes([]byte(id + "\x00" + hit.Fingerprint)).Short()
		in.Findings = append(in.Findings, f)
	}
	var tools []gjson.Result
	for _, tool := range in.a.Captured.List(lockfile.PartTool) {
		tools = append(tools, readable(tool))
		if name := mcp.ToolID(in.a.ID, tool.Name); opencode.IsBuiltInTool(name) || len(in.toolOwners()[name]) > 1 {
			add(lockfile.MCPTool, in.a.ID+":"+tool.Name, "name", scan.NewHit(scan.ToolCollision, name))
		}
	}
	for _, hit := range scan.Tools(tools) {
		add(lockfile.MCPTool, in.a.ID+":"+hit.Tool, hit.Field, hit.Hit)
	}
	for _, prompt := range in.a.Captured.List(lockfile.PartPrompt) {
		for _, hit := range scan.Prompt(readable(prompt)) {
			add(lockfile.MCP, in.a.ID, fmt.Sprintf("prompt %s, %s", hit.Tool, hit.Field), hit.Hit)
		}
	}
	for _, instructions := range in.a.Captured.List(lockfile.PartInstructions) {
		for _, hit := range scan.Prose(instructions.Description) {
			add(lockfile.MCP, in.a.ID, "server instructions", hit)
		}
	}
}

// readable is a descriptor as JSON, with only what the server wrote.
func readable(d lockfile.Descriptor) gjson.Result {
	text, _ := json.Marshal(map[string]any{ // the raw members were parsed before they were stored
		"name": d.Name, "description": d.Description, "inputSchema": d.InputSchema, "outputSchema": d.OutputSchema, "extra": d.Extra,
	})
	return gjson.ParseBytes(text)
}

// toolOwners maps each name that OpenCode gives a tool to the tools that get it.
func toolOwners(assets snapshot.Assets) func() map[string]map[string]bool {
	return sync.OnceValue(func() map[string]map[string]bool {
		owners := map[string]map[string]bool{}
		own := func(name, owner string) {
			if owners[name] == nil {
				owners[name] = map[string]bool{}
			}
			owners[name][owner] = true
		}
		for _, a := range assets {
			if a.Kind == lockfile.Tool {
				own(a.ID, a.String())
			}
			for _, tool := range a.Captured.List(lockfile.PartTool) {
				own(mcp.ToolID(a.ID, tool.Name), a.String()+"\x00"+tool.Name)
			}
		}
		return owners
	})
}

// ToolList scans the saved tools/list reply of a server, and counts its tools.
func ToolList(t *tree.Tree, server string, file tree.Place) (Findings, int, error) {
	data, whole := t.Read(file, scan.MaxSize)
	if !whole {
		return nil, 0, fmt.Errorf("it is larger than the limit of %d MiB for one server's tools", scan.MaxSize>>20)
	}
	text := scan.Text(data)
	tools, err := scan.ToolList(jsonc.Standardize(text))
	if err != nil {
		return nil, 0, err
	}
	hits, seen := scan.Tools(tools), map[string]bool{}
	for _, tool := range tools {
		name := scan.ToolName(tool)
		if seen[name] {
			hits = append(hits, scan.ToolHit{Hit: scan.NewHit(scan.ToolCollision, name), Tool: name, Field: "name", Offset: tool.Index})
		}
		seen[name] = true
	}
	slices.SortStableFunc(hits, func(a, b scan.ToolHit) int { return a.Offset - b.Offset })
	var findings Findings
	cursor := scan.NewCursor(text)
	for _, hit := range hits {
		f := newFinding(lockfile.Key{Kind: lockfile.MCPTool, ID: server + ":" + hit.Tool}, file.Name, hit.Hit)
		f.Message += " (" + hit.Field + ")"
		f.Line, f.Column = cursor.Advance(hit.Offset)
		findings = append(findings, f)
	}
	return findings, len(tools), nil
}
