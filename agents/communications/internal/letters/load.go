package letters

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	htmltemplate "html/template"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"text/template"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	parts            = "parts"
	materialsFolder  = "materials"
	maxTemplateBytes = 256 << 10
)

//go:embed templates
var builtIn embed.FS

// layer is one folder.
type layer struct {
	// sources are the templates, by their files' names.
	sources   map[string]string
	materials []Material
	languages map[string]string
}

// Load reads a team's folder, if one is given, and tries every template out. The materials of one language may
// come to maxMaterials bytes.
func Load(dir string, maxMaterials int64) (Library, error) {
	base, err := readLayer(builtIn, "templates", 0)
	if err != nil {
		return nil, err
	}
	var team fs.FS
	var root layer
	if dir != "" {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			absolute, _ := filepath.Abs(dir)
			return nil, fmt.Errorf("%s is not a folder", absolute)
		}
		team = os.DirFS(dir)
		if root, err = readLayer(team, ".", maxMaterials); err != nil {
			return nil, err
		}
	}
	stacks, library := map[string][]layer{}, Library{}
	common := []layer{base, root}
	if library[""], err = newSet(common); err != nil {
		return nil, err
	}
	for _, tag := range slices.Sorted(maps.Keys(root.languages)) { // pt comes before pt-br
		own, err := readLayer(team, root.languages[tag], maxMaterials)
		if err != nil {
			return nil, err
		}
		beneath, found := Closest(stacks, tag)
		if !found {
			beneath = common
		}
		stacks[tag] = append(slices.Clip(beneath), own)
		if library[tag], err = newSet(stacks[tag]); err != nil {
			return nil, fmt.Errorf("%s: %w", root.languages[tag], err)
		}
	}
	return library, nil
}

// files lists a folder, less what systems and editors leave in one.
func files(fsys fs.FS, dir string) (found []fs.FileInfo, err error) {
	entries, err := fs.ReadDir(fsys, dir)
	for _, entry := range entries {
		name := strings.ToLower(entry.Name())
		if strings.ContainsAny(name[:1], ".~#") || strings.HasSuffix(name, "~") || name == "thumbs.db" || name == "desktop.ini" {
			continue
		}
		info, err := fs.Stat(fsys, path.Join(dir, entry.Name())) // a mounted folder holds links
		if err != nil {
			return nil, err
		}
		found = append(found, info)
	}
	return found, err
}

func readLayer(fsys fs.FS, dir string, maxMaterials int64) (layer, error) {
	l := layer{sources: map[string]string{}, languages: map[string]string{}}
	infos, err := files(fsys, dir)
	if err != nil {
		return l, err
	}
	for _, info := range infos {
		file, name := path.Join(dir, info.Name()), strings.ToLower(info.Name())
		stem, kind, _ := strings.Cut(name, ".")
		switch {
		case info.IsDir() && name == materialsFolder:
			l.materials, err = readMaterials(fsys, file, maxMaterials)
		case info.IsDir() && dir == "." && Tag(name) != "":
			l.languages[Tag(name)] = file
		case info.IsDir():
			err = errors.New("a folder here is named materials or, at the top, after a language: de, pt-BR")
		case stem == "readme":
		case stem != parts && !slices.Contains(Names, stem) || kind != "txt" && kind != "html":
			err = fmt.Errorf("a template is named %s or %s, with .txt or .html; files to attach go in materials", strings.Join(Names, ", "), parts)
		case info.Size() > maxTemplateBytes:
			err = fmt.Errorf("it is larger than %d KiB", maxTemplateBytes>>10)
		default:
			l.sources[name], err = readText(fsys, file)
		}
		if err != nil {
			return l, fmt.Errorf("%s: %w", file, err)
		}
	}
	return l, nil
}

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\ufeff", "")

func readText(fsys fs.FS, file string) (string, error) {
	data, err := fs.ReadFile(fsys, file)
	if err != nil {
		return "", err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), bytes.TrimPrefix(data, []byte("\ufeff")))
	if err != nil || !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return "", errors.New("save it as UTF-8")
	}
	return lineEnds.Replace(strings.TrimRight(string(data), "\x1a")), nil
}

func readMaterials(fsys fs.FS, dir string, room int64) ([]Material, error) {
	infos, err := files(fsys, dir)
	materials, left := []Material{}, room
	for _, info := range infos {
		if left -= info.Size(); left < 0 {
			return nil, fmt.Errorf("the files come to more than %d MiB: link to the larger ones", room>>20)
		}
		content, err := fs.ReadFile(fsys, path.Join(dir, info.Name()))
		if err != nil {
			return nil, err
		}
		materials = append(materials, Material{info.Name(), content})
	}
	return materials, err
}

func newSet(stack []layer) (*Set, error) {
	const lenient = "missingkey=zero" // a system may have returned no value
	s := &Set{text: template.New("").Option(lenient), html: htmltemplate.New("").Option(lenient)}
	pages := map[string]string{}
	for _, l := range stack {
		if l.materials != nil {
			s.Materials = l.materials
		}
		for _, file := range slices.Sorted(maps.Keys(l.sources)) {
			var err error
			switch stem, kind, _ := strings.Cut(file, "."); {
			case strings.TrimSpace(l.sources[file]) == "":
				err = fmt.Errorf("%s is empty", file)
			case kind == "txt":
				if _, beside := l.sources[stem+".html"]; !beside {
					delete(pages, stem+".html") // it would say something else, perhaps in another language
				}
				_, err = s.text.New(file).Parse(l.sources[file])
			case stem == parts:
				_, err = s.html.New(file).Parse(l.sources[file])
			default:
				pages[file] = l.sources[file]
			}
			if err != nil {
				return nil, err
			}
		}
	}
	for file, source := range pages {
		if _, err := s.html.New(file).Parse(source); err != nil {
			return nil, err
		}
	}
	return s, s.try()
}

// try finds now what would otherwise fail in front of a client.
func (s *Set) try() error {
	for _, name := range Names {
		if _, err := s.Render(name, Sample()); err != nil {
			return err
		}
		least := Data{Company: "Sample Ltd", Question: "Why?"}
		if name != Welcome && name != InfoRequest && name != Withdrawal {
			least.Call = Sample().Call
		}
		if _, err := s.Render(name, least); err != nil {
			return fmt.Errorf("%w (put what may be missing inside {{with}})", err)
		}
	}
	return nil
}
