package onboarding

// Provisioning is what the Provisioning role writes.
type Provisioning struct {
	// Workspace is the one in the system named "workspace", and Workspaces holds any others, by their system's name.
	Workspace  *Workspace           `json:"workspace,omitempty"`
	Workspaces map[string]Workspace `json:"workspaces,omitempty"`
	// Accounts holds the accounts in each system, by the system's name.
	Accounts map[string][]Account `json:"accounts,omitempty"`
	// Groups holds the groups in which accounts were put, by the system's name.
	Groups map[string][]Group `json:"groups,omitempty"`
	// Values holds what each system's replies gave for later calls and the welcome, such as a sign-in link:
	// by the system's name, then by the value's. For a system of accounts they are the contact's.
	Values map[string]map[string]string `json:"values,omitempty"`
}

// ResourceStatus is the state of a workspace or an account.
type ResourceStatus string

// The states of a resource.
const (
	Suspended ResourceStatus = "suspended"
	Active    ResourceStatus = "active"
	Removed   ResourceStatus = "removed"
)

// Workspace is the client's space in the product.
type Workspace struct {
	// Key is stable across attempts and re-plans, and is how the workspace is found again.
	Key     string         `json:"key"`
	ID      string         `json:"id,omitempty"`
	Name    string         `json:"name,omitempty"`
	Status  ResourceStatus `json:"status"`
	URL     string         `json:"url,omitempty"`
	ByHand  bool           `json:"by_hand,omitzero"`
	Sandbox bool           `json:"sandbox,omitzero"`
	Basis
}

// Basis says which version of the application a resource reflects, so that a later run does only what has changed.
type Basis struct {
	// Corrections is how many corrections there had been.
	Corrections int `json:"corrections,omitzero"`
	// Digest is a hash of the details that the system was given.
	Digest string `json:"digest,omitempty"`
}

// Account is one user's account in one system.
type Account struct {
	Key      string         `json:"key"`
	ID       string         `json:"id,omitempty"`
	UserName string         `json:"user_name"`
	Name     string         `json:"name,omitempty"`
	Role     string         `json:"role,omitempty"`
	Status   ResourceStatus `json:"status"`
	// Values holds what the system's replies gave for this user.
	Values map[string]string `json:"values,omitempty"`
	// Existing marks an account that was there before. It is never changed or undone.
	Existing bool `json:"existing,omitzero"`
	ByHand   bool `json:"by_hand,omitzero"`
	Sandbox  bool `json:"sandbox,omitzero"`
	Basis
}

// Group is a group in one system.
type Group struct {
	Key    string         `json:"key"`
	ID     string         `json:"id"`
	Name   string         `json:"name"`
	Status ResourceStatus `json:"status"`
	// Members are the user names that this onboarding has put in it.
	Members []string `json:"members,omitempty"`
	// Shared marks a group that serves other clients too. It is never created, renamed or removed.
	Shared bool `json:"shared,omitzero"`
}
