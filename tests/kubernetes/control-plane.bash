# A real etcd and kube-apiserver on the lab's loopback, with made-up keys.
# shellcheck shell=bash

export PLANE=$BATS_FILE_TMPDIR/plane
export KUBECONFIG=$PLANE/kubeconfig

# Starts a command that stop_daemons will end, with its children. Its output goes to $PLANE/NAME.log.
daemon() { # NAME COMMAND...
  setsid "${@:2}" </dev/null >"$PLANE/$1.log" 2>&1 3>&- &
  echo $! >>"$PLANE/pids"
}

stop_daemons() { sed "s/^/-/" "$PLANE/pids" | xargs kill -KILL -- 2>/dev/null || true; }

within() { # SECONDS COMMAND...
  local end=$((SECONDS + $1))
  until "${@:2}" &>"$PLANE/last-try"; do
    if ((SECONDS > end)); then
      echo "never succeeded: ${*:2}" >&2
      tail -n 15 "$PLANE"/{last-try,*.log} | cut -c -300 >&2
      return 1
    fi
    sleep 1
  done
}

kubeconfig() { # ADDRESS TOKEN
  jq -nc --arg server "https://$1:6443" --arg token "$2" '{apiVersion: "v1", kind: "Config",
    "current-context": "lab", contexts: [{name: "lab", context: {cluster: "lab", user: "lab"}}],
    clusters: [{name: "lab", cluster: {server: $server, "insecure-skip-tls-verify": true}}],
    users: [{name: "lab", user: {token: $token}}]}'
}

start_control_plane() {
  mkdir -p "$PLANE"
  openssl ecparam -name prime256v1 -genkey -noout -out "$PLANE/accounts.key"
  printf '%s\n' 'made-up-admin,admin,1,system:masters' 'made-up-guest,guest,2' >"$PLANE/tokens"
  kubeconfig 127.0.0.1 made-up-admin >"$KUBECONFIG"
  daemon etcd etcd --data-dir /dev/shm/etcd
  daemon apiserver kube-apiserver --etcd-servers http://127.0.0.1:2379 --cert-dir "$PLANE" \
    --bind-address 127.0.0.1 --advertise-address 192.0.2.1 --endpoint-reconciler-type none \
    --token-auth-file "$PLANE/tokens" --authorization-mode RBAC --allow-privileged \
    --service-cluster-ip-range 192.0.2.128/25 --kubelet-preferred-address-types Hostname \
    --service-account-issuer https://api.test --service-account-key-file "$PLANE/accounts.key" \
    --service-account-signing-key-file "$PLANE/accounts.key"
  within 300 kubectl get --raw /readyz
}

make_namespace() { # NAME POD-SECURITY-LEVEL
  kubectl create namespace "$1"
  kubectl label namespace "$1" pod-security.kubernetes.io/{enforce,warn}="$2"
  kubectl -n "$1" create serviceaccount default || kubectl -n "$1" get serviceaccount default
}
