package harness

import (
	"net/http"
	"time"

	"github.com/tidwall/gjson"
)

// Ask is a permission dialog that OpenCode showed.
type Ask struct {
	Action    string   // V1's permission, V2's action
	Resources []string // V1's patterns
	Raw       gjson.Result
}

// Session is one conversation.
type Session struct {
	ID string
	// Answer replies to a dialog with "once", "always" or "reject". Unset, it is "once".
	Answer func(Ask) string

	server *Server
}

// Turn is what happened between a prompt or a slash command and the session going idle.
type Turn struct {
	Asks     []Ask
	Requests []string // a prompt's requests to the model; for a command, all that the model got meanwhile
	Results  []string // what the model was told of each call; "" if the turn ended first
	Shown    string   // the text that plugins added for the user meanwhile
	Err      error    // a command's HTTP error
}

// Sent reports whether one of the turn's requests holds the text.
func (t Turn) Sent(text string) bool { return anyHolds(t.Requests, text) }

// Shell is a call of this version's shell tool.
func (v Version) Shell(command string) Call {
	if v == V1 {
		return Call{"bash", Object{"command": command, "description": "test"}}
	}
	return Call{"shell", Object{"command": command}}
}

// WriteFile is a call of this version's write tool.
func (v Version) WriteFile(path, content string) Call {
	if v == V1 {
		return Call{"write", Object{"filePath": path, "content": content}}
	}
	return Call{"write", Object{"path": path, "content": content}}
}

// Skill is a call of this version's skill tool.
func (v Version) Skill(id string) Call {
	if v == V1 {
		return Call{"skill", Object{"name": id}}
	}
	return Call{"skill", Object{"id": id}}
}

// Session starts a conversation. It has a title, so that the model is not asked for one.
func (s *Server) Session() *Session {
	s.box.T.Helper()
	route, body := "/session", Object{"title": "test"}
	if s.Version == V2 {
		route, body["location"] = "/api/session", Object{"directory": s.Dir}
	}
	return &Session{ID: s.API(http.MethodPost, route, body).Get("id").String(), server: s}
}

// Turn sends a prompt, to which the model answers with these calls, one after another.
func (s *Session) Turn(calls ...Call) Turn {
	s.server.box.T.Helper()
	model := s.server.box.Model
	script := model.add(calls)
	var turn Turn
	if s.server.Version == V1 {
		turn = s.post("/message", Object{"parts": []Object{{"type": "text", "text": script.prompt}}})
	} else {
		turn = s.post("/prompt", Object{"text": script.prompt})
	}
	check(s.server.box.T, turn.Err)
	turn.Requests, turn.Results = model.played(script)
	return turn
}

// TimedTurn is how long a Turn takes that opens no dialog, without the harness's own looks at the session.
func (s *Session) TimedTurn(calls ...Call) time.Duration {
	s.server.box.T.Helper()
	prompt, began := s.server.box.Model.Script(calls...), time.Now()
	if s.server.Version == V1 {
		s.server.API(http.MethodPost, s.Route()+"/message", Object{"parts": []Object{{"type": "text", "text": prompt}}})
	} else {
		s.server.API(http.MethodPost, s.Route()+"/prompt", Object{"text": prompt})
		s.server.API(http.MethodPost, "/api/experimental/session/"+s.ID+"/wait", nil)
	}
	return time.Since(began)
}

// Command runs a slash command.
func (s *Session) Command(name, arguments string) Turn {
	s.server.box.T.Helper()
	model := s.server.box.Model
	before := len(model.Requests())
	body := Object{"name": name, "text": arguments}
	if s.server.Version == V1 {
		body = Object{"command": name, "arguments": arguments}
	}
	turn := s.post("/command", body)
	turn.Requests = model.Requests()[before:]
	return turn
}

// Route is the session's path in the HTTP API.
func (s *Session) Route() string {
	if s.server.Version == V1 {
		return "/session/" + s.ID
	}
	return "/api/session/" + s.ID
}

// post sends a request and answers dialogs until the session is idle.
func (s *Session) post(route string, body Object) Turn {
	s.server.box.T.Helper()
	earlier := map[string]bool{}
	for _, note := range s.notes() {
		earlier[note.Get("id").String()] = true
	}
	done := make(chan error, 1)
	go func() {
		_, err := s.server.Try(http.MethodPost, s.Route()+route, body)
		if err == nil && s.server.Version == V2 {
			_, err = s.server.Try(http.MethodPost, "/api/experimental/session/"+s.ID+"/wait", nil)
		}
		done <- err
	}()
	var turn Turn
	for {
		select {
		case turn.Err = <-done:
			for _, note := range s.notes() {
				if !earlier[note.Get("id").String()] {
					turn.Shown += note.Get("shown").String() + "\n"
				}
			}
			return turn
		case <-time.After(100 * time.Millisecond):
			turn.Asks = append(turn.Asks, s.answerOne()...)
		}
	}
}

// Shown is all the text that plugins have added for the user, also between turns.
func (s *Session) Shown() (text string) {
	s.server.box.T.Helper()
	for _, note := range s.notes() {
		text += note.Get("shown").String() + "\n"
	}
	return text
}

// notes lists the {id, shown} of what the user sees and the model does not.
func (s *Session) notes() []gjson.Result {
	s.server.box.T.Helper()
	messages := s.server.Get(s.Route() + "/message")
	if s.server.Version == V1 {
		return messages.Get(`#.parts|@flatten|#(ignored==true)#.{id,"shown":text}`).Array()
	}
	waiting := s.server.Get(s.Route() + "/inbox").Get(`#(payload.description)#.{id,"shown":payload.description}`)
	return append(messages.Get(`#(type=="synthetic")#.{id,"shown":description}`).Array(), waiting.Array()...)
}

// answerOne replies to the oldest open dialog only, since one reply can settle others.
func (s *Session) answerOne() []Ask {
	s.server.box.T.Helper()
	list, action, resources := "/api/permission/request", "action", "resources"
	if s.server.Version == V1 {
		list, action, resources = "/permission", "permission", "patterns"
	}
	open := s.server.Get(list).Get("0")
	if !open.Exists() {
		return nil
	}
	ask := Ask{Action: open.Get(action).String(), Raw: open}
	for _, resource := range open.Get(resources).Array() {
		ask.Resources = append(ask.Resources, resource.String())
	}
	decision := "once"
	if s.Answer != nil {
		decision = s.Answer(ask)
	}
	route, body := "/permission/"+open.Get("id").String()+"/reply", Object{"reply": decision}
	if s.server.Version == V2 {
		route, body = "/api/session/"+open.Get("sessionID").String()+route, Object{"decision": decision}
	}
	if _, err := s.server.Try(http.MethodPost, route, body); err != nil {
		return nil // a plugin answered first
	}
	return []Ask{ask}
}
