external-secrets:
  logLevel: debug
  leaderElect: lease-a
  resources: {limits: {memory: 128Mi}}
sealed-secrets: {keyrenewperiod: 720h, controller: sealer}
vault-secrets-operator: {cluster: north}
secrets-store-csi-driver: {rotation: north}
externalSecrets: {store: vault-north, refreshInterval: 1h}
maxTokens: 4096
tokenizer: bert-base
bypass: north
tlsSecret: shop-tls
existingSecret: shop-db
imagePullSecrets: [regcred, {name: regcred}]
automountServiceAccountToken: true
tls: {key: tls.key, passwordSecretKey: store-password, sslClientAuth: required, secret: shop-tls}
auth:
  username: app
  database: shop
  existingSecretPasswordKey: redis-password
  secretKeys: {adminPasswordKey: postgres-password, userPasswordKey: password}
  usePasswordFiles: true
  passwordLength: 32
  tokenTTL: 3600
admin: {userKey: admin-user, passwordKey: admin-password}
secret: {create: true, name: shop, annotations: {team: north}, defaultMode: 420}
tolerations: [{key: dedicated, operator: Exists}]
affinity: {topologyKey: kubernetes.io/hostname}
env:
- {name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: shop, key: db-password}}}
- {name: DB_PASSWORD_FILE, value: /secrets/db}
- {name: API_TOKEN, value: $(OTHER)}
args: [--secret-name, shop, --token-ttl, 5m, --password-stdin, -v]
rules: [{resources: [secrets, configmaps], verbs: [get]}]
oauth: {tokenUrl: "https://example.com/token", provider: github}
more: [{configMapKeyRef: {name: a, key: Mixed-Case-1}}, {name: a, key: controller.k8sclient.retry}]
credentialIssuerConfig: north-issuer-2
users: {bob: admin, shell: /bin/sh, eve: readOnly}
