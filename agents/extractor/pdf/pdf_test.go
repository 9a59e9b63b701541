package pdf

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klippa-app/go-pdfium/requests"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents"
	"github.com/usher-onboarding/usher/agents/internal/agenttest"
	"github.com/usher-onboarding/usher/domain/document"
	"github.com/usher-onboarding/usher/internal/guard"
)

var hello = at(60, 700, "Hello")

func TestNewStartsNothing(t *testing.T) {
	dir := t.TempDir()
	role, closeRole := New(Config{CacheDir: dir + "/cache"})
	require.NoError(t, closeRole())
	require.NoError(t, closeRole())
	assert.NoDirExists(t, dir+"/cache")
	_, err := role.Skills[document.CanPDF](t.Context(), agenttest.Extracting(t, of(hello), ""))
	assert.ErrorIs(t, err, errClosed)
}

func TestPasswords(t *testing.T) {
	locked := func(password string) []byte {
		s := newSample()
		s.lock(password)
		s.page(hello, "", "")
		return s.bytes()
	}
	for _, c := range [][2]string{{"secret", "secret"}, {"secret", "owner"}, {"", ""}, {"", "meant for another file"}, {"gr\xfcn", "grün"}} {
		assert.Equal(t, "Hello", rig().extract(t, document.CanPDF, locked(c[0]), c[1]).Text(), "%q", c)
	}
	_, err := rig().run(t, document.CanPDF, locked("secret"), "")
	assertFault(t, err, document.FaultLocked, "Send it again with the password")
	_, err = rig().run(t, document.CanPDF, locked("secret"), "wrong")
	assertFault(t, err, document.FaultLocked, "does not open it")
}

func TestUntidyFilesReadAsCleanOnes(t *testing.T) {
	clean := string(of(hello))
	for name, file := range map[string]string{
		"junk in front":  strings.Repeat("warning\n", 500) + clean,
		"junk behind":    clean + "<html>" + strings.Repeat("\x00", 5000),
		"no last line":   strings.TrimSuffix(clean, "%%EOF\n"),
		"a wrong offset": strings.Replace(clean, "startxref\n", "startxref\n9", 1),
	} {
		assert.Equal(t, "Hello", extract(t, []byte(file)).Text(), name)
	}
}

func TestBadFilesFailWithTheirCause(t *testing.T) {
	whole := of(hello, hello)
	lost, dynamic := newSample(), newSample()
	lost.pages = []string{" 99 0 R"}
	dynamic.page(at(60, 700, "Please wait"), "", "")
	dynamic.catalog = "/NeedsRendering true/AcroForm<</XFA[]>>"
	for _, c := range []struct {
		data        []byte
		code, cause string
	}{
		{nil, document.FaultEmpty, "empty"},
		{[]byte("words"), document.FaultUnsupported, "not a PDF"},
		{whole[:len(whole)/2], document.FaultDamaged, "truncated"},
		{append(bytes.Clone(whole), "9 0 obj\n<<"...), document.FaultDamaged, "truncated"},
		{[]byte("%PDF-1.7\nwords\n%%EOF"), document.FaultDamaged, "damaged"},
		{of(), document.FaultDamaged, "damaged"},
		{lost.bytes(), document.FaultDamaged, "damaged"},
		{dynamic.bytes(), document.FaultUnsupported, "XFA"},
		{of(make([]string, document.MaxPages+1)...), document.FaultTooLarge, "2001 pages"},
	} {
		_, err := rig().run(t, document.CanPDF, c.data, "")
		assertFault(t, err, c.code, c.cause)
	}
}

func TestOneDamagedPageIsNamed(t *testing.T) {
	s := newSample()
	s.page(hello, "", "")
	s.pages = append(s.pages, " 99 0 R")
	assert.Equal(t, []document.Page{{Text: "Hello", Layout: "Hello"}, {Unread: damagedPage}}, extract(t, s.bytes()).Pages)
}

func TestCorruptFilesAreReadOrRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 5))
	for i := range 20 {
		data := of(hello + at(60, 688, "World"))
		for range 8 {
			data[random.IntN(len(data))] = byte(random.IntN(256))
		}
		if _, err := rig().run(t, document.CanPDF, data, ""); err != nil {
			var failure *agents.Error
			require.ErrorAs(t, err, &failure, "file %d", i)
			assert.True(t, failure.Permanent, "file %d", i)
		}
	}
}

// endless returns a page that takes hours to draw: each of its many fills covers all of a large picture.
func endless() []byte {
	s := newSample()
	s.page("/G gs\n"+strings.Repeat("0 0 m 3000 1 l 3000 3000 l 1 3000 l f\n", 20_000), "/ExtGState<</G<</ca 0.5/BM/Hue>>>>", "/MediaBox[0 0 3000 3000]")
	return s.bytes()
}

func TestASlowPageIsInterruptedAndTheNextFileIsRead(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	err := shared.with(ctx, source{data: endless()}, func(f *file) error {
		time.AfterFunc(200*time.Millisecond, cancel)
		_, err := f.render(0)
		assert.Error(t, err)
		return err
	})
	assert.ErrorIs(t, err, context.Canceled)

	shared.stall = 200 * time.Millisecond
	_, err = rig().run(t, document.CanPDF, endless(), "")
	shared.stall = stallLimit
	assertFault(t, err, document.FaultTooLarge, "too complex")

	assert.Equal(t, "Hello", extract(t, of(hello)).Text())
}

func TestAnInstanceCannotGrowPastItsMemory(t *testing.T) {
	create := func(side int) error {
		return shared.with(t.Context(), source{data: of(hello)}, func(f *file) error {
			_, err := f.pdfium.RenderPageInPixels(&requests.RenderPageInPixels{Page: f.page(0), Width: side, Height: side})
			return err
		})
	}
	assertFault(t, create(16_000), document.FaultDamaged, "512 MB")
	assert.NoError(t, create(100))
}

func TestLongFilesArePassedOn(t *testing.T) {
	x := rig()
	for _, c := range []struct {
		content string
		limit   int
	}{{hello, shortPages}, {shape, shortScans}} {
		assert.Len(t, x.extract(t, document.CanPDF, of(slices.Repeat([]string{c.content}, c.limit)...), "").Pages, c.limit)
		long := of(slices.Repeat([]string{c.content}, c.limit+1)...)
		result, err := x.run(t, document.CanPDF, long, "")
		require.NoError(t, err)
		assert.Equal(t, &document.Extraction{Long: true}, agenttest.Delta(t, result).Extraction)
		assert.Len(t, x.extract(t, document.CanLongPDF, long, "").Pages, c.limit+1)
	}
}

func TestLongFilesHoldUpOnlyEachOther(t *testing.T) {
	x, waiting, release := rig(), make(chan struct{}), make(chan struct{})
	x.ocr = ocrFunc(func(context.Context, image.Image) (document.Page, error) {
		waiting <- struct{}{}
		<-release
		return document.Page{}, nil
	})
	var group sync.WaitGroup
	defer group.Wait()
	defer close(release)
	for range longAtOnce {
		group.Go(func() {
			_, err := x.run(t, document.CanLongPDF, of(shape), "")
			assert.NoError(t, err)
		})
		<-waiting
	}
	_, err := x.run(t, document.CanLongPDF, of(hello), "")
	var deferral *guard.Deferral
	assert.ErrorAs(t, err, &deferral)
	assert.Equal(t, "Hello", x.extract(t, document.CanPDF, of(hello), "").Text())
}

func TestAFileReadInManyTurnsIsWhole(t *testing.T) {
	r, turns := reading{}, 0
	for ; turns == 0 || r.next < len(r.content.Pages); turns++ {
		require.NoError(t, shared.with(t.Context(), source{data: of(at(60, 700, "One"), at(60, 700, "Two"))}, func(f *file) error {
			f.opening = 0
			return r.takeTurn(f)
		}))
	}
	assert.Equal(t, 2, turns)
	assert.Equal(t, "One\n\nTwo", r.content.Text())
}

func TestFilesReadAtOnceDoNotMix(t *testing.T) {
	x := rig()
	var group sync.WaitGroup
	for i := range 20 {
		group.Go(func() {
			want := fmt.Sprint("File ", i)
			read, err := x.read(t.Context(), of(at(60, 700, want)), "", shortOnly)
			assert.NoError(t, err)
			assert.Equal(t, want, read.Text())
		})
	}
	group.Wait()
}

func BenchmarkPages(b *testing.B) {
	var page string
	for i := range 50 {
		page += at(60, 780-14*float64(i), "The supplier shall deliver the goods within thirty days of each order.")
	}
	for _, pages := range []int{1, 10, 1000} {
		b.Run(fmt.Sprint(pages), func(b *testing.B) {
			data := of(slices.Repeat([]string{page}, pages)...)
			extract(b, of(hello))
			for b.Loop() {
				rig().extract(b, document.CanExtract, data, "")
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*pages), "µs/page")
		})
	}
}
