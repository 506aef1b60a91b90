package harness

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"syscall"
	"time"

	"github.com/tidwall/gjson"
)

const password = "loopback"

// Server is a running `opencode serve`, seen from one folder.
type Server struct {
	Version Version
	Dir     string

	box     *Sandbox
	url     string
	logFile string
	cmd     *exec.Cmd
	exited  chan struct{}
}

// Serve starts OpenCode for the project. It loads the project on the first request,
// so files may still be written. Its log is printed if the test fails. through is a command that launches it, if any.
func (s *Sandbox) Serve(version Version, through ...string) *Server {
	s.T.Helper()
	log, err := os.CreateTemp(s.Root, "log-")
	check(s.T, err)
	defer func() { _ = log.Close() }()
	words := append(slices.Clip(through), version.Binary(), "serve", "--hostname", "127.0.0.1", "--port", "0", "--print-logs")
	cmd := s.Command(words[0], words[1:]...)
	cmd.Env = append(cmd.Env, "OPENCODE_SERVER_PASSWORD="+password)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.Env["TMPDIR"], log, log
	check(s.T, cmd.Start())
	server := &Server{Version: version, Dir: s.Project, box: s, logFile: log.Name(), cmd: cmd, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // it only ever ends by our signal
		close(server.exited)
	}()
	s.T.Cleanup(func() {
		if text := regexp.MustCompile(`.*level=INFO.*\n`).ReplaceAllString(server.Log(), ""); s.T.Failed() {
			s.T.Logf("end of OpenCode %s's log:\n%s", version, text[max(0, len(text)-1500):])
		}
		server.Kill()
	})
	address := regexp.MustCompile(`listening on (http://127\.0\.0\.1:\d+)`)
	Until(s.T, "OpenCode listens", func() bool {
		if match := address.FindStringSubmatch(server.Log()); match != nil {
			server.url = match[1]
		}
		return server.url != ""
	})
	return server
}

// Open returns the same process seen from another project of the sandbox, which gets its own plugins and servers.
func (s *Server) Open(project *Sandbox) *Server {
	next := *s
	next.box, next.Dir = project, project.Project
	return &next
}

// AttachFlags have V1's `run` use this server.
func (s *Server) AttachFlags() []string { return []string{"--attach", s.url, "--password", password} }

// Log is all that the process has printed.
func (s *Server) Log() string { return s.box.Read(s.logFile) }

// Stop ends OpenCode with SIGTERM and waits for it. V1 can outlive that signal, and is then killed.
func (s *Server) Stop() { s.end(syscall.SIGTERM) }

// Kill ends OpenCode without letting it clean up.
func (s *Server) Kill() { s.end(os.Kill) }

func (s *Server) end(signal os.Signal) {
	_ = s.cmd.Process.Signal(signal) // it may have ended already
	defer time.AfterFunc(10*time.Second, func() { _ = s.cmd.Process.Kill() }).Stop()
	<-s.exited
}

// Try calls the HTTP API with a JSON body, or nil. V2's {data} wrapper is taken off the reply.
func (s *Server) Try(method, route string, body any) (gjson.Result, error) {
	var payload []byte
	if body != nil {
		payload = encode(s.box.T, body)
	}
	request, err := http.NewRequest(method, s.url+route, bytes.NewReader(payload))
	if err != nil {
		return gjson.Result{}, err
	}
	request.SetBasicAuth("opencode", password)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Opencode-Directory", (&url.URL{Path: s.Dir}).EscapedPath())
	response, err := (&http.Client{Timeout: patience}).Do(request)
	if err != nil {
		return gjson.Result{}, err
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusBadRequest {
		err = fmt.Errorf("%s %s: %s: %s", method, route, response.Status, text)
	}
	reply := gjson.ParseBytes(text)
	if data := reply.Get("data"); s.Version == V2 && data.Exists() {
		reply = data
	}
	return reply, err
}

// API is Try that fails the test on an error.
func (s *Server) API(method, route string, body any) gjson.Result {
	s.box.T.Helper()
	reply, err := s.Try(method, route, body)
	check(s.box.T, err)
	return reply
}

// Get is API for a GET.
func (s *Server) Get(route string) gjson.Result {
	s.box.T.Helper()
	return s.API(http.MethodGet, route, nil)
}

// MCP loads the project, waits until no server is pending, and returns each one's status, such as "connected".
func (s *Server) MCP() map[string]string {
	s.box.T.Helper()
	statuses := map[string]string{}
	if s.Version == V1 {
		for name, server := range s.Get("/mcp").Map() {
			statuses[name] = server.Get("status").String()
		}
		return statuses
	}
	s.Get("/api/integration") // the only route that waits for plugins
	Until(s.box.T, "no MCP server is pending", func() bool {
		clear(statuses)
		servers := s.Get("/api/mcp")
		for _, server := range servers.Array() {
			statuses[server.Get("name").String()] = server.Get("status.status").String()
		}
		return !servers.Get(`#(status.status=="pending")`).Exists()
	})
	return statuses
}

// Loaded is what OpenCode says it has loaded, built-ins included, as sorted names.
type Loaded struct {
	MCP                      map[string]string // status by name
	Plugins                  []string          // V1: the specs and file URLs that it tried; V2: the ids of those active
	Skills, Agents, Commands []string
	Tools                    []string // V1 only
}

// Loaded loads the project and lists its assets. Get has the details.
func (s *Server) Loaded() Loaded {
	s.box.T.Helper()
	names := func(route, path string) []string {
		var list []string
		for _, item := range s.Get(route).Get(path).Array() {
			list = append(list, item.Array()[0].String()) // a V1 plugin may be [spec, options]
		}
		slices.Sort(list)
		return list
	}
	if s.Version == V1 {
		return Loaded{MCP: s.MCP(), Plugins: names("/config", "plugin"), Skills: names("/skill", "#.name"),
			Agents: names("/agent", "#.name"), Commands: names("/command", "#.name"), Tools: names("/experimental/tool/ids", "@this")}
	}
	return Loaded{MCP: s.MCP(), Plugins: names("/api/plugin", `#(state.status=="active")#.id`), Skills: names("/api/skill", "#.id"),
		Agents: names("/api/agent", "#.id"), Commands: names("/api/command", "#.name")}
}
