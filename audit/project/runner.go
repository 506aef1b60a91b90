package project

import (
	"integrity/audit/program"
	"integrity/audit/settings"
	"integrity/audit/store/pin"
	"integrity/audit/tree"
)

// Runner fetches for the project, under one layer of its settings. It uses no package manager that lies in the project.
func (p *Project) Runner(layer settings.Layer) pin.Runner {
	r := pin.RunnerFor(p.Tree.Layout)
	r.Env, r.MinimumAge = p.HomeEnv(), settings.MinimumAge(p.Layers.User, layer)
	if top := p.Tree.Top().Path; !tree.Within(p.Tree.Home, top) { // a repository of dotfiles holds the user's own programs
		r.Env = append(r.Env, "PATH="+program.PathOutside(top))
	}
	return r
}
