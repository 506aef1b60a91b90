package main

func init() {
	// A launch may cost one check, and the start of the command.
	add(comparison{
		Name:      "exec/small",
		Subject:   command(small, "integrity", "exec", "--trust-lock", "--", "true"),
		Yardstick: check(small),
		Goal:      goal{Ratio: 1.5},
	})
}
