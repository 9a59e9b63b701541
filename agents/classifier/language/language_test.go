package language

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/agents/internal/agenttest"
	"github.com/usher-onboarding/usher/domain/document"
)

const (
	english = "The parcel will be sent to your office when we have received the payment, and it should arrive within a week. "
	german  = "Das Paket wird an Ihr Büro geschickt, wenn die Zahlung bei uns eingegangen ist, und es kommt in einer Woche an. "
)

func languageOf(t testing.TB, declared string, pages ...string) document.Language {
	t.Helper()
	read := document.Content{DeclaredLanguage: declared}
	for _, text := range pages {
		read.Pages = append(read.Pages, document.Page{Text: text})
	}
	result, err := New().Skills[document.CanLanguage](t.Context(), agenttest.Reading(t, read, document.State{}))
	require.NoError(t, err)
	assert.Equal(t, 1.0, result.Confidence, "a doubt about the language opens no review")
	return *agenttest.Delta(t, result).Language
}

func TestOneSentenceIsEnough(t *testing.T) {
	for code, text := range map[string]string{
		"en": english,
		"de": german,
		"fr": "Le colis sera envoyé à votre bureau dès que nous aurons reçu le paiement.",
		"es": "El paquete se enviará a su oficina cuando hayamos recibido el pago de los gastos.",
		"pt": "A encomenda será enviada para o seu escritório quando recebermos o pagamento, e não antes.",
		"it": "Il pacco sarà spedito al vostro ufficio non appena avremo ricevuto il pagamento.",
		"nl": "Het pakket wordt naar uw kantoor gestuurd zodra wij de betaling hebben ontvangen.",
		"ca": "El paquet s'enviarà a la seva oficina amb els documents quan rebem el pagament.",
		"sv": "Paketet skickas till ert kontor när vi har fått betalningen, och inte tidigare.",
		"pl": "Paczka zostanie wysłana do biura, gdy tylko otrzymamy zapłatę, ale nie wcześniej.",
		"cs": "Balík bude odeslán do vaší kanceláře, pokud se platba připíše na účet.",
		"sk": "Balík bude odoslaný do vašej kancelárie, ak sa platba pripíše podľa zmluvy.",
		"tr": "Ödeme alındıktan sonra paket ofisinize gönderilecek ve bir hafta içinde ulaşacak.",
		"vi": "Gói hàng sẽ được gửi đến văn phòng của bạn khi chúng tôi nhận được tiền.",
		"ru": "Посылка будет отправлена в ваш офис, как только мы получим оплату.",
		"uk": "Посилку буде надіслано до вашого офісу, щойно ми отримаємо оплату від вас.",
		"kk": "Төлем түскеннен кейін сәлемдеме сіздің кеңсеңізге жіберіледі және бұл бір апта алады.",
		"el": "Το δέμα θα σταλεί στο γραφείο σας μόλις λάβουμε την πληρωμή.",
		"he": "החבילה תישלח אל המשרד שלכם לאחר שנקבל את התשלום.",
		"ar": "سيتم إرسال الطرد إلى مكتبكم بعد أن نستلم الدفعة.",
		"fa": "بسته پس از دریافت وجه به دفتر شما فرستاده می شود.",
		"hi": "भुगतान मिलने के बाद पार्सल आपके कार्यालय को भेजा जाता है।",
		"th": "พัสดุจะถูกส่งไปยังสำนักงานของคุณเมื่อเราได้รับการชำระเงิน",
		"hy": "Ծանրոցը կուղարկվի ձեր գրասենյակ վճարումից հետո։",
		"zh": "收到付款后，我们会把包裹寄到您的办公室。",
		"ja": "入金確認後、Sample Express で事務所宛に荷物を発送します。",
		"ko": "결제가 확인되면 소포를 사무실로 보내 드립니다.",
	} {
		found := languageOf(t, "", text)
		assert.Equal(t, code, found.Code, text)
		assert.Positive(t, found.Confidence, text)
	}
}

func TestALanguageWithoutAListIsKnownByItsTrigrams(t *testing.T) {
	assert.Equal(t, "zu", languageOf(t, "", "Ngiyabonga kakhulu ngosizo lwakho namuhla. Abantu abaningi bafuna ukufunda ukubhala nokukhuluma "+
		"ngendlela efanele, futhi umuntu ngamunye unelungelo lokuthola imfundo noma ngabe uhlala kuphi ezweni. Izingane kufanele ziye esikoleni "+
		"zonke izinsuku ukuze zikwazi ukuthola umsebenzi uma sezikhulile, ngoba umphakathi udinga abantu abanolwazi.").Code)
}

func TestAnInvoiceIsKnownByItsLabelsAndNotItsGoods(t *testing.T) {
	rows := strings.Repeat("4711-A  Cloud Server Pro  2  19,00  38,00\n", 40)
	for code, labels := range map[string]string{
		"de": "Rechnung 2024-17\nDatum 03.04.2024\nMenge Preis Betrag\nMwSt 19%",
		"fr": "Facture 2024-17\nDate 03/04/2024\nQuantité Prix Montant\nTVA 20%",
		"nl": "Factuur 2024-17\nDatum 03-04-2024\nAantal Prijs Bedrag\nBTW 21%",
		"es": "Factura 2024-17\nFecha 03/04/2024\nCantidad Precio Importe\nIVA 21%",
		"en": "INVOICE 2024-17\nDATE 03/04/2024\nQTY PRICE AMOUNT",
	} {
		assert.Equal(t, code, languageOf(t, "", labels+"\n"+rows+"https://www.sample.example/terms-of-the-service").Code)
	}
}

func TestTheBodyOutweighsACover(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	jumble := func(sentence string, n int) string {
		words := strings.Fields(strings.Repeat(sentence, n))
		random.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
		return strings.Join(words, " ")
	}
	assert.Equal(t, "de", languageOf(t, "", jumble(english, 100), jumble(german, 500)).Code)
	assert.Equal(t, "en", languageOf(t, "", english+"The sender is 北京样品公司. "+english).Code)
	assert.Less(t, languageOf(t, "", english+german).Confidence, languageOf(t, "", german+german).Confidence)
}

func TestADeclaredLanguageOnlySettlesDoubt(t *testing.T) {
	assert.Equal(t, "de", languageOf(t, "en-US", german).Code)
	assert.Equal(t, "it", languageOf(t, "IT_ch", "Ristorante Bellavista").Code)
	assert.Equal(t, document.Undetermined, languageOf(t, "ru", "Ristorante Bellavista").Code)
}

func TestTextWithoutALanguageIsUndetermined(t *testing.T) {
	for _, text := range []string{
		"", "12,00 13,50 2024-01-01", "x y z", "P<UTOERIKSSON<<ANNA<MARIA<<<<<<<<<<<<<<<<<<<",
		"Lorem ipsum dolor sit amet, consectetur adipiscing elit, sed do eiusmod tempor incididunt ut labore et dolore magna aliqua.",
	} {
		assert.Equal(t, document.Language{Code: document.Undetermined}, languageOf(t, "", text), text)
	}
}

func BenchmarkDetect(b *testing.B) {
	for _, pages := range []int{10, 2000} {
		read := document.Content{Pages: make([]document.Page, pages)}
		for i := range read.Pages {
			read.Pages[i].Text = strings.Repeat(english, 27)
		}
		b.Run(fmt.Sprint(pages, " pages"), func(b *testing.B) {
			for b.Loop() {
				detect(read)
			}
		})
	}
}
