package secret

import "strings"

// Origin cuts a URL down to its scheme, host and port. It leaves references as they are written.
func Origin(url string) string {
	scheme, rest, ok := strings.Cut(url, "://")
	if !ok || strings.ContainsAny(scheme, " /?=") {
		if strings.HasPrefix(url, "{env:") && strings.Contains(url, "}") {
			return url[:strings.Index(url, "}")+1]
		}
		return ""
	}
	// A password may hold any character, so with an "@" further on the host is not known for sure.
	end := strings.IndexAny(rest+"/", `/?#\ `)
	host := rest[strings.LastIndex(rest[:end], "@")+1 : end]
	if _, port, ok := strings.Cut(host, ":"); ok && strings.Contains(rest[end:], "@") && !strings.ContainsAny(host, "{[") &&
		len(strings.Trim(port, "0123456789")) > 0 {
		host = "…"
	}
	return strings.ToLower(scheme) + "://" + Mask(host)
}
