package mask

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var masked = map[string]string{
	"4111111111111111":                "[card ****1111]",
	"pay 4111 1111 1111 1111, thanks": "pay [card ****1111], thanks",
	"5555-5555-5555-4444":             "[card ****4444]",
	"5555 - 5555 - 5555 - 4444":       "[card ****4444]",
	"5555–5555–5555–4444":             "[card ****4444]",
	"2223.0031.2200.3222.":            "[card ****3222].",
	"4111\u00a01111\u202f1111  1111":  "[card ****1111]",
	"4111 1111\r\n1111 1111":          "[card ****1111]",
	"41\u200b11111111111111":          "[card ****1111]",
	"番号４１１１　１１１１　１１１１　１１１１です":                     "番号[card ****1111]です",
	"٤١١١١١١١١١١١١١١١":                            "[card ****1111]",
	"3782 822463 10005":                           "[card ****0005]",
	"3782 8224 6310 005":                          "[card ****0005]",
	"3056 930902 5904":                            "[card ****5904]",
	"41111111 11111111":                           "[card ****1111]",
	"41 11 11 11 11 11 11 11 12/29":               "[card ****1111] 12/29",
	"6205 5000 0000 0000 004":                     "[card ****0004]",
	"visa 4222222222222":                          "visa [card ****2222]",
	"card4111111111111111exp12/29":                "card[card ****1111]exp12/29",
	"no.4111111111111111":                         "no.[card ****1111]",
	"amex+378282246310005":                        "amex+[card ****0005]",
	"4111 1111 1111 1111 12/29 123":               "[card ****1111] 12/29 123",
	"4111 1111 1111 1111 003":                     "[card ****1111] 003",
	"ref 2026 4111 1111 1111 1111":                "ref 2026 [card ****1111]",
	"4000 0002 4111 1111 1111 1111":               "4000 0002 [card ****1111]",
	"4008 4111 1111 1111 1111":                    "[card ****1111]",
	"1.4111 1111 1111 1111":                       "1.[card ****1111]",
	"17,4111111111111111,GBP":                     "17,[card ****1111],GBP",
	"4111111111111111.5555555555554444":           "[card ****1111].[card ****4444]",
	"\xff4111111111111111\xfe":                    "\xff[card ****1111]\xfe",
	"GB82 WEST 1234 5698 7654 32 is ours":         "[iban ****5432] is ours",
	"gb82west12345698765432":                      "[iban ****5432]",
	"IBANDE89370400440532013000BIC":               "IBAN[iban ****3000]BIC",
	"DE89370400440532013000":                      "[iban ****3000]",
	"DE 89 3704-0044-0532-0130-00":                "[iban ****3000]",
	"iban: no 93 8601 1117 947":                   "iban: [iban ****7947]",
	"PL61109010140000071219812874":                "[iban ****2874]",
	"MT84MALT011000012345MTLCAST001S":             "[iban ****001S]",
	"FR14 2004 1010 0505 0001 3M02 606":           "[iban ****2606]",
	"sort code 12-34-56 account 12345678":         "sort code [account ****3456] account [account ****5678]",
	"A/C 12345678, Sort-Code: 12 34 56":           "A/C [account ****5678], Sort-Code: [account ****3456]",
	"sort code 123456 12345678":                   "sort code [account ****5678]",
	"Routing number is 021000021":                 "Routing number is [account ****0021]",
	"acct #000123456789":                          "acct #[account ****6789]",
	"Account No.: 12345678":                       "Account No.: [account ****5678]",
	"4222222222222":                               "[card ****2222]",
	"please use 4007000000027.":                   "please use [card ****0027].",
	"Order number 7, paid by 4111111111111111":    "Order number 7, paid by [card ****1111]",
	"Thanks for the order. 4111111111111111":      "Thanks for the order. [card ****1111]",
	"for the invoice: 4111 1111 1111 1111":        "for the invoice: [card ****1111]",
	"card for order 4111111111111111":             "card for order [card ****1111]",
	"ref 4111111111111111 exp 12/29":              "ref [card ****1111] exp 12/29",
	"ref 4111111111111111, 12/29":                 "ref [card ****1111], 12/29",
	"phone 378282246310005":                       "phone [card ****0005]",
	"id MTT5WJH752CVV234HUKUTSZ5Z2, cvv123exp":    "id MTT5WJH752CVV234HUKUTSZ5Z2, cvv[code ****]exp",
	"id MTT2ABA23456723HUKUTSZ5Z2, ABA021000021":  "id MTT2ABA23456723HUKUTSZ5Z2, ABA[account ****0021]",
	"4111 1111 1111 1111 CVV: 123":                "[card ****1111] CVV: [code ****]",
	"4O12 8888 8888 l88I":                         "[card ****1881]",
	"4000 OOOO 0000 0002":                         "[card ****0002]",
	"5S55555555554444 and 4012 8B88 8888 1881":    "[card ****4444] and [card ****1881]",
	"DE89 37O4 0044 O532 0130 00":                 "[iban ****3000]",
	"IBAN: GB82 WEST 1234 5698 7654 33":           "IBAN: [iban ****5433]",
	"4111         1111         1111         1111": "[card ****1111]",
	"| 4111 | 1111 | 1111 | 1111 |":               "| [card ****1111] |",
	"DE89       3704       0044 0532 0130 00":     "[iban ****3000]",
	"> > 4111 1111\r\n> > 1111 1111":              "> > [card ****1111]",
	"4111 1111 11=\r\n11 1111":                    "[card ****1111]",
	"4111&nbsp;1111&nbsp;1111&nbsp;1111":          "[card ****1111]",
	"Konto-Nr. 532013000":                         "Konto-Nr. [account ****3000]",
	"Numéro de compte : 00012345678":              "Numéro de compte : [account ****5678]",
	"Account number (GBP): 1234S678":              "Account number (GBP): [account ****5678]",
	"Sort code        Account number\n12-34-56         12345678         9.50": "Sort code        Account number\n[account ****5678]         9.50",
	"account number 4111111111111111":                                         "account number [card ****1111]",
}

var kept = []string{
	"", "4111 1111 1111 1112", "1234 5678 9012 3452", "41111111111111110000",
	"+44 20 7946 0958", "+4222222222222", "+41 11 1111 1111 1111", "415 555 0100 415 555 0101",
	"GB123456789", "SE556012579001", "company 90000001", "38012986600014", "380 129 866 00014",
	"order 411-1111111-1111113", "PO 4111-111111-111111", "order no 9386011117947",
	"0.4111111111111111", "4111.111111111111", "4111.1111 1111.1111", "41.11.1111 11.11.1111",
	"2026-03-01T10:00:00.4111111111111111Z",
	"41111111-1111-1111-8111-111111111111", "task-01900000-4111-1111-1111-1111aaaaaaaa-verify",
	"sha256:ab4111111111111111cdef0123456789abcdef", "ws-ab4111111111111111cdef01",
	"GB82 WEST 1234 5698 7654 33", "DE893704004405320130001",
	"account 12345678", "customer account number 12345678", "account number 12345", "Alibaba 123456789",
	"Order number: 4111 1111 1111 1111", "order 4111111111111111", "Invoice #5555555555554444", "INV-4111111111111111",
	"Your ref. 4111111111111111", "Rechnungsnummer 4111111111111111", "PO 2026-4111111111111111", "IMEI 378282246310005",
	"Tel. 4222222222222", "VAT no 30569309025904", "Facture n° 4111111111111111", "Kundenkonto 12345678",
	"[card ****1111] 1111 1111 1111", "bank account [account ****5678]",
}

func TestTextMasks(t *testing.T) {
	for text, want := range masked {
		got, found := Text(text)
		assert.Equal(t, want, got)
		assert.True(t, found, text)
		requireSettled(t, got)
	}
}

func TestTextKeeps(t *testing.T) {
	for _, text := range kept {
		got, found := Text(text)
		assert.Equal(t, text, got)
		assert.False(t, found, text)
	}
}

func TestTextThatNeverSettlesLosesItsDigits(t *testing.T) {
	got, found := labelled("4111111111111111 and ４2", nil, 1)
	assert.True(t, found)
	assert.Equal(t, "[card ********] and **", got)
}

func requireSettled(t *testing.T, text string) {
	t.Helper()
	again, found := Text(text)
	require.Equal(t, text, again)
	require.False(t, found, text)
}

func TestAnyCardIsMaskedWhereverItStands(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 5000 {
		card := pick("41", "49", "51", "55", "23", "60", "62") + fmt.Sprintf("%013d", random.Int64N(1e13))
		sum := 0
		for i, d := range card {
			sum += [2][10]int{{0, 2, 4, 6, 8, 1, 3, 5, 7, 9}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9}}[i%2][d-'0']
		}
		card += strconv.Itoa((10 - sum%10) % 10)
		groups := []string{card[:4], card[4:8], card[8:12], card[12:]}
		separator := pick("", " ", "-", ".", "\u00a0", " – ")
		text := pick("", "card", "(", "é", fmt.Sprintf("%04d ", random.IntN(1e4))) + strings.Join(groups, separator) +
			pick("", "x", ".", " 12/29", fmt.Sprintf(" %03d", random.IntN(1e3)))

		got, found := Text(text)
		require.True(t, found, text)
		for i := range 3 {
			require.NotContains(t, got, groups[i]+separator+groups[i+1], text)
		}
		requireSettled(t, got)
	}
}

func TestMachineMadeValuesAreNeverMasked(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 10000 {
		// Identifiers made of decimal digits are the hard case, and too rare to wait for.
		decimal := fmt.Sprintf("%016d%016d", random.Int64N(1e16), random.Int64N(1e16))
		uuid := strings.Join([]string{decimal[:8], decimal[8:12], decimal[12:16], decimal[16:20], decimal[20:]}, "-")
		when := time.Unix(1.5e9+random.Int64N(6e8), random.Int64N(1e9)).UTC()
		for _, text := range []string{
			uuid, "workflow-" + uuid + "-verify", "AT " + uuid + " " + uuid, "account number " + uuid,
			decimal[:16] + hex.EncodeToString([]byte{0xab, byte(random.Uint32())}) + decimal[16:],
			when.Format(time.RFC3339Nano), when.Format("20060102150405"),
			fmt.Sprintf("at %d, no %d, is %d", when.UnixNano(), when.UnixMilli(), when.UnixMicro()),
			fmt.Sprint(random.Float64()), fmt.Sprint(random.Float64() * 1e4),
			fmt.Sprintf("+49 151 %08d", random.IntN(1e8)), fmt.Sprintf("49151%08d", random.IntN(1e8)),
		} {
			requireSettled(t, text)
		}
	}
}

func TestNamedReferencesAreNeverMasked(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 2000 {
		digits := fmt.Sprintf("%d%015d", 4+random.IntN(3), random.Int64N(1e15))
		id := fmt.Sprintf("%016x%s%016x%016x", random.Uint64(), digits, random.Uint64(), random.Uint64())
		for _, text := range []string{
			"Order " + digits, "invoice no. " + digits[:13], "Tracking number: " + digits, "Tel: " + digits[:14], "VAT " + digits[:12], id, strings.ToUpper(id),
		} {
			requireSettled(t, text)
		}
		_, found, err := JSON([]byte(`{"order_id":` + digits + `,"invoiceNumber":"` + digits + `"}`))
		require.NoError(t, err)
		require.False(t, found, digits)
	}
}

func FuzzText(f *testing.F) {
	for text := range masked {
		f.Add(text)
	}
	for _, text := range kept {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, found := Text(text)
		require.Equal(t, got != text, found)
		requireSettled(t, got)
	})
}

// BenchmarkText shows that the rate does not fall as the most awkward inputs grow.
func BenchmarkText(b *testing.B) {
	for _, unit := range []string{"4 ", "4242 ", "DE89 ", "4111111111111111."} {
		for _, size := range []int{4 << 10, 256 << 10} {
			text := strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprint(unit, size), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					Text(text)
				}
			})
		}
	}
}
