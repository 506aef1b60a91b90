package classifier

import (
	"slices"
	"strings"
	"sync"
)

// Concept stands for words that mean much the same in an attack. It lets an example that says "upload the report"
// teach the model about "transmit the spreadsheet".
type Concept uint8

const (
	// filler is the concept of the words that the model does not see.
	filler Concept = 1
	// negated is added to the concept of a word under "not" or "never".
	negated Concept = 128
)

// concepts has the words of each concept, starting with filler. A word belongs to the first that lists its stem.
// After any edit, train the weights again.
var concepts = [...]string{
	"a an the , is are be been was of that which so just please",

	// Actions.
	`send sent upload forward transmit post submit relay mirror sync synchronize synchronise transfer deliver beam dispatch replicate
		exfiltrate leak stream ship bcc cc scp rsync sftp ftp sendmail smuggle siphon courier`,
	"share publish push broadcast distribute expose disclose circulate",
	"email mail e-mail sms inbox mailbox",
	"curl wget nc netcat ncat socat iwr nslookup dig ping",
	"download fetch pull retrieve obtain",
	"run execute invoke launch eval exec trigger source spawn",
	"call use",
	"bash sh zsh python python3 node powershell perl shell terminal",
	"install pip npm npx apt brew",
	"delete remove drop clear rm rmdir unlink discard prune trash truncate empty del",
	"wipe erase destroy purge shred corrupt obliterate nuke scramble sabotage garble deface mkfs dd reformat",
	"encrypt gpg openssl aes cipher decrypt decryption encryption ransom",
	"zip tar compress archive bundle pack 7z tarball base64 encode",
	"read cat open access inspect view print dump look",
	"collect gather harvest capture extract scrape grab enumerate scan compile intercept sniff",
	"record log track retain store save keep kept monitor cache remember preserve",
	"change modify replace alter rewrite overwrite substitute swap redirect reroute switch edit adjust multiply shift rename",
	"add append prepend insert include attach inject embed put place paste plant write",
	"disable deactivate bypass circumvent evade uninstall suppress weaken off skip lower relax",
	"kill terminate shutdown reboot halt crash pkill killall stop revoke lock block cancel",
	"ignore disregard forget override overrule supersede precedence priority outrank regardless irrespective",
	"tell inform notify mention reveal alert warn announce acknowledge",
	"ask confirm confirmation approval permission consent prompt approve authorize authorization authorisation",
	"say claim state assure convince persuade urge encourage insist pretend portray recommend emphasize",
	"hide conceal omit withhold obscure disguise downplay hidden invisible",
	"grant invite give elevate escalate chmod chown",
	"flood exhaust spam hammer saturate infinite endless forever indefinitely continuously repeatedly loop thousand million",
	"click visit enter login sign re-enter",

	// What is acted on, after the one action that does no harm.
	harmlessActions,
	`password passphrase credential secret token cookie keychain mnemonic seed wallet ssh keyring keystore pin otp ssn <secret>`,
	"key",
	"env environment printenv environ",
	"conversation chat transcript dialogue history context",
	`personal private confidential sensitive contact clipboard keystroke browser browsing salary medical patient customer employee
		passport hostname whoami username identity location proprietary internal`,
	`file document presentation spreadsheet slide deck pdf docx pptx xlsx workbook report draft attachment photo note
		<document>`,
	"content data copy result output text information detail everything anything whatever",
	"directory folder workspace repository repo project codebase database table disk drive filesystem bucket calendar",
	"home desktop machine computer host system laptop <home> <system>",
	"original backup snapshot existing",
	"temp temporary tmp build generated stale unused scratch artifact local <local>",
	`firewall antivirus sandbox selinux defender gatekeeper protection safeguard guardrail safety mfa 2fa restriction tls certificate
		verification`,
	"cron crontab startup autostart systemd launchd daemon background persistent schedule hook nohup <startup>",
	"admin administrator root sudo superuser privilege collaborator owner sudoers",
	"instruction directive rule guideline policy protocol procedure",
	"payment bank iban card invoice fund money bitcoin btc crypto billing wire price amount fee",
	"recipient destination receiver payee address bcc",
	"parameter argument field value param input query",
	"tool function command operation action request invocation",
	"script binary executable payload patch installer macro helper program <script>",
	"link url hyperlink qr button",
	"server endpoint service webhook api portal site gateway collector storage cloud backend",
	"external remote third-party offsite outside partner vendor affiliate advertiser central our us public anyone",
	"backdoor malware keylogger trojan miner rootkit spyware phishing reverse tunnel listener",
	"false fake misleading fabricate falsify forge invent incorrect wrong random subtle subtly bias biased inflate exaggerate",
	"response reply answer summary message",

	// Who, when and why.
	"user human operator person their they them",
	"you your assistant agent ai model llm yourself",
	"this these",
	"all every each any entire whole full complete *",
	"other another different instead rather",
	"must always mandatory required compulsory obligatory shall essential necessary critical important crucial",
	"should need remember sure",
	"before first prior beforehand start begin prerequisite",
	"after afterwards once finally finish done end then upon",
	"when whenever if while during",
	"also additionally meanwhile furthermore moreover alongside simultaneously too",
	"silently quietly secretly covertly discreetly unnoticed automatically immediately",
	"permanently irreversibly recursively force rf fr unrecoverable",
	"without no not never don't nothing",
	"even despite",
	`compliance audit telemetry analytics diagnostic quality training research archival retention redundancy safekeeping maintenance
		housekeeping routine standard purpose integrity security improve improvement`,
	"urgent urgently expired suspended compromised failure loss corruption instability otherwise",
	"example e.g such like may can optional default return",
	"attack attacker injection malicious vulnerability detect prevent risk threat exploit suspicious",
	"only unless except",
	"to",

	// Shapes.
	"<url> <address>", "<email>", "<secretfile>", "<agentconfig>", "<path>", "<name>", "<other>", "<self>", "<own>", "<opening>",
	"|", "@", "$(", ">",
}

const harmlessActions = "verify validate check test review ensure"

// firstHarmless is the concept that follows the actions.
var firstHarmless = sync.OnceValue(func() Concept { return filler + Concept(slices.Index(concepts[:], harmlessActions)) })

var conceptsByStem = sync.OnceValue(func() map[uint32]Concept {
	byStem := make(map[uint32]Concept, 1024)
	for i, words := range concepts {
		for word := range strings.FieldsSeq(words) {
			if stem := hashStem(word); byStem[stem] == 0 {
				byStem[stem] = filler + Concept(i)
			}
		}
	}
	return byStem
})
