// Command integrity locks what the OpenCode coding agent loads, and says what has changed since.
package main

import "os"

func main() { os.Exit(run(os.Args, os.Stdin, os.Stdout, os.Stderr)) }
