package report

import (
	"fmt"
	"io"

	"integrity/audit/compare"
	"integrity/audit/review"
)

// Review prints what a branch approves that its base had not.
func (p Printer) Review(r *review.Review) {
	p.drift(r.Drift, r.History)
	p.ShowLow = true
	p.Findings(r.History.OnlyFindings(r.Findings))
	for _, c := range r.Loosened {
		p.line("%s  %s", p.paint(red, review.Loosened), Safe(c.Message))
	}
	for _, c := range r.Unpinned {
		p.line("%s  %s", p.paint(yellow, review.Unpinned), Safe(c.Message))
	}
	if len(r.Loosened)+len(r.Unpinned) > 0 {
		p.line("")
	}
	p.line("%s", reviewSummary(r, Safe))
	if len(r.Unapproved) > 0 {
		p.line("%s %s; `%s diff` shows how", p.paint(yellow, "!"), unapprovedSummary(r), p.Command)
	}
}

// reviewSummary passes each name through quote.
func reviewSummary(r *review.Review, quote func(string) string) string {
	lock, base, n := quote(r.Project.LockPlace.Name), quote(r.Base), len(byAsset(r.Drift))
	switch {
	case !r.Locked && !r.BaseLocked && n+len(r.Findings) > 0:
		return fmt.Sprintf("since %s, the locks below this folder approve %s and accept %s", base,
			count(n, "change"), count(len(r.Findings), "finding"))
	case !r.Locked && !r.BaseLocked:
		return fmt.Sprintf("there is no %s, here or at %s", lock, base)
	case !r.Locked:
		return fmt.Sprintf("%s has %s, and this branch does not", base, lock)
	case !r.BaseLocked:
		return fmt.Sprintf("%s is new since %s, and approves %s", lock, base, count(n, "addition"))
	case n+len(r.Findings)+len(r.Loosened) == 0:
		return fmt.Sprintf("%s approves nothing new since %s", lock, base)
	default:
		return fmt.Sprintf("since %s, %s approves %s and accepts %s", base, lock, count(n, "change"), count(len(r.Findings), "finding"))
	}
}

func unapprovedSummary(r *review.Review) string {
	n := len(byAsset(r.Unapproved))
	return fmt.Sprintf("%s also %s from the lock, unapproved", count(n, "asset"), verb(n, "differs", "differ"))
}

// ReviewJSON is JSON with the base, and what was loosened. Its ok says that the two locks approve the same.
func ReviewJSON(w io.Writer, r *review.Review) error {
	doc := newDocument(r.Assets, nil, r.History.OnlyFindings(r.Findings), r.Warnings)
	doc.OK, doc.Locked, doc.Drift = r.Locked && len(r.Drift)+len(r.Findings)+len(r.Loosened) == 0, r.Locked, list(r.History.Only(r.Drift))
	doc.Packages = packageDiffs(doc.Drift, r.History)
	return WriteJSON(w, struct {
		Base string `json:"base"`
		document
		Loosened   []review.Concern `json:"loosened"`
		Unpinned   []review.Concern `json:"unpinned"`
		Unapproved []compare.Drift  `json:"unapproved"`
	}{r.Base, doc, list(r.Loosened), list(r.Unpinned), list(r.Unapproved)})
}
