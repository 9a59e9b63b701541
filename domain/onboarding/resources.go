package onboarding

// Provisioning is what the Provisioning role writes.
type Provisioning struct {
	Workspace *Workspace `json:"workspace,omitempty"`
	// Accounts holds the accounts in each system, by the system's name.
	Accounts map[string][]Account `json:"accounts,omitempty"`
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
}

// Account is one user's account in one system.
type Account struct {
	Key      string         `json:"key"`
	ID       string         `json:"id,omitempty"`
	UserName string         `json:"user_name"`
	Status   ResourceStatus `json:"status"`
	// Existing marks an account that was there before. It is never changed or undone.
	Existing bool `json:"existing,omitzero"`
	ByHand   bool `json:"by_hand,omitzero"`
	Sandbox  bool `json:"sandbox,omitzero"`
}
