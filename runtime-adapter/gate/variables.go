package gate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"integrity/audit/settings"
	"integrity/audit/settings/rule"
)

// variables are the guard's settings from the environment.
type variables struct {
	bypass, failOpen, debug, strictMissing bool
	binary                                 string
	timeout                                time.Duration
	tools                                  []string
	review                                 reviewSettings
}

// variableReader reads DCG_PLUGIN_ variables and gathers what is wrong with them.
type variableReader struct {
	getenv func(string) string
	errs   []error
}

func readVariables(getenv func(string) string) (variables, error) {
	r := variableReader{getenv: getenv}
	failMode := strings.ToLower(r.text("FAIL_MODE", "closed"))
	r.expect(slices.Contains([]string{"open", "closed"}, failMode), "FAIL_MODE", "open or closed")
	bypass, _ := settings.ParseSwitch(getenv("DCG_BYPASS")) // dcg's own variable, in which any other value is off
	v := variables{
		bypass:        bypass,
		failOpen:      failMode == "open",
		debug:         r.flag("DEBUG"),
		strictMissing: r.flag("STRICT_MISSING"),
		binary:        r.text("BINARY", "dcg"),
		timeout:       time.Duration(r.number("TIMEOUT_MS", 5000, 1)) * time.Millisecond,
		review: reviewSettings{
			enabled:  r.flag("REVIEW_ENABLED"),
			agent:    r.text("REVIEW_AGENT", "general"),
			timeout:  time.Duration(r.number("REVIEW_TIMEOUT_MS", 60000, 1)) * time.Millisecond,
			messages: r.number("REVIEW_CONTEXT_MESSAGES", 20, 0),
			maxChars: r.number("REVIEW_CONTEXT_MAX_CHARS", 4000, 0),
		},
	}
	for tool := range strings.SplitSeq(r.text("TOOLS", "bash"), ",") {
		if tool = strings.TrimSpace(tool); tool != "" {
			if lower := strings.ToLower(tool); rule.Scope(lower) == rule.Shell {
				tool = rule.Shell
			}
			v.tools = append(v.tools, rule.Scope(tool))
		}
	}
	r.expect(len(v.tools) > 0, "TOOLS", "a list of tools, such as bash")
	if model := r.text("REVIEW_MODEL", ""); model != "" {
		v.review.provider, v.review.model, _ = strings.Cut(model, ":")
		r.expect(v.review.provider != "" && v.review.model != "", "REVIEW_MODEL", "provider:model")
	}
	return v, errors.Join(r.errs...)
}

func (r *variableReader) text(name, fallback string) string {
	return cmp.Or(strings.TrimSpace(r.getenv("DCG_PLUGIN_"+name)), fallback)
}

func (r *variableReader) flag(name string) bool {
	on, ok := settings.ParseSwitch(r.text(name, "false"))
	r.expect(ok, name, "true or false")
	return on
}

func (r *variableReader) number(name string, fallback int, least int64) int {
	n, err := strconv.ParseInt(r.text(name, strconv.Itoa(fallback)), 10, 32)
	r.expect(err == nil && n >= least, name, fmt.Sprintf("a whole number from %d up", least))
	return int(n)
}

func (r *variableReader) expect(ok bool, name, want string) {
	if !ok {
		r.errs = append(r.errs, fmt.Errorf("DCG_PLUGIN_%s has a value that is not understood; set it to %s", name, want))
	}
}
