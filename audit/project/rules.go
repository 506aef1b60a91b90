package project

import (
	"integrity/audit/settings"
	"integrity/scan/secret"
)

// masked is a layer as a lock holds it and a report shows it: with no secret in the gate's rules.
func masked(layer settings.Layer) settings.Layer {
	mask := func(rule string) []string { return []string{secret.MaskPattern(rule)} }
	layer.Allow, layer.Deny = mapRules(layer.Allow, mask), mapRules(layer.Deny, mask)
	return layer
}

// inEffect is the locked settings with the secrets of their rules taken from today's files, so that rotating one is not drift.
// If a rule is no longer there, its secret is not known: it then allows nothing, or denies whatever the secret was.
func (l *Layers) inEffect() settings.Layer {
	restore := func(locked, written []string, unknown func(string) string) []string {
		today := map[string][]string{}
		for _, rule := range written {
			shown := secret.MaskPattern(rule)
			today[shown] = append(today[shown], rule)
		}
		return mapRules(locked, func(rule string) []string {
			if rules, seen := today[rule]; seen {
				today[rule] = nil
				return rules
			}
			return []string{unknown(rule)}
		})
	}
	layer := masked(l.Locked) // without a lock, it is what is written
	layer.Allow = restore(layer.Allow, l.written.Allow, func(rule string) string { return rule })
	layer.Deny = restore(layer.Deny, l.written.Deny, secret.Widen)
	return layer
}

// mapRules keeps a list that was not given apart from an empty one.
func mapRules(rules []string, each func(string) []string) []string {
	mapped := rules[:0:0]
	for _, rule := range rules {
		mapped = append(mapped, each(rule)...)
	}
	return mapped
}
