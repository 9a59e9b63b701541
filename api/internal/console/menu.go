package console

import (
	"strings"

	"github.com/usher-onboarding/usher/internal/access"
)

var menu = []struct {
	label, path, icon string
	needs             access.Permission
	// also is another section that belongs under this entry.
	also string
}{
	{"Overview", "", "home", access.Follow, ""},
	{"Review desk", "reviews", "inbox", access.Read, "inbox"},
	{"Onboardings", "onboardings", "flow", access.Read, ""},
	{"Clients", "clients", "building", access.Read, "erasure"},
	{"Documents", "documents", "file", access.Read, "upload"},
	{"New application", "new", "plus", access.Submit, ""},
	{"Import", "import", "upload", access.Submit, ""},
	{"KPIs", "kpis", "chart", access.Follow, ""},
	{"Agents", "agents", "chip", access.Follow, ""},
	{"Dead letters", "dead-letters", "alert", access.Read, ""},
	{"Audit log", "audit", "list", access.Audit, ""},
}

// Menu returns the sections that the caller may open.
func (v *visit) Menu() (links []link) {
	section, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(v.r.URL.Path, Root), "/"), "/")
	for _, m := range menu {
		if v.Caller.May(m.needs) {
			href := strings.TrimSuffix(Root+"/"+m.path, "/")
			links = append(links, link{Label: m.label, Href: href, Icon: m.icon, Current: section == m.path || m.also != "" && section == m.also})
		}
	}
	return links
}
