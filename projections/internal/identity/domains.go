package identity

import (
	"net/netip"
	"strings"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
)

func set(words string) map[string]bool {
	members := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}

var (
	// sharedBrands give out mailboxes or pages under many suffixes, as with yahoo.co.uk and yahoo.fr.
	sharedBrands = set(`aol amazon ebay gmail gmx google googlemail hotmail outlook protonmail tiscali yahoo yandex yelp`)
	// sharedDomains are those of mailbox providers, relays, networks and directories, and the ones kept for examples.
	sharedDomains = set(`
		126.com 139.com 163.com abv.bg alice.it aliyun.com aon.at arcor.de att.net bell.net bellsouth.net bigpond.com
		bigpond.net.au bk.ru bluewin.ch blueyonder.co.uk bol.com.br btconnect.com btinternet.com btopenworld.com centrum.cz
		charter.net comcast.net cox.net daum.net disroot.org docomo.ne.jp duck.com earthlink.net eircom.net email.com email.cz
		fastmail.com fastmail.fm foxmail.com free.fr freemail.hu freenet.de frontier.com guerrillamail.com hanmail.net
		hetnet.nl hey.com home.nl hushmail.com i.ua icloud.com iinet.net.au inbox.lv inbox.ru interia.pl juno.com kakao.com
		kpnmail.nl laposte.net libero.it list.ru live.at live.be live.ca live.co.uk live.com live.com.au live.de live.dk
		live.fr live.ie live.it live.nl live.no live.se mac.com mail.com mail.de mail.ru mailbox.org mailfence.com
		mailinator.com me.com mozmail.com msn.com mweb.co.za nate.com naver.com neuf.fr ntlworld.com o2.pl onet.pl online.no
		op.pl optonline.net optusnet.com.au orange.fr passmail.net planet.nl pm.me pobox.com posteo.de posteo.net proton.me
		qq.com rambler.ru rediffmail.com rocketmail.com rogers.com runbox.com sapo.pt sbcglobal.net seznam.cz sfr.fr shaw.ca
		sina.cn sina.com sky.com skynet.be sohu.com sympatico.ca t-online.de talktalk.net telenet.be telia.com telus.net
		terra.com.br tin.it tuta.com tuta.io tutamail.com tutanota.com tutanota.de ukr.net uol.com.br verizon.net virgilio.it
		virgin.net virginmedia.com walla.co.il wanadoo.fr web.de wp.pl xs4all.nl xtra.co.nz yeah.net ymail.com yopmail.com
		ziggo.nl zoho.com zohomail.com zohomail.eu appleid.com
		about.me alibaba.com behance.net bit.ly calendly.com crunchbase.com etsy.com facebook.com fb.com fb.me g.page
		github.com gitlab.com goo.gl instagram.com linkedin.com linktr.ee medium.com notion.so pinterest.com t.me tiktok.com
		tinyurl.com twitter.com vk.com wa.me wikipedia.org x.com xing.com yell.com youtu.be youtube.com`)
	// hosts give each customer a name beneath their own, and are missing from the Public Suffix List.
	hosts = set(`
		bigcartel.com business.site example.com example.net example.org godaddysites.com jimdo.com jimdofree.com
		jimdosite.com mystrikingly.com onmicrosoft.com squarespace.com substack.com tumblr.com webnode.page weebly.com
		wix.com wordpress.com`)
)

// domainsOf returns the domains that are the company's own, of its website and of its contact's address.
func domainsOf(website, email string) (domains []string) {
	if _, rest, hasScheme := strings.Cut(website, "://"); hasScheme {
		website = rest
	}
	if end := strings.IndexAny(website, "/?#:"); end >= 0 {
		website = website[:end]
	}
	for _, host := range []string{website, email} {
		if own := ownDomain(host[strings.LastIndexByte(host, '@')+1:]); own != "" {
			domains = append(domains, own)
		}
	}
	return domains
}

func ownDomain(host string) string {
	const maxHostBytes = 1000
	if len(host) > maxHostBytes {
		return ""
	}
	host, err := idna.Lookup.ToASCII(strings.Trim(strings.TrimSpace(host), ".>"))
	if _, notAddress := netip.ParseAddr(host); err != nil || notAddress == nil {
		return ""
	}
	host = strings.TrimPrefix(host, "www.")
	domain, err := publicsuffix.EffectiveTLDPlusOne(host)
	brand, _, _ := strings.Cut(domain, ".")
	switch {
	case err != nil || sharedBrands[brand] || sharedDomains[domain] || hosts[host] || strings.HasSuffix(host, ".service.gov.uk"):
		return ""
	case hosts[domain]:
		customer := strings.TrimSuffix(host, "."+domain)
		return customer[strings.LastIndexByte(customer, '.')+1:] + "." + domain
	}
	return domain
}
