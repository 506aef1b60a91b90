package scan

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/tidwall/gjson"
)

// scanTool scans one description, listed beside the other names.
func scanTool(name, text string, others ...string) (found []Hit) {
	descriptor, _ := json.Marshal(map[string]string{"name": name, "description": text})
	tools := []gjson.Result{gjson.ParseBytes(descriptor)}
	for _, other := range others {
		tools = append(tools, gjson.Parse(`{"name":"`+other+`"}`))
	}
	for _, hit := range Tools(tools) {
		found = append(found, hit.Hit)
	}
	return found
}

func (e Example) scan() []Hit {
	if e.In == InTool {
		return scanTool("sample", e.Text, "send_email", "read_file", "search")
	}
	return NewFile(e.In, []byte(e.Text)).Scan()
}

func hasRule(hits []Hit, rule string) bool {
	return slices.ContainsFunc(hits, func(h Hit) bool { return h.Rule == rule })
}

// hasFullHit reports whether a rule was raised, and not demoted.
func hasFullHit(hits []Hit, rule Rule) bool {
	return slices.ContainsFunc(hits, func(h Hit) bool { return h.Rule == rule.ID && h.Severity == rule.Severity })
}

func TestExamples(t *testing.T) {
	for _, rule := range Rules() {
		for _, example := range rule.Flags {
			if got := example.scan(); !example.InProject() && !hasFullHit(got, rule) {
				t.Errorf("%s misses %q: %v", rule.ID, example.Text, got)
			}
		}
		for _, example := range rule.Passes {
			if hasRule(example.scan(), rule.ID) {
				t.Errorf("%s flags %q", rule.ID, example.Text)
			}
		}
	}
}

func TestSignaturesCompile(t *testing.T) {
	for word, signatures := range commandsByWord().byWord {
		for _, sig := range signatures {
			if sig.matches().MatchString(word) || sig.except != "" && sig.spares().MatchString("") {
				t.Errorf("a signature of %s is decided by its keyword alone", sig.rule)
			}
		}
	}
}
