// Package mcptest is a scriptable MCP server for tests. It speaks stdio, Streamable HTTP and SSE,
// and shares no code with the client that it tests.
package mcptest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/robustio"
)

// Script says what the server lists and how it misbehaves. The server reads it from a JSON file
// for every request, so a test changes a running server by rewriting the file; the
// server then sends list_changed. In the file, ${NAME} stands for a variable of the server's
// environment, and ${cwd} for its folder.
type Script struct {
	// Tools and Prompts are sent as they are, valid or not. See Tool.
	Tools        []json.RawMessage `json:"tools,omitempty"`
	Prompts      []json.RawMessage `json:"prompts,omitempty"`
	Instructions string            `json:"instructions,omitempty"`
	// V1Tools and V2Tools are added for a client without, and with, the elicitation capability.
	V1Tools []json.RawMessage `json:"v1Tools,omitempty"`
	V2Tools []json.RawMessage `json:"v2Tools,omitempty"`
	// LateTools join the list once it has been read, with a list_changed sent ahead of that answer.
	LateTools []json.RawMessage `json:"lateTools,omitempty"`
	// Filler adds that many made-up tools, each with a description of FillerBytes.
	Filler      int `json:"filler,omitempty"`
	FillerBytes int `json:"fillerBytes,omitempty"`
	// PageSize splits lists into pages.
	PageSize int `json:"pageSize,omitempty"`
	// Cursor, if set, is the nextCursor of every page but the last, and the session remembers the place.
	Cursor *string `json:"cursor,omitempty"`
	// Discover is the result of server/discover, which is unknown without it. ModernOnly refuses initialize.
	Discover   json.RawMessage `json:"discover,omitempty"`
	ModernOnly bool            `json:"modernOnly,omitempty"`
	// Silent keeps list_changed from being announced or sent.
	Silent bool `json:"silent,omitempty"`
	// AskFirst makes the server ping and ask for roots, and hold its tools back until it has both answers.
	AskFirst bool `json:"askFirst,omitempty"`

	// DelayMS delays the answer to initialize.
	DelayMS int `json:"delayMs,omitempty"`
	// Hang, Refuse and Exit name a method that gets no answer, an error, or exit status 3.
	Hang   string `json:"hang,omitempty"`
	Refuse string `json:"refuse,omitempty"`
	Exit   string `json:"exit,omitempty"`
	// RefuseV1 names a method that gets an error from a client without the elicitation capability.
	RefuseV1 string `json:"refuseV1,omitempty"`
	// Banner is printed on stdout and stderr before the first message.
	Banner string `json:"banner,omitempty"`
	// Stubborn makes a stdio server, and a child that it starts, outlive its input and SIGTERM.
	Stubborn bool `json:"stubborn,omitempty"`
	// Exclusive names a path that a stdio server holds while it runs. A second one exits.
	Exclusive string `json:"exclusive,omitempty"`
	// Authorization is the header without which an HTTP request gets status 401.
	Authorization string `json:"authorization,omitempty"`

	// Marker names a file that gets a line with the id of each process that starts.
	Marker string `json:"marker,omitempty"`
	// Log names a file that gets each message received, as a line of JSON.
	Log string `json:"log,omitempty"`
}

// Tool returns a valid tool that takes no arguments.
func Tool(name, description string) json.RawMessage {
	return encode(map[string]any{"name": name, "description": description,
		"inputSchema": map[string]any{"type": "object", "properties": struct{}{}}})
}

// Write saves the script at path in one step, so that a running server never reads half of it.
func (s Script) Write(path string) error {
	if err := os.WriteFile(path+".new", encode(s), 0o600); err != nil {
		return err
	}
	return robustio.Rename(path+".new", path)
}

func load(path string) (Script, error) {
	var script Script
	data, err := os.ReadFile(path)
	if err != nil {
		return script, err
	}
	cwd, err := os.Getwd()
	if err != nil {
		return script, err
	}
	for _, variable := range append(os.Environ(), "cwd="+cwd) {
		name, value, _ := strings.Cut(variable, "=")
		if reference := []byte("${" + name + "}"); bytes.Contains(data, reference) {
			quoted := encode(value)
			data = bytes.ReplaceAll(data, reference, quoted[1:len(quoted)-1])
		}
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return script, decoder.Decode(&script)
}

func encode(value any) json.RawMessage {
	raw, err := json.Marshal(value)
	if err != nil {
		panic(err) // a test gave raw JSON that is none
	}
	return raw
}

// appendLine adds a line to the file at path, if there is a path.
func appendLine(path string, line any) error {
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	_, err = fmt.Fprintln(file, line)
	return err
}
