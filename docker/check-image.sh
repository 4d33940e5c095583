#!/usr/bin/env bash
# Build the image, start it with no network, and get a prediction from it.
# It uses Docker if an engine answers, and otherwise buildah and debootstrap, as root.
#   VARIANT     cpu (the default) or cuda
#   BUILD_ARGS  more options for the build, such as a mirror's --build-arg or a CA's --volume
set -euo pipefail
cd "$(dirname "$0")/.."
variant=${VARIANT:-cpu}
image=contract-parser:$variant
read -ra build_args <<<"${BUILD_ARGS:-}"

# Runs inside the image, with its entrypoint as arguments.
inside='
set -eu
test "$(id -u)" != 0
if "$@" 2>/tmp/refusal; then echo "started without a key"; exit 1; fi
grep "needs an API key" /tmp/refusal
CONTRACT_PARSER_API_KEY=check "$@" & server=$!
for _ in $(seq 180); do curl -sf -o /dev/null http://127.0.0.1:8080/ready && break; kill -0 $server; sleep 1; done
ask() { curl -s http://127.0.0.1:8080/predictions/contract_parser -H "Content-Type: text/plain" "$@"; }
ask -d "总价100元" | grep unauthorized
ask -d "事故发生于2023年10月1日，地点：北京市海淀区中关村大街，责任方：甲方" -H "Authorization: Bearer check" |
    grep "^{\"type\": \"accident\".*\"source\": \"model\""
kill -TERM $server
wait $server
echo "The image works."
'
entrypoint() { python3 -c 'import json, sys; print(*json.load(sys.stdin), sep="\n")' < <(sed -n 's/^ENTRYPOINT //p' docker/Dockerfile); }
mapfile -t command < <(entrypoint)

if docker info >/dev/null 2>&1; then
    docker build -f docker/Dockerfile --build-arg "VARIANT=$variant" "${build_args[@]}" -t "$image" .
    gpus=(); [ "$variant" = cuda ] && gpus=(--gpus all)
    exec docker run --rm --network none "${gpus[@]}" --entrypoint sh "$image" -c "$inside" sh "${command[@]}"
fi

command -v buildah >/dev/null && command -v debootstrap >/dev/null ||
    { echo "This needs Docker, or else: apt-get install buildah debootstrap" >&2; exit 1; }
export BUILDAH_ISOLATION=chroot STORAGE_DRIVER=vfs
base=localhost/contract-parser-base
if ! buildah inspect --type image "$base" >/dev/null 2>&1; then
    container=$(buildah from scratch)
    debootstrap --variant=minbase bookworm "$(buildah mount "$container")"
    # In place of the official image's Python. It must be a build that can be moved, such as uv's.
    buildah copy "$container" "$(python3.14 -c 'import sys; print(sys.base_prefix)')" /usr/local
    buildah commit --rm "$container" "$base"
fi
buildah build --format docker -f docker/Dockerfile --build-arg "BASE_IMAGE=$base" --build-arg "VARIANT=$variant" \
    "${build_args[@]}" -t "$image" .
container=$(buildah from "$image")
trap 'buildah rm "$container" >/dev/null' EXIT
# A chroot shares the host's network, so it gets a namespace that has only loopback. It has no GPU either.
unshare --net sh -c 'ip link set lo up && exec "$@"' sh \
    buildah run --env CONTRACT_PARSER_DEVICE=cpu "$container" -- sh -c "$inside" sh "${command[@]}"
