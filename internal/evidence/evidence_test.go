package evidence_test

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain"
	"github.com/usher-onboarding/usher/internal/evidence"
)

const (
	markup  = `<script>alert("x")</script>`
	invoice = "<html><body><h1>Invoice</h1><p>Invoice number: INV-1</p><p>Date: 2026-04-02</p><p>Total: 120.00 EUR</p></body></html>"
)

// TestEvidence has one history, since making it is what takes time: an onboarding with a document, a review and two
// follow-ups, which may be a duplicate of another client.
func TestEvidence(t *testing.T) {
	r := newRig(t)
	other := r.await(r.apply(99000001, "the other client's secret"), domain.NeedsReview)
	id := r.apply(99000001, markup, `"><img src=x>..invoice.html`, invoice)
	client := r.await(id, domain.NeedsReview).Client
	r.post("/v1/reviews/"+string(id)+".review/decision", fmt.Sprintf(`{"decision": "approve", "reason": %q}`, "seen the order "+markup))
	r.await(id, domain.Completed)
	for range 2 {
		r.await(r.post("/v1/onboardings/"+string(id)+"/kickoff", `{"cancel": true, "reason": "not needed"}`).ID, domain.Completed)
	}
	others := r.export(other.ID)
	whole := r.export(id.Child("f1"))
	part := func(name string, test func(*rig)) {
		t.Run(name, func(t *testing.T) {
			inner := *r
			inner.T = t
			test(&inner)
		})
	}

	part("it holds the family and nobody else", func(r *rig) {
		v := r.verify(whole)
		require.Empty(r, v.List)
		assert.Equal(r, []any{id, domain.Completed, 4, "sample-auditor", true}, []any{v.Onboarding, v.Status, v.Workflows, v.ExportedBy, v.Sandbox})
		assert.Empty(r, v.NotChecked)
		assert.Equal(r, invoice, whole[whole.path("documents/")])
		assert.Regexp(r, `^documents/001-[A-Za-z-]+\.txt$`, whole.path("documents/"))
		assert.Contains(r, whole[whole.path("registry-replies/")], "dissolved")
		for _, text := range []string{"possible duplicate", "seen the order &lt;script&gt;", "sandbox_", "not needed", "follow-up 2"} {
			assert.True(r, strings.Contains(whole["report.html"], text), text)
		}
		assert.NotRegexp(r, "<script|<img|https?://", whole["report.html"])
		secret, err := r.exporter.Notary.Keys.Get(r.Context(), "secret")
		require.NoError(r, err)
		for _, text := range []string{string(other.ID), other.Client, "other client's", others["family.key"], fmt.Sprintf("%x", secret)} {
			assert.False(r, bytes.Contains(whole.pack(), []byte(text)), text)
		}
		assert.ErrorIs(r, r.exporter.Export(r.Context(), id.Child("f3"), "", io.Discard), domain.ErrNotFound)
	})

	part("every file is covered", func(r *rig) {
		for path := range whole {
			c := maps.Clone(whole)
			c[path] = "x" + c[path][1:]
			assert.Contains(r, r.verify(c).List[0].Message, path)
			c[path] = whole[path] + strings.Repeat(" ", 100<<10)
			assert.Contains(r, r.verify(c).List[0].Message, path)
			delete(c, path)
			assert.Equal(r, "missing_file", firstCode(r.verify(c)), path)
		}
		c := maps.Clone(whole)
		c["../summary.html"] = "All is well."
		assert.Equal(r, "extra_file", firstCode(r.verify(c)))
		v, err := r.verifyBytes(whole.pack("report.html"))
		require.NoError(r, err)
		assert.Equal(r, "extra_file", firstCode(v))
	})

	part("the signer cannot leave out or make up", func(r *rig) {
		stream := func(s domain.Stream) string { return `"stream":"` + string(s) + `"` }
		for name, c := range map[string]struct {
			forge func(contents)
			code  string
		}{
			"nothing":      {func(contents) {}, "ok"},
			"the decision": {func(c contents) { c.drop(`"type":"task.decided"`) }, "contradiction"},
			"a lease":      {func(c contents) { c.drop(stream(domain.TaskID(id+".verify").Stream()) + `,"version":1,`) }, "missing_record"},
			"the end":      {func(c contents) { c.drop(`"type":"workflow.ended"`) }, "missing_record"},
			"a follow-up":  {func(c contents) { c.drop(string(id.Child("f1")) + `","cause"`) }, "missing_stream"},
			"the document": {func(c contents) { c.drop(`"workflow":"` + string(id.Child("d"))) }, "missing_stream"},
			"the client":   {func(c contents) { c.drop(`"stream":"client-`) }, "missing_stream"},
			"the rules":    {func(c contents) { c.drop(`"stream":"definition-`) }, "bad_definition"},
			"the export":   {func(c contents) { c.drop("evidence_exported") }, "missing_record"},
			"everything":   {func(c contents) { c.drop("") }, "missing_stream"},
			"a reply":      {func(c contents) { delete(c, c.path("registry-replies/")) }, "missing_file"},
			"the key":      {func(c contents) { c.dropFiles(); delete(c, "family.key") }, "unrecorded_erasure"},
			"a document":   {func(c contents) { c[c.path("documents/")] += " " }, "changed_file"},
			"another key":  {func(c contents) { c.dropFiles(); c["family.key"] = others["family.key"] }, "bad_seal"},
			"a policy":     {func(c contents) { c[c.path("rules/policy")] = "{}" }, "changed_file"},
			"a new file":   {func(c contents) { c["documents/passport.pdf"] = "%PDF" }, "extra_file"},
			"an old tree":  {func(c contents) { c["checkpoint.txt"] = others["checkpoint.txt"] }, "not_in_log"},
			"who decided": {func(c contents) {
				c["events.jsonl"] = strings.ReplaceAll(c["events.jsonl"], `\"by\":\"admin\"`, `\"by\":\"other\"`)
			}, "hash_mismatch"},
			"the order": {func(c contents) {
				lines := slices.Collect(strings.Lines(c["events.jsonl"]))
				c["events.jsonl"] = strings.Join(append(lines[1:], lines[0]), "")
			}, "out_of_order"},
		} {
			forged := maps.Clone(whole)
			c.forge(forged)
			r.signAgain(forged, 1)
			v := r.verify(forged)
			assert.Equal(r, c.code, firstCode(v), "%s: %v", name, v.List)
		}
		later := maps.Clone(whole)
		r.signAgain(later, 2)
		_, err := r.verifyBytes(later.pack())
		assert.ErrorContains(r, err, "upgrade Usher")
	})

	part("it may be unpacked and packed again", func(r *rig) {
		folder, repacked := r.TempDir(), contents{"__MACOSX/evidence/._report.html": "x", "evidence/": "", "evidence/.DS_Store": "x"}
		for path, text := range whole {
			require.NoError(r, os.MkdirAll(filepath.Dir(filepath.Join(folder, path)), 0o700))
			require.NoError(r, os.WriteFile(filepath.Join(folder, path), []byte(text), 0o600))
			repacked[`evidence\`+strings.ReplaceAll(path, "/", `\`)] = text
		}
		v, err := evidence.Verify(r.Context(), folder, r.signed.Key)
		require.NoError(r, err)
		assert.Equal(r, r.verify(whole), v)
		again := r.verify(repacked)
		assert.ElementsMatch(r, []string{"__MACOSX/evidence/._report.html", ".DS_Store"}, again.Ignored)
		again.Ignored = nil
		assert.Equal(r, v, again)
	})

	part("damage is an error or a finding", func(r *rig) {
		packed, dice := whole.pack(), rand.New(rand.NewPCG(1, 2))
		for range 20 {
			_, err := r.verifyBytes(packed[:dice.IntN(len(packed))])
			require.ErrorContains(r, err, "not a whole ZIP archive")
			damaged := slices.Clone(packed)
			for range 20 {
				damaged[dice.IntN(len(damaged))] ^= 0x55
			}
			v, _ := r.verifyBytes(damaged)
			require.False(r, v.OK)
		}
		_, err := r.verifyBytes(contents{"word/document.xml": "x"}.pack())
		assert.ErrorContains(r, err, "not an evidence file")
		_, err = r.verifyBytes(contents{"a": ""}.pack(slices.Repeat([]string{"a"}, 20_001)...))
		assert.ErrorContains(r, err, "more than the 20000 files")
	})

	part("a lost file stops the export", func(r *rig) {
		files := filepath.Join(r.data, "files", string(id))
		require.NoError(r, os.Rename(files, files+"-aside"))
		assert.ErrorContains(r, r.exporter.Export(r.Context(), id, "", io.Discard), "missing from the file store")
		require.NoError(r, os.Rename(files+"-aside", files))
	})

	part("after erasure it proves who decided what", func(r *rig) {
		r.post("/v1/clients/"+client+"/erase", `{"reason": "asked by mail"}`)
		erased := r.export(id)
		v := r.verify(erased)
		require.Empty(r, v.List)
		assert.Equal(r, []any{true, 0, r.verify(whole).Decisions}, []any{v.Erased, v.Files, v.Decisions})
		assert.Subset(r, v.NotChecked, []string{"sealed_parts", "files", "delta_checksums"})
		assert.Regexp(r, `(?s)has been erased.*<td>admin</td>\s*<td><b>approve</b>.*possible duplicate.*sanctions list sandbox_`, erased["report.html"])
		for _, text := range []string{"Sample 99000001", "seen the order", "INV-1", "family.key", "asked by mail"} {
			assert.False(r, bytes.Contains(erased.pack(), []byte(text)), text)
		}
	})
}
