package capability

import (
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"integrity/scan/shell"
)

var shellCommands = table{
	{Network, []string{"curl", "wget", "nc", "ncat", "ssh", "scp", "rsync", "socat", "npx", "bunx", "uvx"}},
	{Filesystem, []string{"cat", "cp", "mv", "rm", "mkdir", "touch", "tee", "find", "ls", "chmod", "tar", "ln"}},
	{Environment, []string{"env", "printenv"}},
	{DynamicCode, []string{"eval"}},
}

func (c *collector) shell() {
	const largestScript = 256 << 10
	assigned := map[string]bool{}
	visit := func(node syntax.Node) {
		capability := ""
		switch n := node.(type) {
		case *syntax.Assign:
			if n.Name != nil {
				assigned[n.Name.Value] = true
			}
		case *syntax.CallExpr:
			if len(n.Args) > 0 {
				c.use(Process, int(n.Pos().Offset()))
				capability = shellCommands.find(path.Base(n.Args[0].Lit()))
			}
		case *syntax.Redirect:
			if (n.Op == syntax.RdrOut || n.Op == syntax.AppOut || n.Op == syntax.RdrIn) && n.Word.Lit() != "/dev/null" {
				capability = Filesystem
			}
		case *syntax.ParamExp:
			if n.Param != nil && !assigned[n.Param.Value] && syntax.ValidName(n.Param.Value) &&
				n.Param.Value == strings.ToUpper(n.Param.Value) {
				capability = Environment
			}
		}
		if capability != "" {
			c.use(capability, int(node.Pos().Offset()))
		}
	}
	if len(c.source) > largestScript || shell.Inspect(c.source, visit) != nil {
		c.first = map[string]int{Process: 0, DynamicCode: 0} // what it runs is unknown
	}
}
