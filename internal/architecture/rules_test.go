package architecture

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
)

const module = "github.com/usher-onboarding/usher/"

// mayImport holds the design's folders, and the others of ours that each may import. Only the log's contract is
// listed: the wiring alone knows its back ends.
var mayImport = map[string][]string{
	"domain":      {},
	"eventstore":  {"domain/...", "internal/...", "migrations"},
	"commands":    {"domain/...", "internal/...", "migrations", "eventstore"},
	"projections": {"domain/...", "internal/...", "migrations", "eventstore"},
	"agents":      {"domain/...", "internal/..."},
	"api":         {"domain/...", "internal/...", "commands/...", "projections/..."},
	"migrations":  {},
	"deploy":      {},
}

var (
	otherFolders = []string{"cmd", "docs", "examples", "bench", "internal"}
	// wiring is the part of internal/ that stands above the design's folders.
	wiring = []string{"internal/app/...", "internal/config/...", "internal/sandbox/...", "internal/demo/...", "internal/bench/..."}

	impurePackages = []string{
		"os/...", "net", "net/http/...", "net/smtp", "net/rpc/...", "syscall", "io/ioutil", "log/...", "database/sql/...",
		"math/rand/...", "crypto/rand", "github.com/google/uuid",
	}
	impureNames = map[string][]string{
		"time": {"Now", "Since", "Until", "Sleep", "After", "AfterFunc", "Tick", "NewTimer", "NewTicker", "Local", "LoadLocation"},
		"fmt":  {"Print", "Printf", "Println", "Scan", "Scanf", "Scanln"},
	}
)

// matches takes patterns as the go command does.
func matches(patterns []string, pkg string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		root, tree := strings.CutSuffix(pattern, "/...")
		return pkg == root || tree && strings.HasPrefix(pkg, root+"/")
	})
}

func topFolder(name string) string {
	folder, _, _ := strings.Cut(name, "/")
	return folder
}

// source is a module's code apart from its tests, for every platform.
type source struct {
	// imports holds, by folder, the packages of ours that it imports.
	imports    map[string][]string
	violations []string
}

// check returns every breach of the rules in a module.
func check(root fs.FS) ([]string, error) {
	s := source{imports: map[string][]string{}}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir():
			return s.enter(root, name)
		case strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go"):
			return s.read(root, name)
		}
		return nil
	})
	for _, pkg := range slices.Sorted(maps.Keys(s.imports)) {
		if _, governed := mayImport[topFolder(pkg)]; governed {
			s.checkImports([]string{pkg})
		}
	}
	slices.Sort(s.violations)
	return slices.Compact(s.violations), err
}

func (s *source) add(format string, args ...any) {
	s.violations = append(s.violations, fmt.Sprintf(format, args...))
}

func (s *source) enter(root fs.FS, dir string) error {
	_, err := fs.Stat(root, dir+"/log.db")
	if isData := err == nil; isData || path.Base(dir)[0] == '.' || path.Base(dir) == "testdata" {
		return fs.SkipDir
	}
	if _, governed := mayImport[dir]; dir == topFolder(dir) && !governed && !slices.Contains(otherFolders, dir) {
		s.add("%s is not one of the top-level folders", dir)
	}
	return nil
}

func (s *source) read(root fs.FS, name string) error {
	text, err := fs.ReadFile(root, name)
	if err != nil {
		return err
	}
	file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	for _, spec := range file.Imports {
		pkg, _ := strconv.Unquote(spec.Path.Value)
		if ours, ok := strings.CutPrefix(pkg, module); ok {
			s.imports[path.Dir(name)] = append(s.imports[path.Dir(name)], ours)
		} else if topFolder(name) == "domain" {
			s.checkPurity(name, file, spec, pkg)
		}
	}
	return nil
}

func (s *source) checkPurity(name string, file *ast.File, spec *ast.ImportSpec, pkg string) {
	local := path.Base(pkg)
	if spec.Name != nil {
		local = spec.Name.Name
	}
	if matches(impurePackages, pkg) || local == "." && impureNames[pkg] != nil {
		s.add("%s must be pure, and imports %s", name, pkg)
	}
	for node := range ast.Preorder(file) {
		if use, ok := node.(*ast.SelectorExpr); ok && slices.Contains(impureNames[pkg], use.Sel.Name) {
			if from, ok := use.X.(*ast.Ident); ok && from.Name == local {
				s.add("%s must be pure, and uses %s.%s", name, pkg, use.Sel.Name)
			}
		}
	}
}

// checkImports follows a chain of imports through internal/, so that no shared part opens a way round the table.
func (s *source) checkImports(chain []string) {
	folder := topFolder(chain[0])
	for _, pkg := range s.imports[chain[len(chain)-1]] {
		longer := append(slices.Clip(chain), pkg)
		switch {
		case topFolder(pkg) == folder || slices.Contains(chain, pkg):
		case !matches(mayImport[folder], pkg) || matches(wiring, pkg):
			s.add("%s is not allowed", strings.Join(longer, " -> "))
		case topFolder(pkg) == "internal":
			s.checkImports(longer)
		}
	}
}
