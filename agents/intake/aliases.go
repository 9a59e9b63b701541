package intake

// aliases holds the countries' names in common use that differ from CLDR's.
var aliases = map[string]string{
	"AE": "UAE|VAE|Emirates",
	"AT": "Republic of Austria|Republik Österreich",
	"BA": "Bosnia",
	"BN": "Brunei Darussalam",
	"BO": "Plurinational State of Bolivia",
	"CD": "Democratic Republic of the Congo|DR Congo|DRC",
	"CG": "Republic of the Congo",
	"CH": "Swiss Confederation|Svizra",
	"CI": "Ivory Coast|Elfenbeinküste",
	"CN": "People's Republic of China|PRC|Mainland China|Volksrepublik China",
	"CV": "Cabo Verde",
	"CZ": "Czech Republic|Czech Rep|Česká republika|Tschechische Republik|République tchèque|República Checa|República Tcheca|" +
		"Repubblica Ceca|Tsjechische Republiek|Republika Czeska",
	"DE": "Federal Republic of Germany|Bundesrepublik Deutschland|BRD",
	"FM": "Federated States of Micronesia",
	"GB": "UK|Great Britain|Britain|England|Scotland|Wales|Northern Ireland|England and Wales|Cymru|" +
		"United Kingdom of Great Britain and Northern Ireland|Großbritannien|Schottland|Nordirland|Grande-Bretagne|Angleterre|Écosse|" +
		"Gran Bretaña|Inglaterra|Escocia|Gran Bretagna|Inghilterra|Grã-Bretanha|Groot-Brittannië|Engeland|Anglia|Velká Británie|英国",
	"GR": "Hellas|Hellenic Republic",
	"HK": "Hong Kong|Hong Kong SAR|香港",
	"IE": "Republic of Ireland|Éire",
	"IR": "Islamic Republic of Iran",
	"KP": "Democratic People's Republic of Korea",
	"KR": "Republic of Korea|Korea Rep|한국|韓国",
	"LA": "Lao People's Democratic Republic",
	"MD": "Republic of Moldova",
	"MK": "North Macedonia|Republic of North Macedonia|Macedonia|Nordmazedonien|Macédoine du Nord",
	"MM": "Myanmar|Burma",
	"MO": "Macau|Macao|Macao SAR",
	"NL": "Holland|Hollande|Holanda|Olanda|Kingdom of the Netherlands",
	"PS": "Palestine|State of Palestine",
	"RU": "Russian Federation|Российская Федерация|Russische Föderation",
	"SA": "KSA|Kingdom of Saudi Arabia",
	"SG": "Republic of Singapore",
	"SK": "Slovak Republic|Slovenská republika",
	"SY": "Syrian Arab Republic",
	"SZ": "Eswatini",
	"TL": "East Timor",
	"TR": "Türkiye|Republic of Türkiye",
	"TW": "Taiwan, Province of China|Taiwan ROC",
	"TZ": "United Republic of Tanzania",
	"US": "United States of America|Vereinigte Staaten von Amerika|États-Unis d'Amérique|Estados Unidos de América|" +
		"Estados Unidos da América|EE. UU.|EUA|Stati Uniti d'America|Verenigde Staten van Amerika|США|アメリカ|米国",
	"VA": "Holy See|Vatican",
	"VE": "Bolivarian Republic of Venezuela",
	"VG": "BVI",
	"ZA": "Republic of South Africa|RSA",
}

// zoneNames holds the names that Windows and CRMs give to time zones, without the words "standard" and "time".
var zoneNames = map[string]string{
	"eastern": "America/New_York", "central": "America/Chicago", "mountain": "America/Denver", "pacific": "America/Los_Angeles",
	"us mountain": "America/Phoenix", "alaskan": "America/Anchorage", "hawaiian": "Pacific/Honolulu", "atlantic": "America/Halifax",
	"e. south america": "America/Sao_Paulo", "gmt": "Europe/London", "british": "Europe/London", "w. europe": "Europe/Berlin",
	"romance": "Europe/Paris", "central europe": "Europe/Budapest", "central european": "Europe/Warsaw", "fle": "Europe/Kyiv",
	"gtb": "Europe/Bucharest", "russian": "Europe/Moscow", "turkey": "Europe/Istanbul", "israel": "Asia/Jerusalem",
	"south africa": "Africa/Johannesburg", "arabian": "Asia/Dubai", "india": "Asia/Kolkata", "china": "Asia/Shanghai",
	"japan": "Asia/Tokyo", "korea": "Asia/Seoul", "aus eastern": "Australia/Sydney", "e. australia": "Australia/Brisbane",
	"w. australia": "Australia/Perth", "new zealand": "Pacific/Auckland", "coordinated universal": "UTC",
}
