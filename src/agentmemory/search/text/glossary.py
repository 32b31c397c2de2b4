"""Words that programmers use for one another, which a general model of English does not know."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache

# Any word of a group stands for the others. Plain prefixes, as in "config", need no entry,
# unless they have only three letters.
_SAME = """
a11y,accessibility arg,argument,param,parameter attr,attribute auth,authentication,login,signin
avg,average,mean bool,boolean btn,button cmd,command col,column config,cfg,setting ctx,context
db,database del,delete,remove,drop dep,deps,dependency dest,dst,destination
dir,directory,folder doc,docs,documentation dup,duplicate e2e,end-to-end env,environment
err,error,exception fn,func,function flaky,intermittent hang,freeze,stuck i18n,l10n,localization
idx,index img,image,picture,photo int,integer js,javascript k8s,kubernetes len,length lib,library
max,maximum min,minimum msg,message num,number obj,object oom,out-of-memory pg,postgres,postgresql
pkg,package pwd,passwd,password regex,regexp req,request revert,rollback,undo src,source str,string
tls,ssl,https tmp,temp,temporary ts,typescript tz,timezone upgrade,bump url,uri var,variable
ws,websocket yaml,yml
"""
# A question names the kind of thing, and the record that answers it names the thing.
_KINDS = """
auth,authentication,authorization,login:jwt,oauth,oauth2,oidc,openid,saml,sso,ldap,passkey
browser:chrome,chromium,firefox,safari,webkit bundler:webpack,vite,rollup,esbuild,parcel
cache:redis,memcached,valkey ci:jenkins,circleci,buildkite,travis cloud:aws,gcp,azure
compression:gzip,zstd,brotli,bzip2 container:docker,podman,dockerfile
database,db:postgres,postgresql,mysql,mariadb,sqlite,mongodb,dynamodb,cassandra,clickhouse
formatter:prettier,gofmt,rustfmt,biome framework:django,flask,fastapi,rails,react,vue,svelte,angular
hash:md5,sha1,sha256,bcrypt,scrypt,argon2
lint,linter:ruff,flake8,pylint,eslint,clippy,golangci,biome
metric,monitoring:prometheus,grafana,datadog,sentry,opentelemetry
orm:sqlalchemy,prisma,drizzle,hibernate,typeorm,gorm os:linux,macos,ubuntu,debian
package:npm,pnpm,yarn,pip,cargo,maven,gradle payment:stripe,paypal,adyen
proxy:nginx,haproxy,envoy,caddy,traefik queue,broker:rabbitmq,kafka,sqs,celery,nats
token:jwt,bearer typecheck,typing:mypy,pyright,tsc
"""


@cache
def related_terms(stem: Callable[[str], str]) -> dict[str, list[str]]:
    """For a query's term, the terms that a record may have in its place."""
    related: dict[str, set[str]] = defaultdict(set)
    for entry in (*_SAME.split(), *_KINDS.split()):
        asked, _, written = entry.partition(":")
        for word in asked.split(","):
            related[stem(word)].update(map(stem, (written or asked).split(",")))
    return {term: sorted(others - {term}) for term, others in related.items()}
