package mcp

import (
	"encoding/json"
	"os"
	"strconv"

	"integrity/lockfile"
)

// client is how one version of OpenCode behaves toward a server. A server may answer each differently, so we do the same.
type client struct {
	version, userAgent string
	capabilities       json.RawMessage
	// environment is what it adds to a local server's.
	environment []string
	// readsProtocol says that it obeys a server's "protocol" setting.
	readsProtocol bool
	// hasCodeMode says that it has a code mode of its own, and so first asks a remote server for its plain tools.
	hasCodeMode bool
	// dropsBOM says that it reads a line of a local server that begins with a byte order mark.
	dropsBOM bool
}

func (c client) info() map[string]string {
	return map[string]string{"name": "opencode", "version": c.version}
}

// clientOf holds every difference between the hosts' clients.
func clientOf(host lockfile.Host) client {
	const v1, v2 = "1.19.5", "2.2.5"
	return map[lockfile.Host]client{
		lockfile.HostV1: {
			version:      v1,
			userAgent:    "opencode/" + v1,
			capabilities: json.RawMessage(`{"roots":{}}`),
			environment:  []string{"OPENCODE=1", "AGENT=1", "OPENCODE_PID=" + strconv.Itoa(os.Getpid())},
		},
		lockfile.HostV2: {
			version:       v2,
			userAgent:     "opencode/latest/" + v2 + "/cli",
			capabilities:  json.RawMessage(`{"elicitation":{"form":{},"url":{}},"roots":{}}`),
			readsProtocol: true,
			hasCodeMode:   true,
			dropsBOM:      true,
		},
	}[host]
}
