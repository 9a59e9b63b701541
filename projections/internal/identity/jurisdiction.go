package identity

import (
	"strings"
	"sync"

	"golang.org/x/text/language"
	"golang.org/x/text/language/display"
)

// jurisdiction names a register of companies. The region is empty in a country that has only one.
type jurisdiction struct{ country, region string }

// regional holds the countries where states, provinces, emirates or courts each number their own companies, with
// the codes and names of those that have both.
var regional = map[string]string{
	"AE": "AZ Abu Dhabi,AJ Ajman,DU Dubai,FU Fujairah,RK Ras Al Khaimah,SH Sharjah,UQ Umm Al Quwain",
	"CA": "AB Alberta,BC British Columbia,MB Manitoba,NB New Brunswick,NL Newfoundland and Labrador,NS Nova Scotia," +
		"NT Northwest Territories,NU Nunavut,ON Ontario,PE Prince Edward Island,QC Quebec,SK Saskatchewan,YT Yukon",
	"DE": "München Munich,München Muenchen,Köln Cologne,Köln Koeln,Nürnberg Nuremberg,Düsseldorf Duesseldorf," +
		"Frankfurt Frankfurt am Main,Berlin Charlottenburg,Berlin Berlin Charlottenburg",
	"MX": "",
	"US": "AL Alabama,AK Alaska,AZ Arizona,AR Arkansas,CA California,CO Colorado,CT Connecticut,DE Delaware," +
		"DC District of Columbia,FL Florida,GA Georgia,HI Hawaii,ID Idaho,IL Illinois,IN Indiana,IA Iowa,KS Kansas," +
		"KY Kentucky,LA Louisiana,ME Maine,MD Maryland,MA Massachusetts,MI Michigan,MN Minnesota,MS Mississippi," +
		"MO Missouri,MT Montana,NE Nebraska,NV Nevada,NH New Hampshire,NJ New Jersey,NM New Mexico,NY New York," +
		"NC North Carolina,ND North Dakota,OH Ohio,OK Oklahoma,OR Oregon,PA Pennsylvania,PR Puerto Rico,RI Rhode Island," +
		"SC South Carolina,SD South Dakota,TN Tennessee,TX Texas,UT Utah,VT Vermont,VA Virginia,WA Washington," +
		"WV West Virginia,WI Wisconsin,WY Wyoming",
}

var regionCodes = sync.OnceValue(func() map[jurisdiction]string {
	codes := map[jurisdiction]string{}
	for country, regions := range regional {
		for region := range strings.SplitSeq(regions, ",") {
			code, name, _ := strings.Cut(region, " ")
			codes[jurisdiction{country, compact(name)}] = compact(code)
		}
	}
	return codes
})

func jurisdictionOf(country, region string) jurisdiction {
	j := jurisdiction{country: countryCode(country)}
	if _, matters := regional[j.country]; !matters {
		return j
	}
	j.region = compact(strings.TrimPrefix(strings.ToUpper(strings.TrimSpace(region)), j.country+"-"))
	for _, title := range []string{"STATEOF", "COMMONWEALTHOF", "PROVINCEOF", "AMTSGERICHT"} {
		j.region = strings.TrimPrefix(j.region, title)
	}
	if code, named := regionCodes()[j]; named {
		j.region = code
	}
	return j
}

// countryNames holds the regions of CLDR by their English names, and by others that people often write.
var countryNames = sync.OnceValue(func() map[string]string {
	codes := map[string]string{}
	for _, region := range language.Supported.Regions() {
		codes[compact(display.English.Regions().Name(region))] = region.Canonicalize().String()
	}
	for code, names := range map[string]string{
		"GB": "UK GREATBRITAIN BRITAIN ENGLAND SCOTLAND WALES NORTHERNIRELAND ENGLANDANDWALES", "US": "UNITEDSTATESOFAMERICA",
		"AE": "UAE", "CZ": "CZECHREPUBLIC", "DE": "DEUTSCHLAND", "HK": "HONGKONG", "IE": "REPUBLICOFIRELAND", "NL": "HOLLAND THENETHERLANDS",
	} {
		for name := range strings.FieldsSeq(names) {
			codes[name] = code
		}
	}
	delete(codes, "")
	return codes
})

// countryCode returns "" for a country that it does not know. Intake knows more, and its record soon follows.
func countryCode(country string) string {
	country = compact(country)
	if code, named := countryNames()[country]; named {
		return code
	}
	if region, err := language.ParseRegion(country); err == nil {
		return region.Canonicalize().String()
	}
	return ""
}

type likeness int

const (
	same likeness = iota
	unknown
	different
)

// compare takes two applications that both leave something out to mean the same by it.
func (j jurisdiction) compare(other jurisdiction) likeness {
	switch {
	case j == other:
		return same
	case differ(j.country, other.country), differ(j.region, other.region):
		return different
	}
	return unknown
}
