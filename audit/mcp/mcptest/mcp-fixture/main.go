// Command mcp-fixture serves a script of package mcptest over stdio, for tests that need a program.
package main

import "integrity/audit/mcp/mcptest"

func main() { mcptest.Main() }
