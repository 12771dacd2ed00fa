apiVersion: v1
kind: Config
current-context: a
contexts:
- {name: a, context: {cluster: c, user: u}}
- {name: b, context: {cluster: c, user: plugin}}
clusters:
- name: c
  cluster:
    server: https://127.0.0.1:6443/
    tls-server-name: api.test
    proxy-url: ""
    insecure-skip-tls-verify: false
    certificate-authority-data: bm90IGEgY2VydGlmaWNhdGU=
users:
- {name: u, user: {token: abc, tokenFile: token, client-certificate: a.crt, client-key-data: a2V5}}
- {name: plugin, user: {exec: {command: login}}}
