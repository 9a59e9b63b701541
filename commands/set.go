package commands

// set keeps its members in the order of their adding, so that the loop's work never depends on a map's order.
type set[K comparable] struct {
	order []K
	has   map[K]bool
}

func (s *set[K]) add(k K) {
	if s.has == nil {
		s.has = map[K]bool{}
	}
	if !s.has[k] {
		s.has[k], s.order = true, append(s.order, k)
	}
}

func (s *set[K]) len() int { return len(s.order) }

// drain hands up to limit members to do, and keeps the one that fails and those behind it.
func (s *set[K]) drain(limit int, do func(K) error) error {
	for ; len(s.order) > 0 && limit != 0; limit-- {
		k := s.order[0]
		if err := do(k); err != nil {
			return err
		}
		delete(s.has, k)
		s.order = s.order[1:]
	}
	return nil
}

// all is the limit with which drain takes every member.
const all = -1
