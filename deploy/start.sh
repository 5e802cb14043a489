#!/bin/sh
# The image's command. PORT marks a platform host, which puts its own proxy in front and keeps no disk.
set -eu
[ -n "${PORT:-}" ] || exec credence serve --host 0.0.0.0

missing=
need() {
    case $2 in *[![:space:]]*) return ;; esac
    echo "Set $1 to $3" >&2
    missing=yes
}
need DATABASE_URL "${DATABASE_URL:-}" "the address of your Postgres database. Answers kept on this disk would be lost."
need CREDENCE_PUBLIC_URL "${CREDENCE_PUBLIC_URL:-}" "this service's address, such as https://studies.example.org."
need CREDENCE_SECRET_KEY "${CREDENCE_SECRET_KEY:-}" "50 random characters. A key kept on this disk would be lost."
[ -z "$missing" ] || exit 1

# Only the host's proxy can reach the service, from an address that isn't public.
private=127.0.0.0/8,10.0.0.0/8,100.64.0.0/10,169.254.0.0/16,172.16.0.0/12,192.168.0.0/16,::1,fc00::/7
export CREDENCE_TRUSTED_PROXIES="${CREDENCE_TRUSTED_PROXIES:-$private}"
# Some hosts run the image as another user, or read-only. The folder then holds nothing but caches.
[ -w "${CREDENCE_DATA_DIR:-}" ] || CREDENCE_DATA_DIR=$(mktemp -d)
export CREDENCE_DATA_DIR

# A container may see far more cores than its plan has memory or database connections for.
exec credence serve --host 0.0.0.0 --port "$PORT" --workers "${WEB_CONCURRENCY:-2}"
