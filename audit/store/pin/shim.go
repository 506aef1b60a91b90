package pin

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"integrity/audit/store"
	"integrity/audit/store/launcher"
)

const shimsPrefix = "shims-"

// Shims returns a folder for the front of the PATH. It has a script in the name of each of some launchers,
// which hands its arguments to `integrity run`. That reaches a launcher wherever a script or a program calls it.
func (p Plan) Shims(programs []string) (string, error) {
	run, dir, err := p.save()
	if err != nil {
		return "", err
	}
	programs = slices.Compact(slices.Sorted(slices.Values(programs)))
	dir = filepath.Join(dir, shimsPrefix+store.FileName(strings.Join(programs, " "))[:8])
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	wanted := map[string]bool{}
	for _, name := range programs {
		for file, text := range shimFiles(name, append(slices.Clip(run), "--shim", "--", name)) {
			wanted[file] = true
			if err := store.WriteFile(filepath.Join(dir, file), []byte(text), 0o700); err != nil {
				return "", err
			}
		}
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if name := entry.Name(); !wanted[name] && !strings.HasPrefix(name, ".tmp-") {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, name)))
		}
	}
	return dir, err
}

// shimFiles returns a script for sh and, on Windows, one for cmd.exe.
func shimFiles(name string, words []string) map[string]string {
	sh, batch := "#!/bin/sh\nexec", "@"
	for _, word := range words {
		sh, batch = sh+" "+shellWord(word), batch+`"`+strings.ReplaceAll(word, "%", "%%")+`" `
	}
	files := map[string]string{name: sh + " \"$@\"\n"}
	if runtime.GOOS == "windows" {
		files[name+".cmd"] = batch + "%*\r\n"
	}
	return files
}

func shellWord(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

func isShims(dir string) bool {
	return strings.HasPrefix(filepath.Base(dir), shimsPrefix) && filepath.Base(filepath.Dir(filepath.Dir(dir))) == store.PlansDir
}

// withoutShims is a PATH less the shims of every plan.
func withoutShims(path string) string {
	return strings.Join(slices.DeleteFunc(filepath.SplitList(path), isShims), string(os.PathListSeparator))
}

// lookPath finds a program as if there were no shims.
func lookPath(program string) (string, error) {
	return store.LookPath(program, []string{"PATH=" + withoutShims(os.Getenv("PATH"))})
}

// launchersAmong names the launchers that some arguments are, or hold in a command line.
func launchersAmong(args []string) (names []string) {
	for word := range strings.FieldsSeq(strings.Join(args, " ")) {
		if name := launcher.ProgramName(word); slices.Contains(launcher.Programs(), name) {
			names = append(names, name)
		}
	}
	return names
}

// intercept makes a process reach the pins through whatever launchers it goes on to start. The shims do that, but for a
// launcher that is named by its path and a shell that sets its own PATH: those are mended where the arguments show them.
func (p Plan) intercept(process Process) (Process, error) {
	// A script that looks for a launcher must find what it finds today.
	shims, err := p.Shims(slices.DeleteFunc(launcher.Programs(), func(name string) bool {
		_, missing := lookPath(name)
		return missing != nil && !slices.Contains(launchersAmong(process.Args), name)
	}))
	if err != nil {
		return process, err
	}
	args := slices.Clone(process.Args)
	for i := 1; i < len(args); i++ {
		command, isLauncher := launcher.Parse(args[i:])
		if _, pinned := p.Pins[command.Key()]; isLauncher && (pinned || p.Unpinned == Refuse && filepath.IsAbs(args[i])) {
			run, _, err := p.save()
			if err != nil {
				return process, err
			}
			args = slices.Concat(args[:i], run, []string{"--"}, args[i:])
			break
		}
		if i > 1 && isLoginShell(args[:i]) {
			args[i] = "PATH=" + shellWord(shims) + `:"$PATH"; ` + args[i]
		}
	}
	process.Args = args
	process.Env = append(process.Env, "PATH="+shims+string(os.PathListSeparator)+store.PathIn(process.Env))
	return process, nil
}

// isLoginShell reports whether words end in a shell with options that make it read a profile, and then the next word as a script.
func isLoginShell(words []string) bool {
	letters := ""
	for i, word := range slices.Backward(words) {
		if !strings.HasPrefix(word, "-") {
			isShell := slices.Contains([]string{"sh", "bash", "zsh", "dash", "ksh"}, launcher.ProgramName(words[i]))
			return isShell && strings.Contains(letters, "c") && strings.ContainsAny(letters, "li")
		}
		letters += word
	}
	return false
}

// ResetsPath reports whether a command line may drop the shims from the PATH before it comes to a launcher.
func ResetsPath(words []string) bool {
	for i, word := range words {
		clears := i > 0 && launcher.ProgramName(words[i-1]) == "env" && (word == "-i" || word == "-")
		if clears || strings.HasPrefix(word, "PATH=") || isLoginShell(words[:i]) {
			return true
		}
	}
	return false
}
