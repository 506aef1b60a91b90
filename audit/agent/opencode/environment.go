package opencode

// InAgentShell reports whether an environment is that of a command which the model runs.
func InAgentShell(env func(string) string) bool { return env("OPENCODE") != "" || env("AGENT") != "" }
