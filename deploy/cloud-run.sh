#!/usr/bin/env bash
# Builds this checkout and serves it on Cloud Run. Run it again to update. See docs/deploy.md.
set -euo pipefail
cd "$(dirname "$0")/.."

project=${1:?usage: deploy/cloud-run.sh PROJECT [REGION]}
region=${2:-us-central1}
service=${SERVICE:-tenon}
: "${TENON_MODEL:?set it, such as to openai/gpt-6.2-sol}"
provider=$(tr 'a-z-' 'A-Z_' <<<"${TENON_MODEL%%/*}")
account=$service-server@$project.iam.gserviceaccount.com
export CLOUDSDK_CORE_PROJECT=$project CLOUDSDK_CORE_DISABLE_PROMPTS=1

exists() { gcloud "$@" >/dev/null 2>&1; }
secret_for() { tr 'A-Z_' 'a-z-' <<<"$service-$1"; }

# Cloud Run replaces an instance whenever it likes, and the disk goes with it. So nothing is made until each thing on
# that disk has a place that lasts, or MAY_LOSE names it.
refused=
require() {
  [[ ,${MAY_LOSE:-}, == *,$1,* ]] && return
  echo "Cloud Run would lose $1 whenever it replaces an instance. $2, or accept that by listing $1 in MAY_LOSE." >&2
  refused=yes
}
[[ -n ${DATABASE_URL:-} ]] || exists secrets describe "$(secret_for DATABASE_URL)" ||
  require turns 'Set DATABASE_URL to a PostgreSQL database'
deployed=$(gcloud run services describe "$service" --region="$region" --format=yaml 2>/dev/null || true)
[[ "${*:3} $deployed" =~ (mount-path=|mountPath:\ )/data/?($|[,[:space:]]) ]] ||
  require files 'Mount an NFS share at /data'
if [[ -n $refused ]]; then
  echo 'Nothing was deployed. See docs/deploy.md.' >&2
  exit 2
fi

# A new service account takes a while to be known everywhere.
grant() {
  for _ in 1 2 3 4 5 6; do
    gcloud "$@" --member="serviceAccount:$account" >/dev/null && return
    sleep 10
  done
  return 1
}

# Hands a variable to the service through Secret Manager, and never on a command line. An unset one keeps its value.
secrets=()
keep() {
  local name
  name=$(secret_for "$1")
  if [[ -n ${!1:-} ]]; then
    exists secrets describe "$name" || gcloud secrets create "$name"
    printf %s "${!1}" | gcloud secrets versions add "$name" --data-file=-
  fi
  exists secrets describe "$name" || return 0
  grant secrets add-iam-policy-binding "$name" --role=roles/secretmanager.secretAccessor
  secrets+=("$1=$name:latest")
}

gcloud services enable {run,cloudbuild,artifactregistry,secretmanager,storage,iam}.googleapis.com
exists iam service-accounts describe "$account" || gcloud iam service-accounts create "$service-server"
exists secrets describe "$(secret_for TENON_TOKEN)" || TENON_TOKEN=${TENON_TOKEN:-$(od -An -v -N32 -tx1 /dev/urandom | tr -d ' \n')}
for variable in TENON_TOKEN "${provider}_API_KEY" "${provider}_BASE_URL" DATABASE_URL JWT_SECRET; do keep "$variable"; done

flags=()
if exists secrets describe "$(secret_for DATABASE_URL)"; then
  variables=TENON_CONFIG=/etc/tenon/fleet.yaml
  flags+=(--min-instances=1 --max-instances="${MAX_INSTANCES:-10}")
else
  bucket=gs://$project-$service-sessions
  exists storage buckets describe "$bucket" ||
    gcloud storage buckets create "$bucket" --location="$region" --uniform-bucket-level-access --public-access-prevention
  grant storage buckets add-iam-policy-binding "$bucket" --role=roles/storage.objectUser
  key=$(secret_for BUCKET_KEY)
  if ! exists secrets describe "$key"; then
    folder=$(mktemp -d)
    trap 'rm -rf "$folder"' EXIT
    gcloud iam service-accounts keys create "$folder/key.json" --iam-account="$account"
    gcloud secrets create "$key" --data-file="$folder/key.json"
  fi
  grant secrets add-iam-policy-binding "$key" --role=roles/secretmanager.secretAccessor
  secrets+=("/secrets/key.json=$key:latest")
  variables=TENON_CONFIG=/etc/tenon/bucket.yaml,BUCKET_URL=$bucket,GOOGLE_APPLICATION_CREDENTIALS=/secrets/key.json
  flags+=(--max-instances=1)
fi
if [[ -n ${CLOUD_SQL:-} ]]; then
  gcloud services enable sqladmin.googleapis.com
  grant projects add-iam-policy-binding "$project" --role=roles/cloudsql.client --condition=None
  flags+=(--add-cloudsql-instances="$CLOUD_SQL")
fi

# Tenon checks each request's token itself. Turns go on between requests, so the processor must stay on. Cloud Run
# kills an instance ten seconds after SIGTERM.
gcloud run deploy "$service" --source=. --region="$region" --service-account="$account" \
  --allow-unauthenticated --no-cpu-throttling --execution-environment=gen2 \
  --memory=1Gi --concurrency=1000 --timeout=3600 --args=serve,--host=0.0.0.0,--drain=7 \
  --update-env-vars="TENON_MODEL=$TENON_MODEL,$variables" \
  --update-secrets="$(IFS=,; echo "${secrets[*]}")" "${flags[@]}" "${@:3}"

echo "Its token: gcloud secrets versions access latest --project=$project --secret=$(secret_for TENON_TOKEN)"
