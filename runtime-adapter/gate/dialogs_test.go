package gate

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"integrity/audit/settings/rule"
	_ "integrity/e2e/seeded"
)

func TestDialogRulesAskAndNeverLoosen(t *testing.T) {
	g := newGate(t, Options{Allowlist: true})
	keys := []string{"*", "edit", "web*", "bash", "read", "db_*", "db_drop", "*_drop", "task"}
	values := []string{`"allow"`, `"ask"`, `"deny"`, `{"*":"deny","a*":"allow"}`, `{"ab":"deny"}`}
	object := rapid.Custom(func(t *rapid.T) gjson.Result {
		var members []string
		for _, key := range rapid.SliceOfNDistinct(rapid.SampledFrom(keys), 0, 4, rapid.ID).Draw(t, "keys") {
			members = append(members, fmt.Sprintf("%q:%s", key, rapid.SampledFrom(values).Draw(t, "value")))
		}
		return gjson.Parse("{" + strings.Join(members, ",") + "}")
	})
	evaluate := func(rules []V1Rule, permission, pattern string) string {
		for _, r := range slices.Backward(rules) {
			if rule.Match(r.Permission, permission) && rule.Match(r.Pattern, pattern) {
				return r.Action
			}
		}
		return "allow"
	}
	rapid.Check(t, func(r *rapid.T) {
		permissions := []gjson.Result{object.Draw(r, "top"), object.Draw(r, "agent")}
		before := flatten(permissions)
		after := slices.Concat(before, g.DialogRules(t.Context(), "build", []string{"db"}, permissions...))
		for _, call := range []string{
			"edit:ab", "edit:ac", "edit:x", "webfetch:x", "task:ab", "db_drop:*", "db_list:*", "bash:ab", "bash:x", "read:ab",
		} {
			permission, pattern, _ := strings.Cut(call, ":")
			was, is := evaluate(before, permission, pattern), evaluate(after, permission, pattern)
			want := was
			if was == "allow" && permission != "bash" && permission != "read" {
				want = "ask"
			}
			if is != want {
				r.Fatalf("%s was %s and is %s, with %v and %v", call, was, is, permissions[0], permissions[1])
			}
		}
	})
}
