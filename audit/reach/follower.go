package reach

import (
	"slices"

	"integrity/audit/asset"
	"integrity/audit/reach/imports"
	"integrity/audit/tree"
	"integrity/scan/shell"
)

// The bounds on following one item. Past either, the rest is listed as not followed.
const (
	// mostWork is in bytes of text handled. A command counts as commandCost.
	mostWork, commandCost = 32 << 20, 512
	// deepest is how many scripts, wrappers and runners may stand inside each other.
	deepest = 48
)

// follower works out which files of the project an item runs. Data files and folders among the arguments are not wanted.
type follower struct {
	*tree.Tree
	resolver *imports.Resolver
	item     *asset.Item
	found    Reach
	declared asset.Command
	at       location
	// endTurn is set once a large script was read. What is parsed of it is kept to the end.
	endTurn func()
	// inOwnFolder is set while the command is followed from the folder of its config, and not from another in which the agent may be open.
	inOwnFolder bool
	// withPackages and ownOnly follow the imports of JavaScript, without and with location.ownOnly.
	withPackages, ownOnly *imports.Walk
	// javaScriptFolders are the working folders in which JavaScript was started.
	javaScriptFolders []tree.Place
	// visited holds what is already done. outlined has, for each shell script, the variables that it read each time.
	visited  map[any]bool
	outlined map[string][]map[string][]string
	// pythonRoots has the editableRoots of each folder.
	pythonRoots map[string][]tree.Place
	// work is what was spent, and spentAt where it passed the bound.
	work    int
	spentAt location
}

// location is where the command that is being followed is written, and what it inherits from those around it.
type location struct {
	file  tree.Place
	line  int
	depth int
	// inScript is set in any shell text. inFile is set in a script file, and in all that it runs.
	inScript, inFile bool
	// ownOnly leaves the tools of the project's dependencies, and of the machine, to their own locks.
	ownOnly bool
	// lost says that the working folder may also be one that is computed.
	lost bool
	// variables is the environment, and assignments start with the names that wrappers and scripts have set in it.
	variables   shell.Variables
	assignments []string
	// input is the text on standard input, which may be shell.Unknown, and inputFile the file.
	input, inputFile string
	// packageDir, if set, has its node_modules/.bin and those above it on PATH.
	packageDir tree.Place
}

// first reports whether a key is new.
func (f *follower) first(key any) bool {
	seen := f.visited[key]
	f.visited[key] = true
	return !seen
}

// keep returns a function that puts the location back.
func (f *follower) keep() func() {
	outer := f.at
	return func() { f.at = outer }
}

// descend goes one level deeper, until the location is put back. It reports whether following may go on.
func (f *follower) descend() bool {
	if f.at.depth++; f.at.depth > deepest {
		f.cannotFollow("a command that nests too deep to follow")
		return false
	}
	return f.spend(commandCost) && f.Err() == nil
}

func (f *follower) spend(work int) bool {
	before := f.work
	if f.work += work; f.work > mostWork && before <= mostWork {
		f.spentAt = f.at
	}
	return f.work <= mostWork
}

// unknown is cannotFollow for what may be so only in one of the folders in which the agent is opened.
func (f *follower) unknown(what string) {
	if f.inOwnFolder {
		f.cannotFollow(what)
	}
}

// unknownTool is unknown for what a tool of the dependencies, or of the machine, goes on to do.
func (f *follower) unknownTool(what string) {
	if !f.at.ownOnly {
		f.unknown(what)
	}
}

func (f *follower) cannotFollow(what string) { f.cannotFollowAt(what, f.at.file, f.at.line) }

func (f *follower) cannotFollowAt(what string, file tree.Place, line int) {
	if unknown := (imports.Unknown{What: what, File: file, Line: line}); !f.visited[unknown] && f.spend(commandCost) {
		f.visited[unknown] = true
		f.found.Unknowns = append(f.found.Unknowns, unknown)
	}
}

// follow takes one of the item's own commands.
func (f *follower) follow(command asset.Command) {
	f.declared = command
	f.at = location{file: command.File, line: command.Line, ownOnly: command.OwnScriptsOnly, variables: declaredVariables(command)}
	if command.Config != nil && command.File == (tree.Place{}) {
		f.at.file = command.Config.Place
		if i := slices.IndexFunc(f.item.Declarations, func(decl asset.Declaration) bool { return decl.Config == command.Config }); i >= 0 {
			f.at.line = f.item.Declarations[i].Line
		}
	}
	for i, dir := range command.Folders {
		if f.inOwnFolder = i == 0; command.Config != nil {
			f.inOwnFolder = dir == command.Config.Folder
		}
		if command.Cwd != "" {
			dir = f.locate(dir, command.Cwd)
		}
		if command.Text != "" {
			f.shellText(dir, command.Text, shell.Unknown, shell.Unknown) // a template's $1 is whatever the user types
		}
		f.command(dir, shell.Literals(command.Words))
	}
}

// walk is the one that follows the imports of JavaScript found here.
func (f *follower) walk() *imports.Walk {
	if f.at.ownOnly {
		return f.ownOnly
	}
	return f.withPackages
}

// enter locks a file or a folder at which code starts to run. Only what is JavaScript is parsed.
func (f *follower) enter(place tree.Place) {
	type entry tree.Place
	if !f.at.ownOnly && f.first(entry(place)) {
		f.found.Entries = append(f.found.Entries, place)
	}
	f.walk().Add(place)
}

// lock takes in a file or a folder that is not followed as JavaScript.
func (f *follower) lock(place tree.Place) {
	type locked tree.Place
	if f.first(locked(place)) {
		f.found.Files = append(f.found.Files, place)
	}
}

func (f *follower) steer(steer asset.Steer) {
	if f.first(steer) {
		f.found.Steering = append(f.found.Steering, steer)
	}
}
