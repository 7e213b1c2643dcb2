package shell

// hostingRemovals delete what runs on a hosting platform, and its domains.
var hostingRemovals = []removal{
	{`heroku`, `destroy|*:destroy|domains:clear|domains:remove`, `heroku apps:destroy shop`, `heroku apps:info shop`},
	{`vercel`, `remove|rm`, `vercel remove shop`, `vercel ls`},
	{`vercel`, `project|projects|domains|dns|env|alias|certs rm|remove`, `vercel domains rm example.org`, `vercel domains ls`},
	{`netlify ntl`, `sites:delete|env:unset|blobs:delete`, `netlify sites:delete 1`, `netlify sites:list`},
	{`fly flyctl`, `destroy`, `fly destroy shop`, `fly status`},
	{`fly flyctl`, `apps|volumes|volume|vol|machine|machines|redis|storage|orgs|mpg destroy|delete|rm|remove`,
		`fly volumes destroy vol_1`, `fly volumes list`},
	{`railway`, `delete|down`, `railway down -y`, `railway logs`},
	{`railway render koyeb`, `*|!run delete|remove|rm`, `railway volume delete -v data`, `railway volume list`},
	{`wrangler`, `delete`, `npx wrangler@latest delete shop`, `npx wrangler@latest deploy`},
	{`wrangler`, `*|!kv:key ... delete`, `wrangler r2 bucket delete demo`, `wrangler r2 bucket list`},
	{`firebase`, `*:delete|hosting:disable|*:destroy|ext:uninstall`, `firebase functions:delete api`, `firebase functions:list`},
	{`fastly`, `* delete`, `fastly service delete --service-id 1`, `fastly service list`},
	{`cf`, `delete|delete-*`, `cf delete-space prod`, `cf spaces`},
	{`dokku`, `*:destroy`, `dokku postgres:destroy shop`, `dokku postgres:info shop`},
	{`kamal`, `remove`, `kamal remove -y`, `kamal details`},
	{`cli53`, `delete|rrdelete|rrpurge`, `cli53 rrpurge example.org`, `cli53 export example.org`},
	{`flarectl cloudflared`, `dns|zone|tunnel delete`,
		`flarectl dns delete --zone example.org --id 1`, `flarectl dns list --zone example.org`},
	{`pdnsutil`, `delete-zone|clear-zone|delete-rrset`, `pdnsutil delete-zone example.org`, `pdnsutil list-zone example.org`},
}

// codeHostRemovals are those of code hosts, CI services and registries.
var codeHostRemovals = []removal{
	{`gh glab tea`, `repo|repos|release|issue|gist|project|label delete|archive`,
		`gh repo delete acme/shop --yes`, `gh issue create --title delete`},
	{`gh glab`, `secret|variable|ssh-key|gpg-key|deploy-key|run|ci delete|remove`, `gh secret delete TOKEN`, `gh secret list`},
	{`gh`, `repo deploy-key delete`, `gh repo deploy-key delete 1`, `gh repo deploy-key list`},
	{`gitlab-runner`, `unregister`, `gitlab-runner unregister --all-runners`, `gitlab-runner list`},
	{`circleci`, `context delete|remove-secret`, `circleci context delete github acme prod`, `circleci context list github acme`},
	{`jenkins-cli`, `delete-*`, `jenkins-cli delete-job shop`, `jenkins-cli list-jobs`},
	{`npm pnpm`, `unpublish`, `npm unpublish shop --force`, `npm unpublish shop --dry-run`},
	{`gem cargo`, `yank !--undo`, `cargo yank --version 1.0.0`, `cargo yank --version 1.0.0 --undo`},
	{`crane skopeo`, `delete`, `crane delete images.example/shop:1`, `crane digest images.example/shop:1`},
}

// secretRemovals delete secrets and keys, which often have no other copy.
var secretRemovals = []removal{
	{`vault bao consul`, `delete`, `vault delete secret/shop`, `vault read secret/shop`},
	{`vault bao consul`, `kv|policy|secrets|auth|namespace delete|destroy|disable`, `vault secrets disable shop`, `vault secrets list`},
	{`vault bao`, `kv metadata delete`, `vault kv metadata delete secret/shop`, `vault kv metadata get secret/shop`},
	{`vault bao`, `lease revoke -prefix`, `vault lease revoke -prefix aws/`, `vault lease lookup aws/1`},
	{`op`, `item|vault|document|user|group delete|remove|rm`, `op vault delete Shop`, `op vault list`},
	{`doppler infisical bws`, `secret|secrets|project|projects|configs|environments delete`,
		`doppler projects delete shop`, `doppler projects get shop`},
	{`bw chamber`, `delete`, `bw delete item 1`, `bw get item 1`},
	{`gpg gpg2`, `--delete-secret-*`, `gpg --delete-secret-keys kim`, `gpg --list-secret-keys`},
}

// operationsRemovals are those of gateways, monitoring, feature flags, accounts and payments.
var operationsRemovals = []removal{
	{`deck`, `... reset`, `deck gateway reset`, `deck gateway dump`},
	{`apigeecli ldcli newrelic dog pd auth0`, `*|!config ... delete`, `ldcli flags delete --flag beta`, `ldcli flags list`},
	{`splunk`, `remove|clean index|eventdata|all`, `splunk clean eventdata -index main`, `splunk list index`},
	{`stripe`, `delete`, `stripe delete /v1/customers/1`, `stripe get /v1/customers/1`},
	{`stripe`, `* delete`, `stripe products delete 1`, `stripe products list`},
	{`twilio`, `api:*|!*:list|!*:fetch|!*:create|!*:update`, `twilio api:core:keys:remove --sid 1`, `twilio api:core:keys:list`},
	{`temporal airflow`, `... namespace|db|dags delete|reset`, `airflow db reset -y`, `airflow db check`},
}
