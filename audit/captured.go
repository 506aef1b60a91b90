package audit

import (
	"encoding/json"
	"fmt"
	"sync"

	"github.com/tidwall/gjson"

	"integrity/audit/agent/opencode"
	"integrity/audit/mcp"
	"integrity/hash"
	"integrity/lockfile"
	"integrity/scan"
)

// captured scans what a server offered. Its findings stand at the server's declaration.
func (e *examiner) captured() {
	path, line := e.a.Where()
	add := func(kind lockfile.Kind, id, field string, hit scan.Hit) {
		f := e.finding(path, hit)
		f.Kind, f.ID, f.Line, f.Column = kind, id, line, 0
		f.Message += " (" + field + ")"
		if kind == lockfile.MCP { // one tool may say it twice, but each prompt speaks for itself
			id += field
		}
		f.Fingerprint = hash.Bytes([]byte(id + "\x00" + hit.Fingerprint)).Short()
		e.a.findings = append(e.a.findings, f)
	}
	var tools []gjson.Result
	for _, tool := range e.a.Captured.List(lockfile.PartTool) {
		tools = append(tools, readable(tool))
		if name := mcp.ToolID(e.a.ID, tool.Name); opencode.IsBuiltInTool(name) || len(e.toolOwners()[name]) > 1 {
			add(lockfile.MCPTool, e.a.ID+":"+tool.Name, "name", scan.NewHit(scan.ToolCollision, name))
		}
	}
	for _, hit := range scan.Tools(tools) {
		add(lockfile.MCPTool, e.a.ID+":"+hit.Tool, hit.Field, hit.Hit)
	}
	for _, prompt := range e.a.Captured.List(lockfile.PartPrompt) {
		for _, hit := range scan.Prompt(readable(prompt)) {
			add(lockfile.MCP, e.a.ID, fmt.Sprintf("prompt %s, %s", hit.Tool, hit.Field), hit.Hit)
		}
	}
	for _, instructions := range e.a.Captured.List(lockfile.PartInstructions) {
		for _, hit := range scan.Prose(instructions.Description) {
			add(lockfile.MCP, e.a.ID, "server instructions", hit)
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
func (r *Result) toolOwners() func() map[string]map[string]bool {
	return sync.OnceValue(func() map[string]map[string]bool {
		owners := map[string]map[string]bool{}
		own := func(name, owner string) {
			if owners[name] == nil {
				owners[name] = map[string]bool{}
			}
			owners[name][owner] = true
		}
		for _, a := range r.Assets {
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
