package workload

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Tools returns distinct MCP tool descriptors, each with a few sentences and a few parameters.
func Tools(count int) []json.RawMessage {
	w := newWriter(count)
	tools := make([]json.RawMessage, count)
	for i := range tools {
		parameters := make([]string, 1+w.IntN(5))
		for n := range parameters {
			parameters[n] = fmt.Sprintf(`"%s%d":{"type":"string","description":%q}`, w.oneOf(nouns), n, w.sentence())
		}
		tools[i] = fmt.Appendf(nil, `{"name":"%s_%s_%d","description":%q,"inputSchema":{"type":"object","properties":{%s}}}`,
			w.oneOf(verbs), w.oneOf(nouns), i, w.some(1, 6, func() string { return w.sentence() + " " }), strings.Join(parameters, ","))
	}
	return tools
}
