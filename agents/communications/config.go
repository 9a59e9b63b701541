package communications

import (
	"time"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/internal/oauth"
)

// Config says how mail goes out, what it says, and who hosts kickoff calls.
type Config struct {
	SMTP SMTP `yaml:"smtp"`
	// From is the sender, as an address or as "Name <address>". A mail server needs it, and so does a kickoff call.
	From string `yaml:"from"`
	// Product is the sender's name in the text. Without it, the text names nobody.
	Product string `yaml:"product"`
	// Templates is a folder of templates and welcome materials, which override the built-in ones.
	Templates string `yaml:"templates"`
	// Languages gives a language by the company's country, for an application without custom.language.
	Languages map[string]string `yaml:"languages"`
	Topics    []Topic           `yaml:"topics"`
	Kickoff   Kickoff           `yaml:"kickoff"`
	// PublicURL is where a client's browser reaches the service. Without it, a request for information carries no link.
	PublicURL string `yaml:"-"`
}

// SMTP is a mail server. It is configured when its Host is set.
type SMTP struct {
	Host string `yaml:"host"`
	// Port follows TLS by default: 587 for starttls, 465 for tls and 25 for none.
	Port     int    `yaml:"port"`
	Username string `yaml:"username"`
	Password string `yaml:"password"`
	// OAuth signs Username in with XOAUTH2, in place of a password.
	OAuth OAuth `yaml:"oauth"`
	// TLS is "starttls" (the default, and never skipped), "tls" or "none".
	TLS    string        `yaml:"tls"`
	Limits agents.Limits `yaml:"limits"`
	// Sandbox labels the mails and the results as the sandbox's.
	Sandbox bool `yaml:"-"`
}

// OAuth says where access tokens come from: TokenURL, ClientID, ClientSecret and Scopes, for the client credentials
// grant, and RefreshToken for that grant in its place.
type OAuth oauth.Config

// Topic is something that clients ask about, with its answer.
type Topic struct {
	Name string `yaml:"name"`
	// Search is what to look for in the client's history (the title).
	Search  string `yaml:"search"`
	Section `yaml:",inline"`
	// Translations holds the section by language. What one leaves out stays as it is.
	Translations map[string]Section `yaml:"translations"`
}

// Section is what a topic adds to the welcome. The agenda gets its title and link.
type Section struct {
	Title string `yaml:"title"`
	Text  string `yaml:"text"`
	Link  string `yaml:"link"`
}

// Kickoff says when calls take place. With no host there are none.
type Kickoff struct {
	Hosts []Host `yaml:"hosts"`
	// Duration is a call's length (30 m). It sets the grid of slots, so calls booked before a change can be overlapped.
	Duration time.Duration `yaml:"duration"`
	// Notice is the time before the earliest slot (24 h), and WithinDays how far beyond that to look (30).
	Notice     time.Duration `yaml:"notice"`
	WithinDays int           `yaml:"within_days"`
	// ClientHours and ClientDays are when clients work, in their own zones (09:00-17:00, Monday to Friday).
	ClientHours string   `yaml:"client_hours"`
	ClientDays  []string `yaml:"client_days"`
}

// Host is a person who takes kickoff calls.
type Host struct {
	Name     string `yaml:"name"`
	Email    string `yaml:"email"`
	TimeZone string `yaml:"time_zone"`
	// Hours and Days are when the host takes calls (09:00-17:00, Monday to Friday).
	Hours string   `yaml:"hours"`
	Days  []string `yaml:"days"`
	// CalendarURL is an iCalendar feed of busy times. Without it, only other kickoff calls make the host busy.
	CalendarURL string `yaml:"calendar_url"`
	// MeetingURL is the link to the call. Any {room} in it becomes a name of each client's own.
	MeetingURL string `yaml:"meeting_url"`
	// Unlimited is for the sandbox's host, who takes any number of calls at once.
	Unlimited bool `yaml:"-"`
}
