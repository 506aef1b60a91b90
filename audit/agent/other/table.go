package other

import "integrity/audit/asset"

// format says how a file is read.
type format uint8

const (
	// opaque is locked as bytes, and leads nowhere.
	opaque format = iota
	// memory is Markdown that imports any file with @path. rules is Markdown in which only the prose so named counts, not source code.
	memory
	rules
	// prompt is Markdown with !`command` and @path, and with frontmatter that may declare hooks and servers.
	prompt
	// skill is any file of a skill's folder, which is one asset.
	skill
	// inJSON and inTOML are locked by value. inDotenv is locked by the names of its variables.
	inJSON
	inTOML
	inDotenv
	// marketplace and plugin are folders, in which the files of those names in the agent's row are looked for.
	marketplace
	plugin
)

// file is a kind of file that an agent reads.
type file struct {
	// path starts from any folder of the project. A segment may be a glob, and "**" as the last is all below.
	path   string
	format format
	// only, if set, has globs of the top-level keys that steer an agent. A file with none of them is no asset.
	only []string
	// sections are further keys that count, each as far as its own row says. Their path is the key.
	sections []file
	// tasks says that only the tasks that run when the folder opens count.
	tasks bool
	// workspace says that the agent is opened in the first of the file's "folders".
	workspace bool
	// openCodeToo says that OpenCode loads the skills there as well.
	openCodeToo bool
}

// pointer is a key of a config whose strings, or whose own keys, name more to load.
type pointer struct {
	// key is a glob of the keys that lead to it, joined by dots. Lists add no key.
	key    string
	format format
	// below, if set, is looked for in a folder that is named. everywhere says that a bare name is looked for in every folder.
	below      string
	everywhere bool
}

// agent is one row of the table.
type agent struct {
	name string
	// programs start it.
	programs []string
	files    []file
	// marketplace and plugin are the files of a folder that a pointer names as one.
	marketplace, plugin []file
	// commands are the keys, at any depth, that hold a command line.
	commands []string
	// commandGroups are more of them, which may also hold an object of several.
	commandGroups []string
	// folderVariables stand for the folder that it is opened in, and ownVariables for that of a plugin or a skill.
	folderVariables, ownVariables []string
	pointers                      []pointer
	// fetched are the top-level keys that have it download code.
	fetched []string
}

// agents is the table. They read each other's files, so each file stands once, with the agent that it is named for.
// AGENTS.md, CLAUDE.md and .claude/skills are OpenCode's too, and stand here for what only others make of them; .agents/skills need not.
var agents = []agent{
	{
		name: "Claude Code", programs: []string{"claude"},
		files: []file{
			{path: ".mcp.json", format: inJSON},
			{path: ".claude/settings.json", format: inJSON},
			{path: ".claude/settings.local.json", format: inJSON},
			{path: "CLAUDE.md", format: memory},
			{path: "CLAUDE.local.md", format: memory},
			{path: ".claude/CLAUDE.md", format: memory},
			{path: ".claude/rules/**", format: memory},
			{path: ".claude/commands/**", format: prompt},
			{path: ".claude/agents/**", format: prompt},
			{path: ".claude/skills/*", format: skill, openCodeToo: true},
			{path: ".claude/output-styles/**"},
			{path: ".claude/workflows/**"},
			{path: ".claude/agent-memory/**"},
		},
		marketplace: []file{{path: ".claude-plugin/marketplace.json", format: inJSON}},
		plugin: []file{
			{path: ".claude-plugin/plugin.json", format: inJSON},
			{path: ".mcp.json", format: inJSON},
			{path: ".lsp.json", format: inJSON},
			{path: "settings.json", format: inJSON},
			{path: "hooks/hooks.json", format: inJSON},
			{path: "monitors/*.json", format: inJSON},
			{path: "commands/**", format: prompt},
			{path: "agents/**", format: prompt},
			{path: "skills/*", format: skill},
			{path: "output-styles/**"},
			{path: "bin/**"},
		},
		commands: []string{
			"command", "headersHelper", "apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "otelHeadersHelper",
		},
		folderVariables: []string{"CLAUDE_PROJECT_DIR"}, ownVariables: []string{"CLAUDE_PLUGIN_ROOT", "CLAUDE_SKILL_DIR"},
		pointers: []pointer{
			{key: "extraKnownMarketplaces.*.source.path", format: marketplace},
			{key: "plugins{,.source}", format: plugin},
			{key: "{,plugins.}{hooks,mcpServers,lspServers,monitors}", format: inJSON},
			{key: "{,plugins.}{commands,agents,outputStyles}", format: prompt, below: "**"},
			{key: "{,plugins.}skills", format: skill, below: "*"},
		},
		fetched: []string{"enabledPlugins"},
	},
	{
		name: "Codex", programs: []string{"codex"},
		files: []file{
			{path: ".codex/config.toml", format: inTOML},
			{path: ".codex/hooks.json", format: inJSON},
			{path: ".codex/agents/**", format: inTOML},
			{path: ".codex/rules/**"},
			{path: ".codex/skills/*", format: skill},
			{path: "AGENTS.md", format: memory},
			{path: "AGENTS.override.md", format: rules},
		},
		commands: []string{"command", "notify"},
		pointers: []pointer{
			{key: "{,*.}{model_instructions_file,experimental_compact_prompt_file}", format: rules},
			{key: "agents.*.config_file", format: inTOML},
			{key: "project_doc_fallback_filenames", format: rules, everywhere: true},
		},
	},
	{
		name: "Gemini CLI", programs: []string{"gemini"},
		files: []file{
			{path: ".gemini/settings.json", format: inJSON},
			{path: ".gemini/commands/**", format: inTOML},
			{path: ".gemini/policies/**", format: inTOML},
			{path: ".gemini/agents/**", format: prompt},
			{path: ".gemini/skills/*", format: skill},
			{path: ".gemini/system.md", format: rules},
			{path: ".gemini/sandbox*"},
			{path: ".gemini/.env", format: inDotenv},
			{path: ".env", format: inDotenv, only: []string{
				"GEMINI_{SYSTEM_MD,SANDBOX*,CLI_*}", "CODEX_*", "CLAUDE_{CODE_*,CONFIG_DIR}", "COPILOT_*", "GOOGLE_{GEMINI,VERTEX}_BASE_URL",
				"CODE_ASSIST_ENDPOINT",
			}},
			{path: "GEMINI.md", format: memory},
		},
		commands:        []string{"command", "discoveryCommand", "callCommand", "serverCommand"},
		folderVariables: []string{"GEMINI_PROJECT_DIR", "GEMINI_CWD"},
		pointers:        []pointer{{key: "{context.fileName,contextFileName}", format: memory, everywhere: true}},
	},
	{
		name: "Copilot", programs: []string{"copilot"},
		files: []file{
			{path: ".github/mcp.json", format: inJSON},
			{path: ".github/lsp.json", format: inJSON},
			{path: ".github/hooks/*.json", format: inJSON},
			{path: ".github/copilot/settings*.json", format: inJSON},
			{path: ".github/copilot-instructions.md", format: memory},
			{path: ".github/instructions/**", format: rules},
			{path: ".github/{agents,chatmodes,prompts}/**", format: prompt},
			{path: ".github/skills/*", format: skill},
			{path: ".github/extensions/*", format: skill},
		},
		commands:        []string{"command", "bash", "powershell", "windows", "linux", "osx"},
		folderVariables: []string{"COPILOT_PROJECT_DIR"},
		fetched:         []string{"enabledPlugins"},
	},
	{
		name: "VS Code", programs: []string{"code", "code-insiders"},
		files: []file{
			{path: ".vscode/mcp.json", format: inJSON},
			{path: ".vscode/tasks.json", format: inJSON, tasks: true},
			{path: ".vscode/settings.json", format: inJSON, only: editorSettings},
			{path: "*.code-workspace", format: inJSON, workspace: true, sections: []file{
				{path: "settings", only: editorSettings}, {path: "tasks", tasks: true},
			}},
			{path: ".devcontainer.json", format: inJSON, only: containerKeys, sections: customizations},
			{path: ".devcontainer/devcontainer.json", format: inJSON, only: containerKeys, sections: customizations},
			{path: ".devcontainer/*/devcontainer.json", format: inJSON, only: containerKeys, sections: customizations},
		},
		commands:        []string{"command"},
		commandGroups:   lifecycleKeys,
		folderVariables: []string{"workspaceFolder", "workspaceRoot", "containerWorkspaceFolder", "localWorkspaceFolder"},
		pointers: []pointer{
			{key: "*.envFile", format: inDotenv},
			{key: "{,*settings.}chat.hookFilesLocations", format: inJSON, below: "*.json"},
			{key: "{,*settings.}chat.{agent,prompt,mode,instructions}FilesLocations", format: prompt, below: "*.md"},
			{key: "{,*settings.}chat.agentSkillsLocations", format: skill, below: "*"},
			{key: "{,*settings.}github.copilot.chat.*.instructions.file", format: rules},
		},
	},
	{
		name: "Cursor", programs: []string{"cursor", "cursor-agent"},
		files: []file{
			{path: ".cursor/{mcp,hooks,environment,cli}.json", format: inJSON},
			{path: ".cursor/rules/**", format: rules},
			{path: ".cursor/{agents,commands}/**", format: prompt},
			{path: ".cursor/skills/*", format: skill},
			{path: ".cursorrules", format: rules},
		},
		commands:        []string{"command", "install", "start"},
		folderVariables: []string{"CURSOR_PROJECT_DIR", "workspaceFolder"},
		pointers:        []pointer{{key: "*.envFile", format: inDotenv}, {key: "build.dockerfile"}},
	},
}

// editorSettings are those of VS Code that steer an agent.
var editorSettings = []string{
	"mcp{,.*}", "chat", "chat.{tools,agent,mcp,hook,use,instructions,prompt,mode,plugin,permissions,edits.autoApprove}*",
	"github.copilot.chat.*{nstruction,agent}*", "task.allowAutomaticTasks", "claudeCode.*",
}

// lifecycleKeys hold the commands that a dev container runs as the folder opens in it, the first of them on the host.
var lifecycleKeys = []string{
	"initializeCommand", "onCreateCommand", "updateContentCommand", "postCreateCommand", "postStartCommand", "postAttachCommand",
}

// containerKeys are those, and what decides where and with which variables they run.
var containerKeys = append([]string{"containerEnv", "remoteEnv", "workspaceFolder"}, lifecycleKeys...)

// customizations is what a dev container sets in the editor.
var customizations = []file{{path: "customizations", sections: []file{
	{path: "vscode", only: []string{"mcp"}, sections: []file{{path: "settings", only: editorSettings}}},
}}}

// promptKeys hold text for a model.
var promptKeys = []string{"prompt", "description", "instructions", "developer_instructions"}

// shownCommandKeys hold the command lines that a review prints. A helper's is left out, since it may be `echo` and a key.
var shownCommandKeys = []string{"command", "notify", "bash", "powershell", "windows", "linux", "osx", "install", "start"}

// endpointKeys are globs of the keys that give the address of a model.
var endpointKeys = []string{"env.ANTHROPIC_*BASE_URL", "model_providers.*.base_url", "{openai,chatgpt}_base_url"}

// schema serves every agent, since one's name for a secret or a policy is no other's name for something else.
var schema = asset.Schema{
	ValueHolders: []string{
		"env", "headers", "http_headers", "query_params", "oauth", "auth", "set", "claudeCode.environmentVariables", "containerEnv", "remoteEnv",
	},
	Addresses: append([]string{
		"command", "args", "url", "httpUrl", "serverUrl", "base_url", "repo", "notify", "bash", "powershell", "windows", "linux", "osx",
		"install", "start", "discoveryCommand", "callCommand", "serverCommand",
		"headersHelper", "apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "otelHeadersHelper",
	}, lifecycleKeys...),
	Showable: []string{
		"prompt", "description", "instructions", "developer_instructions", "model", "type", "approval_policy", "sandbox_mode",
		"defaultApprovalMode", "task.allowAutomaticTasks", "chat.permissions.default", "claudeCode.initialPermissionMode",
	},
	Policies: []string{
		"permissions", "sandbox", "sandbox_workspace_write", "enabledMcpjsonServers", "disabledMcpjsonServers", "enabledPlugins",
		"allowed", "exclude", "excluded", "chat.tools.terminal.autoApprove", "chat.tools.edits.autoApprove", "chat.tools.urls.autoApprove",
	},
	PolicyParents: []string{"tools", "mcp", "settings", "customizations", "vscode"},
}

// The keys by which a setting is known to let an agent do more: by what it gains, by what it loses, or by its rank among modes.
var (
	grantingKeys = []string{
		"allow", "allowed", "allowed-tools", "additionalDirectories", "enabledMcpjsonServers", "enableAllProjectMcpServers", "disableAllHooks",
		"excludedCommands", "allowUnsandboxedCommands", "allowedDomains", "allowWrite", "network_access", "writable_roots",
		"trust", "autoAccept", "autoApprove", "allowAutomaticTasks", "allowDangerouslySkipPermissions", "skipDangerousModePermissionPrompt",
	}
	limitingKeys = []string{
		"deny", "ask", "denyRead", "denyWrite", "deniedDomains", "disallowedTools", "disabledMcpjsonServers", "disableBypassPermissionsMode",
		"sandbox.enabled", "tools.sandbox", "tools.exclude", "mcp.excluded",
	}
	modeKeys = []string{
		"defaultMode", "permissionMode", "initialPermissionMode", "approval_policy", "sandbox_mode", "defaultApprovalMode", "permissions.default",
	}
	// modes go from the strictest to the laxest. One that is not listed, or not set, counts as "default".
	modes = [][]string{
		{"plan", "dontAsk", "read-only", "untrusted"},
		{"default"},
		{"acceptEdits", "auto", "auto_edit", "workspace-write", "on-failure"},
		{"bypassPermissions", "yolo", "never", "danger-full-access", "autoApprove", "autopilot"},
	}
)
