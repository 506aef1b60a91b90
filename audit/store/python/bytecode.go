package python

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"integrity/audit/program"
)

// hookModule is the name under which each environment holds bytecodeHook, and imports it at each start.
const hookModule = "_integrity"

//go:embed bytecode.py
var bytecodeHook []byte

// bytecodeEnv has Python read the environment's own bytecode, and write none.
func bytecodeEnv() []string {
	return []string{"PYTHONDONTWRITEBYTECODE=1", program.BytecodeVariable + "="}
}

// compileBytecode puts the .pyc files among those that the store verifies. In a cache beside it they would run unverified,
// and without them each start would compile every module again.
func (e environment) compileBytecode(ctx context.Context, env []string) error {
	hook := filepath.Join(e.sitePackages(), hookModule)
	err := errors.Join(os.WriteFile(hook+".py", bytecodeHook, 0o666), os.WriteFile(hook+".pth", []byte("import "+hookModule+"\n"), 0o666))
	if err != nil {
		return err
	}
	// -I and -S keep the environment's own modules and .pth files from running. A file that does not compile is its package's affair.
	const script = "import compileall, py_compile, sys\n" +
		"compileall.compile_dir(sys.argv[1], quiet=2, force=True, invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)"
	cmd := exec.CommandContext(ctx, e.program("python"), "-I", "-S", "-c", script, e.sitePackages())
	cmd.Env = env
	if err := cmd.Run(); err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("the machine's Python cannot compile the packages (%w); see whether it works", err))
	}
	return nil
}
