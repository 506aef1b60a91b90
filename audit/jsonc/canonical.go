package jsonc

import (
	"encoding/json"
	"strconv"

	"integrity/hash"
)

// Plain converts a value for encoding/json. A bare reference, and a number too large
// for a double, become one-member objects, since JSON has no other way to write them.
func (v *Value) Plain() any {
	if v == nil {
		return nil
	}
	switch v.Kind {
	case Bool:
		return v.Text == "true"
	case Number:
		if number, err := strconv.ParseFloat(v.Text, 64); err == nil {
			return number
		}
		return map[string]any{"$bare": v.Text}
	case Bare:
		return map[string]any{"$bare": v.Text}
	case String:
		return v.Text
	case Array:
		items := make([]any, len(v.Items))
		for i, item := range v.Items {
			items[i] = item.Plain()
		}
		return items
	case Object:
		members := make(map[string]any, len(v.Members))
		for _, member := range v.Members {
			members[member.Key] = member.Value.Plain()
		}
		return members
	default:
		return nil
	}
}

// Digest is the digest of the RFC 8785 form of what Plain returns, or of anything built from such parts.
func Digest(plain any) hash.Digest {
	// Neither call can fail: the keys are distinct, the strings valid and the numbers finite.
	raw, _ := json.Marshal(plain)
	digest, err := hash.JSON(raw)
	if err != nil {
		return hash.Bytes(raw)
	}
	return digest
}
