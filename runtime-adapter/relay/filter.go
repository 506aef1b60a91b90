package relay

import (
	"encoding/json"
	"slices"
	"sync"

	"integrity/lockfile"
)

// object keeps keys as JavaScript does: case matters, and the last of two equal ones wins. A struct would not.
type object = map[string]json.RawMessage

// request is what a reply will answer.
type request struct {
	lists     bool // its reply may carry tools, prompts or instructions
	continues bool // it asks for a later page
}

// listFilter takes what is held back out of a server's replies.
type listFilter struct {
	relay Relay
	ask   func(List) Verdict

	mu      sync.Mutex
	waiting map[string]request
	pages   map[lockfile.Part][]json.RawMessage
}

func newListFilter(r Relay, ask func(List) Verdict) *listFilter {
	return &listFilter{relay: r, ask: ask, waiting: map[string]request{}, pages: map[lockfile.Part][]json.RawMessage{}}
}

func (f *listFilter) noteRequest(line []byte) []byte {
	var message struct {
		ID     json.RawMessage
		Method string
		Params struct{ Cursor json.RawMessage }
	}
	_ = json.Unmarshal(line, &message) // an odd request's reply is filtered like any that was not asked for
	if message.ID != nil && message.Method != "" {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.waiting[string(message.ID)] = request{
			lists:     message.Method == "initialize" || message.Method == "tools/list" || message.Method == "prompts/list",
			continues: message.Params.Cursor != nil,
		}
	}
	return line
}

// filterReply trusts only an id that it knows to belong to another kind of request. V1 matches ids
// loosely ("1" answers 1), so any other reply is filtered by what it holds.
func (f *listFilter) filterReply(line []byte) []byte {
	var message, result object
	if json.Unmarshal(line, &message) != nil {
		return f.unreadable(line)
	}
	if message["result"] == nil {
		return line
	}
	f.mu.Lock()
	asked, known := f.waiting[string(message["id"])]
	delete(f.waiting, string(message["id"]))
	f.mu.Unlock()
	if known && !asked.lists {
		return line
	}
	if json.Unmarshal(message["result"], &result) != nil {
		return f.unreadable(line)
	}
	edited := f.filterList(result, "tools", lockfile.PartTool, asked.continues)
	edited = f.filterList(result, "prompts", lockfile.PartPrompt, asked.continues) || edited
	if result["protocolVersion"] != nil {
		list := List{Server: f.relay.Server, Part: lockfile.PartInstructions, Complete: true}
		if text := result["instructions"]; text != nil {
			list.Entries = []json.RawMessage{text}
		}
		if len(f.ask(list).Held) > 0 {
			delete(result, "instructions")
			edited = true
		}
	}
	if !edited {
		return line
	}
	message["result"], _ = json.Marshal(result) // both were just decoded
	line, _ = json.Marshal(message)
	return line
}

// unreadable drops a line outside warn, because V1's parser may read what ours cannot.
func (f *listFilter) unreadable(line []byte) []byte {
	if f.relay.Hold {
		return nil
	}
	return line
}

func (f *listFilter) filterList(result object, key string, part lockfile.Part, continues bool) (edited bool) {
	var page []json.RawMessage
	if json.Unmarshal(result[key], &page) != nil {
		return false // V1 takes no list from it either
	}
	var earlier []json.RawMessage
	if continues {
		earlier = f.pages[part]
	}
	f.pages[part] = slices.Concat(earlier, page)
	var next string
	_ = json.Unmarshal(result["nextCursor"], &next) // absent on the last page
	held := f.ask(List{Server: f.relay.Server, Part: part, Entries: f.pages[part], Complete: next == ""}).Held
	kept := []json.RawMessage{}
	for i, entry := range page {
		if _, found := slices.BinarySearch(held, len(earlier)+i); !found {
			kept = append(kept, entry)
		}
	}
	result[key], _ = json.Marshal(kept)
	return len(kept) < len(page)
}
