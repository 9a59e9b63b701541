package importer

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/usher-onboarding/usher/domain/onboarding"
	"github.com/usher-onboarding/usher/internal/importer/columns"
)

// In these headers, each column is followed by the letter of what it holds: the company, the given name, the surname,
// both, the email address, the land, nothing, or a decoy that is a name, a figure or an address.
var headers = []string{
	"Record ID=0,Company name=C,Company owner=x,Company Domain Name=0,Country/Region=L,Parent Company=x,Email=E,Associated Contact=N",
	"Salutation=x,First Name=G,Last Name=S,Account Name=C,Mailing Country=L,Other Country=0,Email=E,Account Owner=x,Email Opt Out=x",
	"Id=x,Name=C,ParentId=x,ShippingCountry=x,BillingCountry=L,AccountNumber=x,Contact_Email__c=E,Primary_Contact__c=N",
	"AccountId=x,Name=N,FirstName=G,LastName=S,Account.Name=C,MailingCountryCode=L,Email=E,Owner.Email=@",
	"Lead Owner=x,Company / Account=C,Lead Name=N,Email=E,Secondary Email=@,Country=L",
	"(Do Not Modify) Contact=x, Full Name=N,Email=E,Company Name=C,Business Phone=0,Address 1: Country/Region=L",
	"Account Name=C,Primary Contact=N,Email (Primary Contact) (Contact)=E,Address 1: Country/Region=L",
	"fullname=N,emailaddress1=E,companyname=C,address1_country=L",
	"Name=N,Given Name=G,Family Name=S,E-mail 1 - Type=x,E-mail 1 - Value=E,Organization 1 - Name=C,Organization 1 - Title=x,Address 1 - Country=L",
	"First Name=G,Middle Name=x,Last Name=S,Company=C,Home Country/Region=x,Business Country/Region=L,Account=x,E-mail Address=E,E-mail Display Name=x",
	"*ContactName=C,AccountNumber=x,EmailAddress=E,FirstName=G,LastName=S,POAttentionTo=x,POCountry=L,SACountry=x,Person1FirstName=x,Person1Email=@",
	"Customer=C,Full Name=N,Email=E,Billing Country=L",
	"Customer=x,Company=C,Primary Contact=N,Main Email=E,CC Email=@,Bill to Country=L",
	"Deal - Title=x,Deal - Owner=x,Deal - Organization=C,Deal - Contact person=N,Person - Email - Home=@,Person - Email - Work=E,Organization - Country=L",
	"display_name=C,primary_contact_name=N,primary_contact_primary_email=E,address_1_country=L,created_by_name=x",
	"Display Name=N,Related Company=C,Email=E,Salesperson=x,Country=L",
	"First Name=G,Last Name=S,Company=C,Company Name for Emails=x,Email=E,Email Status=x,Country=x,Company Country=L",
	"Timestamp=x,What is your name?=N,Your company's name=C,Where can we reach you?=E,Country of incorporation=L",
	"Opportunity Name=x,Opportunity Owner Email=@,Account: Account Name=C,Contact: Full Name=N,Contact: Email=E,Billing Country (text only)=L",
	"Business Name=C,Contact Name=N,Contact Email Address=E,Country (ISO 2)=L",
	"Client Name=C,Contact=N,Email (required)=E,Country *=L",
	"Company Contact=N,Company=C,Email=E,Country=L",
	"Account Contact Name=N,Account=C,Account Contact Email=E,Country=L",
	"Record=N,Company > Name=C,Email addresses=E,Primary location > Country=L",
	"Kundennummer=x,Firmenname=C,Name=S,Vorname=G,E-Mail-Adresse=E,Land=L,Zuständiger Mitarbeiter=x",
	"Name des Unternehmens=C,Ansprechpartner/in=N,E-Mail (geschäftlich)=E,Land/Region=L",
	"Raison sociale=C,Nom=S,Prénom=G,Adresse e-mail=E,Pays/Région=L,Propriétaire du contact=x",
	"Nom de l'entreprise=C,Nom du contact=N,Courriel=E,Pays de facturation=L",
	"Nombre=G,Apellidos=S,Nombre de la empresa=C,Dirección de correo electrónico=E,País=L",
	"Ragione sociale=C,Nome=G,Cognome=S,Indirizzo email=E,Paese=L",
	"Razão social=C,Nome do contato=N,E-mail=E,País=L",
	"Bedrijfsnaam=C,Voornaam=G,Achternaam=S,E-mailadres=E,Land=L",
	"Företagsnamn=C,Förnamn=G,Efternamn=S,E-postadress=E,Land=L",
	"Nazwa firmy=C,Imię=G,Nazwisko=S,Adres e-mail=E,Kraj=L",
	"Název společnosti=C,Jméno=G,Příjmení=S,E-mail=E,Země=L",
	"Компания=C,Имя=G,Фамилия=S,Рабочий e-mail=E,Страна=L",
	"会社名=C,姓=S,名=G,メールアドレス=E,国=L",
	"Last Contact=9,Organization - People=9,Country Code=9,Lead Value=9,Organization - Name=C,First=G,Last=S,Billing Email=@,Email=E,Country=L",
	"Default Address Company=C,Company Location=x,Username=x,Contact=N,Email=E,Default Address Country Code=L",
	"Entreprise du contact=C,Contact de l'entreprise=N,E-mail=E,Pays=L",
	"Zugeordnetes Unternehmen=C,Vorname=G,Nachname=S,E-Mail=E,Land (Postanschrift)=L",
	"company.name=C,contact.name=N,contact.email=E,company.country=L",
}

func TestHeadersOfManyProgramsAndLanguages(t *testing.T) {
	for _, company := range []string{"Sample Ltd", "Samplewerk"} {
		values := map[string]string{
			"C": company, "G": "Ada", "S": "Okafor", "N": "Ada Okafor", "E": "ada@sample.example", "L": "Ireland",
			"x": "Chad", "9": "12", "@": "rep@crm.example",
		}
		for _, header := range headers {
			var top, row []string
			for column := range strings.SplitSeq(header, ",") {
				name, holds, _ := strings.Cut(column, "=")
				top, row = append(top, name), append(row, values[holds])
			}
			h, err := try(t, strings.Join(top, ",")+"\n"+strings.Join(row, ","), Options{})
			assert.NoError(t, err, header)
			assert.Equal(t, []string{company + "|Ada Okafor|ada@sample.example|IE"}, h.brief(), header)
		}
	}
}

func TestWhoseNameItIs(t *testing.T) {
	for text, want := range map[string]string{
		"Name,Email\nAda Okafor,a@b.example":                           "|Ada Okafor|a@b.example|",
		"Name,Email\nSample GmbH,a@b.example":                          "Sample GmbH||a@b.example|",
		"Name,Email,Industry\nSample,a@b.example,Toys":                 "Sample||a@b.example|",
		"Name,Country\nSample,UK":                                      "Sample|||GB",
		"Company,Name,Email\nSample,\"de Wit, Jan\",a@b.example":       "Sample|Jan de Wit|a@b.example|",
		"Company,Name,Email\nSample,\"Jan Wit, CFO\",a@b.example":      "Sample|Jan Wit, CFO|a@b.example|",
		"Company,Contact\nSample,Jan Wit (a@b.example)":                "Sample|Jan Wit|a@b.example|",
		"Company,Primary Contact\nSample,a@b.example":                  "Sample||a@b.example|",
		"Company,Email,Country\nSample,a@b.example; c@b.example,N/A":   "Sample||a@b.example|",
		"Company,Email - Work,Email - Home\nSample,,a@b.example":       "Sample||a@b.example|",
		"Bedrijf,Voornaam,Tussenvoegsel,Achternaam\nSample,Jan,de,Wit": "Sample|Jan de Wit||",
	} {
		assert.Equal(t, []string{want}, read(t, text).brief(), text)
	}
}

func TestEveryFieldIsRead(t *testing.T) {
	h := read(t, "Company,Country,Company No.,VAT ID,Web,Address Line 1,Address Line 2,City,ZIP,Email,Tel.,Time Zone,Beneficial Owner,"+
		"UBO date of birth,Source,Role,Notes,Record ID,Lead Source\n"+
		`Sample Ltd,UK,445790.0,="123456782",sample.example,1 Road,Unit 2,Leeds,LS1,a@b.example,'+44 20 7946 0958,London,Ada Okafor,`+
		"1980-04-02,Contract signed,CFO,Hello,7,Fair")
	a := h.entries[0].Application
	assert.Empty(t, h.entries[0].Problems)
	assert.Equal(t, onboarding.Company{
		Name: "Sample Ltd", Country: "GB", RegistrationNumber: "00445790", VATNumber: "GB123456782", Website: "https://sample.example",
		Address: "1 Road\nUnit 2\nLeeds\nLS1",
	}, a.Company)
	assert.Equal(t, onboarding.Contact{Email: "a@b.example", Phone: "+442079460958", TimeZone: "Europe/London"}, a.Contact)
	assert.Equal(t, []onboarding.Owner{{Name: "Ada Okafor", BirthDate: "1980-04-02"}}, a.Owners)
	assert.Equal(t, []string{"contract_signed", "Hello", `"7"`}, []string{string(a.Source), a.Notes, string(a.Custom["crm_id"])})
	assert.Equal(t, []string{"Role", "Lead Source"}, h.ignored)
}

func TestAMappingOverrulesTheHeaders(t *testing.T) {
	options := Options{Source: onboarding.TrialConversion}
	for _, text := range []string{"who pays=company.name", "Plan=custom.plan", "Country=ignore"} {
		m, err := columns.ParseMapping(text)
		require.NoError(t, err)
		options.Mappings = append(options.Mappings, m)
	}
	h, err := try(t, "Company,Who pays,Email,Plan,Country\nBrand,Sample Ltd,a@b.example,gold,UK", options)
	require.NoError(t, err)
	assert.Equal(t, []string{"Sample Ltd||a@b.example|"}, h.brief())
	assert.Equal(t, []string{"Company", "Country"}, h.ignored)
	assert.Equal(t, onboarding.TrialConversion, h.entries[0].Application.Source)
	assert.JSONEq(t, `"gold"`, string(h.entries[0].Application.Custom["plan"]))

	_, err = try(t, "Company,Email\nSample,a@b.example", options)
	assert.ErrorContains(t, err, `no column has the header "who pays"`)
	_, err = columns.ParseMapping("Firm=company")
	assert.ErrorContains(t, err, "company.name")
}
