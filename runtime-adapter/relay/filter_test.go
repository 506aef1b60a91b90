package relay

import (
	"encoding/json"
	"strings"
	"testing"

	"integrity/lockfile"
)

// driftFilter holds back each entry that has the word DRIFT, and keeps the last question about tools.
func driftFilter(enforce bool, tools *List) *listFilter {
	ask := func(list List) (r Verdict) {
		if list.Part == lockfile.PartTool {
			*tools = list
		}
		for i, entry := range list.Entries {
			if strings.Contains(string(entry), "DRIFT") {
				r.Held = append(r.Held, i)
			}
		}
		return r
	}
	return newListFilter(Relay{Hold: enforce}, ask)
}

func TestRelayFiltersReplies(t *testing.T) {
	const list, call = `{"id":1,"method":"tools/list"}`, `{"id":1,"method":"tools/call"}`
	const prompts, initialize = `{"id":1,"method":"prompts/list"}`, `{"id":1,"method":"initialize"}`
	const clean, result = `{ "result": {"tools": ["a"]}, "id": 1 }`, `{"id":1,"result":{"tools":["DRIFT"]}}`
	for name, c := range map[string]struct{ request, reply, want string }{
		"a clean list keeps its bytes": {list, clean, clean},
		"a tool":                       {list, `{"id":1,"result":{"tools":["a","DRIFT","b"]}}`, `{"id":1,"result":{"tools":["a","b"]}}`},
		"a prompt":                     {prompts, `{"id":1,"result":{"prompts":["DRIFT"]}}`, `{"id":1,"result":{"prompts":[]}}`},
		"instructions": {
			initialize, `{"result":{"instructions":"DRIFT","protocolVersion":1}}`, `{"result":{"protocolVersion":1}}`,
		},
		"a call's result is no list": {call, result, result},
		"an id as a string":          {list, `{"id":"1","result":{"tools":["DRIFT"]}}`, `{"id":"1","result":{"tools":[]}}`},
		"the last of two keys":       {list, `{"id":1,"result":{"tools":[],"tools":["DRIFT"]}}`, `{"id":1,"result":{"tools":[]}}`},
		"not JSON":                   {list, `DRIFT`, ``},
	} {
		f := driftFilter(true, &List{})
		f.noteRequest([]byte(c.request))
		if got := string(f.filterReply([]byte(c.reply))); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
	if got := string(driftFilter(false, &List{}).filterReply([]byte("starting"))); got != "starting" {
		t.Errorf("warn made %q of a line that is not JSON", got)
	}
}

func TestRelayJoinsPages(t *testing.T) {
	var list List
	f := driftFilter(true, &list)
	for _, c := range []struct {
		params, result, want string
		entries              int
		complete             bool
	}{
		{`{}`, `{"nextCursor":"n","tools":["DRIFT","a"]}`, `{"nextCursor":"n","tools":["a"]}`, 2, false},
		{`{"cursor":"n"}`, `{"tools":["b","DRIFT"]}`, `{"tools":["b"]}`, 4, true},
		{`{}`, `{"tools":["c"]}`, `{"tools":["c"]}`, 1, true},
	} {
		f.noteRequest([]byte(`{"id":1,"method":"tools/list","params":` + c.params + `}`))
		got := string(f.filterReply([]byte(`{"id":1,"result":` + c.result + `}`)))
		if got != `{"id":1,"result":`+c.want+`}` || len(list.Entries) != c.entries || list.Complete != c.complete {
			t.Errorf("%s: got %s, after a question with %d entries, complete %v", c.result, got, len(list.Entries), list.Complete)
		}
	}
}

func FuzzRelayPassesNoHeldTool(f *testing.F) {
	f.Add(`{"id":1,"result":{"tools":[{"name":"a"},{"name":"DRIFT"}]}}`)
	f.Add(`{"id":1.0,"result":{"Tools":[],"tools":["DRIFT"]},"Result":{}}`)
	f.Add(`{"result":null}`)
	f.Fuzz(func(t *testing.T, line string) {
		passed := driftFilter(true, &List{}).filterReply([]byte(line))
		var message, result object
		var tools []json.RawMessage
		if passed != nil && json.Unmarshal(passed, &message) != nil {
			t.Fatalf("passed a line that it cannot read: %s", passed)
		}
		_ = json.Unmarshal(message["result"], &result)
		if json.Unmarshal(result["tools"], &tools) == nil && strings.Contains(string(result["tools"]), "DRIFT") {
			t.Fatalf("passed %s", passed)
		}
	})
}
