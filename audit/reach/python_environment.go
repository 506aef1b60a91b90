package reach

import "integrity/audit/tree"

// A virtual environment holds an interpreter, its settings and its packages, and no two machines have the same. So it is listed.
const unlockableEnvironment = "the interpreter and the packages of a virtual environment"

// inVirtualEnvironment holds for a program in the bin or Scripts folder of one in the repository.
func (f *follower) inVirtualEnvironment(program tree.Place) bool {
	return f.Top().Contains(program) && f.Is(f.Join(program, "../../pyvenv.cfg"), tree.File)
}

// virtualEnvironment lists the one that a program lies in, and reports whether there is one.
func (f *follower) virtualEnvironment(program tree.Place) bool {
	found := f.inVirtualEnvironment(program) && f.Is(program, tree.File)
	if found {
		f.unknownTool(unlockableEnvironment)
	}
	return found
}

// projectEnvironment takes the .venv that `uv run` and the like would use, and locks the programs that git brings into it.
func (f *follower) projectEnvironment(c invocation) {
	for folder := range f.UpToTop(f.within(c.dir, c.Arguments, "--project")) {
		environment := folder.Child(".venv")
		if !f.Is(environment, tree.Dir) {
			continue
		}
		f.unknownTool(unlockableEnvironment)
		for _, name := range []string{"bin/python", "bin/python3", "Scripts/python.exe", "bin/" + c.target()} {
			switch program := f.Join(environment, name); {
			case !environment.Contains(program) || !f.TrackedLink(program):
			case f.Top().Contains(f.Real(program)):
				f.runs(asProgram, c.dir, program, nil)
			default:
				f.linksOut(program)
			}
		}
	}
}
