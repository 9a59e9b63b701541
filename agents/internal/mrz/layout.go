package mrz

// Layout is one of the shapes that ICAO Doc 9303 gives a zone.
type Layout string

// The layouts: identity cards, larger cards, passports, and the two sizes of visa.
const (
	TD1  Layout = "TD1"
	TD2  Layout = "TD2"
	TD3  Layout = "TD3"
	MRVA Layout = "MRV-A"
	MRVB Layout = "MRV-B"
)

// span is a run of positions in a zone's lines, once they are joined.
type span struct{ from, to int }

func (s span) of(text string) string { return text[s.from:s.to] }

// check is a check digit, and the spans that it covers.
type check struct {
	name  string
	digit int
	over  []span
}

// plan says where a layout keeps each field. The code and the issuing state open every layout.
type plan struct {
	layout                                             Layout
	lines, width                                       int
	name, number, nationality, birth, expiry, optional span
	sex                                                int
	// extra holds the checks beyond those of the number and the two dates, which follow their fields.
	extra []check
}

var (
	codeSpan  = span{0, 2}
	stateSpan = span{2, 5}
)

var plans = []plan{
	{
		layout: TD1, lines: 3, width: 30,
		number: span{5, 14}, optional: span{15, 30}, birth: span{30, 36}, sex: 37, expiry: span{38, 44},
		nationality: span{45, 48}, name: span{60, 90},
		extra: []check{{CheckComposite, 59, []span{{5, 37}, {38, 45}, {48, 59}}}},
	},
	twoLines(TD2, 36, 35, check{CheckComposite, 71, []span{{36, 46}, {49, 56}, {57, 71}}}),
	twoLines(TD3, 44, 42,
		check{CheckPersonalNumber, 86, []span{{72, 86}}},
		check{CheckComposite, 87, []span{{44, 54}, {57, 64}, {65, 87}}}),
	twoLines(MRVA, 44, 44),
	twoLines(MRVB, 36, 36),
}

func twoLines(layout Layout, width, optionalEnd int, extra ...check) plan {
	second := func(from, to int) span { return span{width + from, width + to} }
	return plan{
		layout: layout, lines: 2, width: width, name: span{5, width},
		number: second(0, 9), nationality: second(10, 13), birth: second(13, 19), sex: width + 20,
		expiry: second(21, 27), optional: second(28, optionalEnd), extra: extra,
	}
}

// opensWith tells visas, whose code starts with V, from the other layouts of their sizes.
func (p plan) opensWith(code byte) bool {
	return p.layout == TD1 || (p.layout == MRVA || p.layout == MRVB) == (code == 'V')
}

// numberCheck finds the document number. On a card, a number of more than nine characters has a filler in place of
// its check digit, and goes on in the optional data, where the digit follows it.
func (p plan) numberCheck(text string) check {
	if text[p.number.to] == filler && (p.layout == TD1 || p.layout == TD2) {
		end := p.optional.from
		for end < p.optional.to && text[end] != filler {
			end++
		}
		if end > p.optional.from+1 {
			return check{CheckDocumentNumber, end - 1, []span{p.number, {p.optional.from, end - 1}}}
		}
	}
	return check{CheckDocumentNumber, p.number.to, []span{p.number}}
}

func (p plan) checks(text string) []check {
	return append([]check{
		p.numberCheck(text),
		{CheckBirthDate, p.birth.to, []span{p.birth}},
		{CheckExpiryDate, p.expiry.to, []span{p.expiry}},
	}, p.extra...)
}

func (c check) covered(text string) string {
	covered := ""
	for _, s := range c.over {
		covered += s.of(text)
	}
	return covered
}

func (c check) holds(text string) bool {
	covered := c.covered(text)
	if text[c.digit] == filler {
		return trim(covered) == "" // a field that is not used may leave its digit out
	}
	return text[c.digit] == checkDigit(covered)
}

func (p plan) failed(text string) []string {
	var names []string
	for _, c := range p.checks(text) {
		if !c.holds(text) {
			names = append(names, c.name)
		}
	}
	return names
}

// checkDigit returns the check digit of a field that is written in the zone's alphabet.
func checkDigit(field string) byte {
	sum := 0
	for i := range len(field) {
		value := 0
		switch c := field[i]; {
		case c >= 'A':
			value = int(c-'A') + 10
		case c != filler:
			value = int(c - '0')
		}
		sum += value * [...]int{7, 3, 1}[i%3]
	}
	return byte('0' + sum%10)
}
