package secret

// List returns the secrets in value, so that a caller can find them again in
// other text. Placeholders such as "password" are left out. The name is as for [Strip].
func List(name, value string) (secrets []string) {
	for _, s := range find(name, value) {
		if v := value[s.start:s.end]; !placeholder(v) {
			secrets = append(secrets, v)
		}
	}
	return secrets
}

// ListArgs is [List] for a command line.
func ListArgs(args []string) (secrets []string) {
	for i, arg := range args {
		name, start := nameOfArgument(args, i)
		secrets = append(secrets, List(name, arg[start:])...)
	}
	return secrets
}
