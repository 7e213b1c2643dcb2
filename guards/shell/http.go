package shell

import (
	"slices"
	"strings"
)

// An endpoint is a kind of API at which a DELETE request destroys something. One to any other address passes.
type endpoint struct {
	// marks are parts of a URL, with spaces between.
	marks string
	// example is blocked and twin passes.
	example, twin string
}

var endpoints = []endpoint{
	{`.googleapis.com/ .amazonaws.com/ management.azure.com/ api.digitalocean.com/ api.hetzner.cloud/ api.linode.com/ api.vultr.com/`,
		`curl -X DELETE https://api.digitalocean.com/v2/droplets/1`, `curl https://api.digitalocean.com/v2/droplets/1`},
	{`api.cloudflare.com/ api.fastly.com/ api.dnsimple.com/ api.godaddy.com/ api.nsone.net/`,
		`curl -XDELETE https://api.cloudflare.com/client/v4/zones/1`, `curl -XGET https://api.cloudflare.com/client/v4/zones/1`},
	{`api.vercel.com/ api.netlify.com/ api.heroku.com/ api.render.com/ api.machines.dev/ api.supabase.com/ console.neon.tech/ .firebaseio.com/`,
		`http DELETE api.heroku.com/apps/shop`, `http GET api.heroku.com/apps/shop`},
	{`api.github.com/ api.bitbucket.org/ /api/v4/projects/ /api/v4/groups/ circleci.com/api/`,
		`curl --request DELETE https://api.github.com/repos/acme/shop`, `curl -X DELETE https://api.github.com/repos/acme/shop/issues/comments/1`},
	{`:9200/ .es.io .found.io .algolia.net/ :7700/indexes :7700/keys :8108/collections :6333/collections api.pinecone.io/ :5984/`,
		`curl -X DELETE search.example:9200/orders`, `curl -X DELETE search.example:9200/orders/_doc/1`},
	{`:15672/api/ :8083/connectors :8081/subjects :8001/services :8001/routes :8001/consumers :8001/upstreams :8001/plugins :8500/v1/ :8200/v1/`,
		`wget --method=DELETE http://mq.example:15672/api/vhosts/shop`, `curl -X DELETE http://app.example:8001/items/1`},
	{`api.datadoghq. api.pagerduty.com/ api.newrelic.com/ sentry.io/api/ .grafana.net/api/ /api/dashboards/uid/ :8089/services`,
		`curl -X DELETE https://api.pagerduty.com/services/1`, `curl https://api.pagerduty.com/services`},
	{`api.stripe.com/ connect.squareup.com/ api.sendgrid.com/ api.mailgun.net/ api.postmarkapp.com/ .twilio.com/ .auth0.com/api/ .okta.com/api/`,
		`curl -X DELETE https://api.stripe.com/v1/customers/1`, `curl https://api.stripe.com/v1/customers/1`},
	{`app.launchdarkly.com/api/ api.split.io/ /api/admin/projects/ api.doppler.com/`,
		`curl -X DELETE https://app.launchdarkly.com/api/v2/projects/shop`, `curl https://app.launchdarkly.com/api/v2/projects`},
}

var (
	// smallThings are in the URL of what is deleted in everyday work.
	smallThings = strings.Fields(`/comments/ /notes/ /reactions /labels/ /assignees /requested_reviewers /starred/ /subscription/ /caches
		/_doc/ /documents/ /_search/scroll /_pit`)
	// wipingPaths destroy with any method.
	wipingPaths = strings.Fields(`/_delete_by_query /admin/tsdb/delete_series /dodelete`)

	curlUsage = usage{"XHdouAFTbcemwx", "request header data data-raw data-binary json output user url"}
)

func deletesOverHTTP(c command) bool {
	switch c.name {
	case "curl":
		p := curlUsage.parse(c.args)
		return destroysAt(slices.Concat(p.operands, p.values("--url")), isDelete(p.values("-X", "--request")))
	case "wget":
		p := usage{"O", "method header"}.parse(c.args)
		return destroysAt(p.operands, isDelete(p.values("--method")))
	case "http", "https", "xh":
		return destroysAt(c.args, isDelete(c.args))
	case "gh", "glab", "az":
		// These know their own service's address.
		p := usage{"Xm", "method"}.parse(c.args)
		callsAPI := p.operand(0) == "api" || p.operand(0) == "rest"
		return callsAPI && isDelete(p.values("-X", "-m", "--method")) && !holdsAny(joined(p.operands).text, smallThings)
	}
	return false
}

func isDelete(methods []arg) bool {
	return slices.ContainsFunc(methods, func(a arg) bool { return strings.EqualFold(a.text, "delete") })
}

func destroysAt(urls []arg, deletes bool) bool {
	return slices.ContainsFunc(urls, func(a arg) bool {
		url, _, _ := strings.Cut(strings.ToLower(a.text), "?")
		if !strings.Contains(url, "/") {
			return false
		}
		if slices.ContainsFunc(wipingPaths, func(end string) bool { return strings.HasSuffix(url, end) }) {
			return true
		}
		return deletes && !holdsAny(url, smallThings) && slices.ContainsFunc(endpoints, func(e endpoint) bool { return e.marksURL(url) })
	})
}

func (e endpoint) marksURL(url string) bool {
	for mark := range strings.FieldsSeq(e.marks) {
		if strings.Contains(url, mark) {
			return true
		}
	}
	return false
}

func holdsAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
