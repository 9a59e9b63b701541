package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync"
)

var (
	errNoRow = errors.New("no such row")
	errTaken = errors.New("the unique key is taken")
)

// row is something that a server stores.
type row interface {
	// keys returns the value that no two rows may share, and one that they may. An empty value is not indexed.
	keys() (unique, shared string)
}

// table holds a server's rows in order of creation. A row's id is its position, counted from 1, and is never
// reused. Every change is stored before it shows, so what was acknowledged survives a kill.
type table[T row] struct {
	mu     sync.RWMutex
	store  store
	list   string
	lines  int
	rows   []*T // nil once removed
	unique map[string]int
	shared map[string][]int
}

// change is one line of a table's list. A nil Row is a removal.
type change[T row] struct {
	ID  int `json:"id"`
	Row *T  `json:"row"`
}

func openTable[T row](s store, list string) (*table[T], error) {
	lines, err := s.read(list)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", list, err)
	}
	t := &table[T]{store: s, list: list, lines: len(lines), unique: map[string]int{}, shared: map[string][]int{}}
	for i, line := range lines {
		var c change[T]
		if json.Unmarshal(line, &c) != nil || c.ID < 1 || c.ID > len(t.rows)+1 {
			return nil, fmt.Errorf("%s: line %d is damaged: mend it, or delete the list to start it again", list, i+1)
		}
		t.apply(c)
	}
	return t, nil
}

func (t *table[T]) apply(c change[T]) {
	if c.ID > len(t.rows) {
		t.rows = append(t.rows, nil)
	}
	if old := t.rows[c.ID-1]; old != nil {
		unique, shared := (*old).keys()
		delete(t.unique, unique)
		t.shared[shared] = slices.DeleteFunc(t.shared[shared], func(id int) bool { return id == c.ID })
	}
	t.rows[c.ID-1] = c.Row
	if c.Row == nil {
		return
	}
	unique, shared := (*c.Row).keys()
	if unique != "" {
		t.unique[unique] = c.ID
	}
	if shared != "" {
		t.shared[shared] = append(t.shared[shared], c.ID)
	}
}

func (t *table[T]) commit(c change[T]) error {
	if c.Row != nil {
		unique, _ := (*c.Row).keys()
		if holder, taken := t.unique[unique]; taken && holder != c.ID {
			return errTaken
		}
	}
	line, err := json.Marshal(c)
	if err != nil {
		return err
	}
	if err := t.store.write(t.list, t.lines+1, line); err != nil {
		return err
	}
	t.lines++
	t.apply(c)
	return nil
}

// insert stores the row that build makes for the next id.
func (t *table[T]) insert(build func(id string) T) (T, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	id := len(t.rows) + 1
	r := build(strconv.Itoa(id))
	return r, t.commit(change[T]{ID: id, Row: &r})
}

func (t *table[T]) locate(id string) (int, error) {
	n, err := strconv.Atoi(id)
	if err != nil || n < 1 || n > len(t.rows) || t.rows[n-1] == nil {
		return 0, errNoRow
	}
	return n, nil
}

func (t *table[T]) get(id string) (r T, err error) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	n, err := t.locate(id)
	if err != nil {
		return r, err
	}
	return *t.rows[n-1], nil
}

// update stores an edited copy of a row, unless edit fails.
func (t *table[T]) update(id string, edit func(*T) error) (r T, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	n, err := t.locate(id)
	if err != nil {
		return r, err
	}
	edited := *t.rows[n-1]
	if err := edit(&edited); err != nil {
		return r, err
	}
	return edited, t.commit(change[T]{ID: n, Row: &edited})
}

func (t *table[T]) remove(id string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	n, err := t.locate(id)
	if err != nil {
		return err
	}
	return t.commit(change[T]{ID: n})
}

func (t *table[T]) byUnique(key string) []T {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if id, ok := t.unique[key]; ok {
		return []T{*t.rows[id-1]}
	}
	return nil
}

func (t *table[T]) byShared(key string) (rows []T) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	for _, id := range t.shared[key] {
		rows = append(rows, *t.rows[id-1])
	}
	return rows
}

// page returns up to limit rows whose ids follow after, and the cursor for the rest, if there are more.
func (t *table[T]) page(after, limit int) (rows []T, next string) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	for i := after; i < len(t.rows); i++ {
		if t.rows[i] == nil {
			continue
		}
		if len(rows) == limit {
			return rows, strconv.Itoa(i)
		}
		rows = append(rows, *t.rows[i])
	}
	return rows, ""
}

func (t *table[T]) all() []T {
	rows, _ := t.page(0, math.MaxInt)
	return rows
}
