/* secret_table.h explains the columns. docs/reference/scan-rules.md lists the providers, and says
 * which shapes are confirmed. The sources for those:
 *
 *   Doppler       "Auth Token Formats"
 *   Vault         "Tokens", under "Token formats": hvs., hvb., hvr. and s.
 *   Azure DevOps  Microsoft Purview's definition of the token
 *   Cloudflare    "Token formats", for the prefixes and 40 characters but not the checksum
 *   Bedrock       the README of AWS's token generator
 *   npm           its announcement of September 2021, for the prefix and the kind of checksum
 *   GitHub        its changelog of March 2021, for ghp_, gho_, ghu_, ghs_ and ghr_
 *   GitLab        "Token prefixes", for all that start with gl
 *   Vercel        its changelog, "Introducing new token formats and secret scanning"
 *   Stripe, Okta, Tavily, Grafana (eyJrIjoi) and Discord: an example in each API reference
 */
#include "lib/secret_table.h"

#include "lib/arena.h"

const struct secret_token secret_tokens[] = {
    {"1password-secret-key", "1Password Secret Key", "A3-",
     .shape = "<U6>-<U6>-<U5>-<U5>-<U5>-<U5>|<U6>-<U11>-<U5>-<U5>-<U5>"},
    {"1password-service-token", "1Password service account token", "ops_eyJ", .shape = "<p100+>"},
    {"adobe-client-secret", "Adobe client secret", "p8e-", .shape = "<u32>"},
    {"age-secret-key", "age identity", "AGE-SECRET-KEY-1", .shape = "<U58>",
     .checksum = CHECKSUM_BECH32},
    {"airtable-token", "Airtable personal access token", "pat", .shape = "<a14>.<h64>"},
    {"alibaba-access-key", "Alibaba Cloud access key ID", "LTAI", .shape = "<a12-20>"},
    {"anthropic-key", "Anthropic API key or token", "sk-ant-", .shape = "<l5-7>-<u32+>"},
    {"artifactory-token", "JFrog Artifactory key or token", "AKCp cmVmdGtuOjAx",
     .shape = "<a52-69>"},
    {"atlassian-token", "Atlassian API token", "ATATT3 ATCTT3", .shape = "<p100+>"},
    {"aws-a3t-access-key", "AWS access key ID of the A3T series", "A3T", .shape = "<U17>",
     .not_in_base64 = true},
    {"aws-access-key", "AWS access key ID", "AKIA ASIA ABIA ACCA", .shape = "<U16>", .loose = true},
    {"aws-bedrock-key", "Amazon Bedrock API key", "ABSK bedrock-api-key-", .shape = "<b100+>"},
    {"azure-client-secret", "Microsoft Entra client secret",
     "0Q~ 1Q~ 2Q~ 3Q~ 4Q~ 5Q~ 6Q~ 7Q~ 8Q~ 9Q~", .shape = "<p31-34>", .before = "<p3>"},
    {"azure-devops-token", "Azure DevOps personal access token", "AZDO", .shape = "<a4>",
     .before = "<a76>", .not_in_base64 = true},
    {"azure-storage-key", "Azure storage or messaging key",
     "AccountKey= SharedAccessKey=", .shape = "<b43-88>"},
    {"brevo-key", "Brevo API or SMTP key", "xkeysib- xsmtpsib-", .shape = "<h64>-<a16>"},
    {"buildkite-token", "Buildkite token", "bkua_", .shape = "<a40+>"},
    {"circleci-token", "CircleCI token", "CCIPAT_ CCIPRJ_", .shape = "<a21-22>_<h40>"},
    {"clojars-token", "Clojars deploy token", "CLOJARS_", .shape = "<h60>"},
    {"cloudflare-token", "Cloudflare API token or key", "cfut_ cfat_ cfk_", .shape = "<a40+>"},
    {"crates-token", "Rust crate registry token", "cio", .shape = "<a32>"},
    {"databricks-token", "Databricks token", "dapi", .shape = "<h32>"},
    {"digitalocean-token", "DigitalOcean token", "dop_v1_ doo_v1_ dor_v1_", .shape = "<h64>",
     .loose = true},
    /* It starts with a decimal id in base64. */
    {"discord-bot-token", "Discord bot token", "MT Mj Mz ND NT Nj Nz OD OT",
     .shape = "<a22-26>.<u6>.<u27-40>"},
    {"discord-webhook", "Discord webhook", "discord.com/api/webhooks/ discordapp.com/api/webhooks/",
     .shape = "<d17-20>/<u60+>"},
    {"docker-token", "Docker access token", "dckr_pat_ dckr_oat_", .shape = "<u27+>",
     .loose = true},
    {"doppler-token", "Doppler token", "dp.pt. dp.st. dp.ct. dp.sa. dp.said. dp.scim. dp.audit.",
     .shape = "<a40-44>|<u2-35>.<a40-44>"},
    {"duffel-token", "Duffel access token", "duffel_live_ duffel_test_", .shape = "<u43>|<e43>"},
    {"dynatrace-token", "Dynatrace token", "dt0c01. dt0s01. dt0s02. dt0s16.",
     .shape = "<a8-24>.<a64>"},
    {"easypost-key", "EasyPost API key", "EZAK EZTK", .shape = "<a54>"},
    {"figma-token", "Figma access token", "figd_", .shape = "<u40+>"},
    {"flutterwave-key", "Flutterwave secret key", "FLWSECK- FLWSECK_TEST-", .shape = "<h32>-X"},
    {"fly-token", "Fly.io token", "fo1_ fm1r_ fm1a_ fm2_", .shape = "<b100+>|<u43>"},
    {"frameio-token", "Frame.io token", "fio-u-", .shape = "<u64>|<e64>"},
    {"github-fine-grained-token", "GitHub fine-grained token", "github_pat_",
     .shape = "<a22>_<a59>|<w82>", .loose = true},
    {"github-token", "GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", .shape = "<a36>",
     .checksum = CHECKSUM_BASE62, .loose = true},
    {"github-refresh-token", "GitHub refresh token", "ghr_", .shape = "<a76>"},
    {"gitlab-token", "GitLab access token", "glpat-",
     .shape = "<u20+>|<u20+>.<l9>|<u20+>.<l2>.<l9>", .loose = true},
    {"gitlab-service-token", "GitLab deploy, runner, trigger or agent token",
     "gldt- glrt- glrtr- glwt- glptt- gloas- glagent- glsoat- glft- glimt- glcbt- glffct- "
     "GR1348941",
     .shape = "<u20+>"},
    {"google-api-key", "Google API key", "AIza", .shape = "<u35>", .loose = true},
    {"google-oauth-secret", "Google OAuth client secret", "GOCSPX-", .shape = "<u28>"},
    {"google-oauth-token", "Google OAuth access token", "ya29.", .shape = "<p40+>", .loose = true},
    {"grafana-api-key", "Grafana API key", "eyJrIjoi", .shape = "<b60+>"},
    {"grafana-cloud-token", "Grafana Cloud token", "glc_", .shape = "<b32+>"},
    {"grafana-service-token", "Grafana service account token", "glsa_", .shape = "<a32>_<h8>",
     .checksum = CHECKSUM_HEX},
    {"groq-key", "Groq API key", "gsk_", .shape = "<a52>", .loose = true},
    {"heroku-token", "Heroku API token", "HRKU-", .shape = "<u36+>"},
    {"hubspot-token", "HubSpot private app token", "pat-na1- pat-na2- pat-eu1-",
     .shape = "<h8>-<h4>-<h4>-<h4>-<h12>"},
    {"huggingface-token", "Hugging Face token", "hf_ api_org_", .shape = "<a34>", .loose = true},
    {"langsmith-key", "LangSmith API key", "lsv2_pt_ lsv2_sk_", .shape = "<h32>_<h10>"},
    {"linear-key", "Linear API key", "lin_api_", .shape = "<a40>"},
    {"mailchimp-key", "Mailchimp API key", "-us", .shape = "<d1-2>", .before = "<h32>"},
    {"mailgun-key", "Mailgun API key", "key-", .shape = "<h32>"},
    {"mapbox-secret-token", "Mapbox secret token", "sk.eyJ", .shape = "<u30+>.<u20+>"},
    {"meta-access-token", "Meta (Facebook) access token", "EAA", .shape = "<a90+>",
     .not_in_base64 = true},
    {"mongodb-service-secret", "MongoDB Atlas service account secret", "mdb_sa_sk_",
     .shape = "<u32+>"},
    {"netlify-token", "Netlify token", "nfp_ nfc_ nfo_ nfu_ nfb_", .shape = "<a36>"},
    {"newrelic-key", "New Relic key", "NRAK- NRII- NRIQ-", .shape = "<u27-32>"},
    {"notion-token", "Notion token", "ntn_ secret_", .shape = "<a43-46>"},
    {"npm-token", "npm access token", "npm_", .shape = "<a36>", .checksum = CHECKSUM_BASE62,
     .loose = true},
    {"nuget-key", "NuGet API key", "oy2", .shape = "<l43>"},
    {"okta-token", "Okta API token", "SSWS", .shape = " 00<e40>"},
    {"openai-key", "OpenAI API key", "sk-",
     .shape = "proj-<u40+>|svcacct-<u40+>|admin-<u40+>|<a48>", .loose = true},
    {"openrouter-key", "OpenRouter API key", "sk-or-v1-", .shape = "<h64>"},
    {"openshift-token", "OpenShift access token", "sha256~", .shape = "<u43>"},
    {"perplexity-key", "Perplexity API key", "pplx-", .shape = "<a48>"},
    {"pinecone-key", "Pinecone API key", "pcsk_", .shape = "<a5-7>_<a50+>"},
    {"planetscale-token", "PlanetScale token or password", "pscale_tkn_ pscale_pw_ pscale_oauth_",
     .shape = "<u32-64>|<p32-64>"},
    {"postman-key", "Postman API key", "PMAK-", .shape = "<h24>-<h34>"},
    {"prefect-key", "Prefect API key", "pnu_ pnb_", .shape = "<a36>"},
    {"pulumi-token", "Pulumi access token", "pul-", .shape = "<h40>"},
    {"pypi-token", "Python package index token", "pypi-AgE", .shape = "<u50+>"},
    {"readme-key", "ReadMe API key", "rdme_", .shape = "<l70>"},
    {"render-key", "Render API key", "rnd_", .shape = "<a28>"},
    {"replicate-token", "Replicate API token", "r8_", .shape = "<a37>"},
    {"rubygems-key", "RubyGems API key", "rubygems_", .shape = "<h48>"},
    {"salesforce-access-token", "Salesforce access token", "00D", .shape = "<a12-15>!<p40+>"},
    {"salesforce-refresh-token", "Salesforce refresh token", "5Aep", .shape = "<p60+>",
     .not_in_base64 = true},
    {"sendgrid-key", "SendGrid API key", "SG.", .shape = "<u22>.<u43>", .loose = true},
    {"sentry-token", "Sentry token", "sntrys_ sntryu_", .shape = "<h64>|eyJ<p60+>"},
    {"shippo-token", "Shippo API token", "shippo_live_ shippo_test_", .shape = "<h40>"},
    {"shopify-token", "Shopify token or shared secret", "shpat_ shpca_ shppa_ shpss_",
     .shape = "<h32>", .loose = true},
    {"slack-app-token", "Slack app-level token", "xapp-", .shape = "<d1>-<U9-12>-<d10-14>-<a32+>",
     .loose = true},
    {"slack-token", "Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc- xoxo-",
     .shape = "<d1-14>-<u20+>", .loose = true},
    {"slack-webhook", "Slack webhook", "hooks.slack.com/",
     .shape = "services/<U8-13>/<U8-13>/<a20+>|workflows/<p40+>|triggers/<p40+>"},
    {"sonar-token", "SonarQube token", "squ_ sqp_ sqa_", .shape = "<h40>"},
    {"sourcegraph-token", "Sourcegraph token", "sgp_", .shape = "<h40>|<a5-16>_<h40>"},
    {"square-access-token", "Square access token", "EAAA", .shape = "<u60>", .not_in_base64 = true},
    {"square-token", "Square token or secret", "sq0atp- sq0csp-", .shape = "<u22-43>"},
    {"stripe-key", "Stripe secret or restricted key",
     "sk_live_ rk_live_ sk_test_ rk_test_ sk_prod_ rk_prod_", .shape = "<a24+>", .loose = true},
    {"stripe-webhook-secret", "Stripe webhook signing secret", "whsec_", .shape = "<b32+>",
     .loose = true},
    {"supabase-key", "Supabase token or secret key", "sbp_ sb_secret_", .shape = "<h40>|<u31+>"},
    {"tailscale-key", "Tailscale key", "tskey-", .shape = "<l3-7>-<a10-20>-<a20+>"},
    {"tavily-key", "Tavily API key", "tvly-", .shape = "<a32+>|dev-<u32+>|prod-<u32+>"},
    {"teams-webhook", "Microsoft Teams webhook", "/IncomingWebhook/",
     .shape = "<h32>/<u36>/<u20+>|<h32>/<u36>"},
    {"teams-workflow-webhook", "Microsoft Teams or Power Automate workflow's signature",
     "run&sv=1.0&sig=", .shape = "<u43>"},
    {"telegram-bot-token", "Telegram bot token", ":AA", .shape = "<u32-33>", .before = "<d8-10>"},
    {"terraform-token", "HCP Terraform token", ".atlasv1.", .shape = "<u60+>|<e60+>",
     .before = "<a14>"},
    {"twilio-key", "Twilio API key SID", "SK", .shape = "<h32>"},
    {"typeform-token", "Typeform token", "tfp_", .shape = "<w40+>|<p59>"},
    {"vault-legacy-token", "Vault token of 1.9 or earlier", "s.", .shape = "<a24>",
     .needs_digit = true},
    {"vault-legacy-batch-token", "Vault batch token of 1.9 or earlier", "b.AAAAAQ",
     .shape = "<u60+>"},
    {"vault-token", "Vault token", "hvs. hvb. hvr.", .shape = "<u24+>", .loose = true},
    {"vercel-token", "Vercel token or API key", "vcp_ vci_ vca_ vcr_ vck_",
     .shape = "<a24+>|<u56>"},
    {"xai-key", "xAI API key", "xai-", .shape = "<a80>", .loose = true},

    /* For the redactor alone: `scan` has a detector of its own, or a stricter row above. */
    {.anchors = "eyJ AGE-SECRET-KEY- pypi-", .loose = true},
};

const unsigned secret_token_count = COUNT(secret_tokens);
_Static_assert(COUNT(secret_tokens) <= SECRET_TOKENS_MAX, "raise SECRET_TOKENS_MAX");

const struct secret_name secret_names[] = {
    {NAME_PASSWORD, "password passwd", .as_suffix = true},
    {NAME_PASSWORD,
     .words = "passphrase passwort passwordhash pgpassword dbpassword dbpass sshpass"},
    {NAME_PASSWORD, "pass pwd", .needs_qualifier = true},
    {NAME_PASSWORD,
     "requirepass masterauth storepass keypass smtppass adminpass rootpw bindpw psk "
     "passwords",
     .readers = READ_BY_SCAN_ONLY},
    {NAME_PASSWORD, "pw", .readers = READ_BY_SCAN_ONLY, .needs_qualifier = true},
    {NAME_SECRET, "secret token", .as_suffix = true},
    {NAME_SECRET, .words =
                      "secrets credential credentials apikey appkey accesskey secretkey "
                      "privatekey encryptionkey masterkey authkey licensekey clientsecret apitoken "
                      "authtoken accesstoken"},
    /* Git's user.signingkey only names a key, and Keybase is a program. */
    {NAME_SECRET, "signingkey keybase apikeys tokens creds", .readers = READ_BY_SCAN_ONLY},
    {NAME_KEY, "key auth", .needs_qualifier = true},
    {NAME_KEY, "keys pat", .readers = READ_OUTSIDE_SCAN, .needs_qualifier = true},
    {NAME_WEBHOOK, "webhook webhooks hook", .readers = READ_OUTSIDE_SCAN},
    {NAME_SESSION, "session cookie bearer jwt creds pw otp totp seed salt",
     .readers = READ_OUTSIDE_SCAN},
    {NAME_PUBLIC,
     "public pub sha hash digest checksum integrity fingerprint thumbprint nonce version cert "
     "certificate signature etag trace traceparent",
     .readers = READ_OUTSIDE_SCAN},
    /* A program makes each of these for itself, and it is worth nothing once that has ended. */
    {NAME_PUBLIC, "starship_session_key claude_code_messaging_token", .readers = READ_OUTSIDE_SCAN},

    {NAME_HARMLESS, .words =
                        "publickey pubkey publishablekey primarykey foreignkey cachekey sortkey "
                        "partitionkey idempotencykey objectkey hostkey gpgkey"},
    {NAME_HARMLESS,
     "pgpkey hotkey shortcutkey prefixkey metakey routingkey lookupkey groupkey "
     "leaderkey bindkey",
     .readers = READ_OUTSIDE_SCAN},
    {NAME_HARMLESS,
     "sitekey websocketkey publickeytoken pagetoken nexttoken continuationtoken paginationtoken "
     "clienttoken idempotencytoken synctoken oldpwd",
     .readers = READ_BY_SCAN_ONLY},
    {NAME_ABOUT,
     .words = "file path dir directory home url uri endpoint id name type sock socket helper "
              "command cmd limit count length size ttl timeout enabled disabled mode method store "
              "backend bindings map repeat delay layout provider"},
    {NAME_ABOUT,
     "ids pub public uuid guid suffix arn ref version hash sha digest checksum fingerprint "
     "thumbprint address "
     "header "
     "prefix pattern regex regexp format chars alphabet charset label field class algorithm",
     .readers = READ_BY_SCAN_ONLY},
    {NAME_VARIANT,
     "prod production live stage staging stg dev development qa uat test ci local old new "
     "current previous primary secondary backup default admin root ro rw readonly v value plain "
     "raw hex base b",
     .readers = READ_BY_SCAN_ONLY},
};

const unsigned secret_name_count = COUNT(secret_names);
