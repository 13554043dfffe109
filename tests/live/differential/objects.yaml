# The objects that generated charts are made of. A chart takes `fixed` and one option of each knob; null leaves
# the knob out. A hand edit patches in any option, or removes one of the `removable` JSON Pointers.
- fixed:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web, tier: front}}
        spec: {nodeSelector: {runs: nowhere}, containers: [{name: app, image: "app:1"}]}
  knobs:
    - [{spec: {replicas: 0}}, {spec: {replicas: 0}}, {spec: {replicas: 1}}, null]
    - [null, null, null, null, {spec: {selector: {matchLabels: {tier: front}}}}]
    - - null
      - spec: {strategy: {type: Recreate}}
      - spec: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 2}}}
      - spec: {strategy: {rollingUpdate: {maxUnavailable: 0}}}
    - [null, {spec: {minReadySeconds: 0}}, {spec: {minReadySeconds: 5}}]
    - [null, {spec: {revisionHistoryLimit: 0}}, {spec: {revisionHistoryLimit: 3}}]
    - [null, {spec: {template: {metadata: {annotations: {sum: a}}}}}, {spec: {template: {metadata: {annotations: {sum: b, more: c}}}}}]
  pod:
    - [null, {containers: [{name: app, image: "app:2"}]}, {containers: [{name: app, image: "app:3", imagePullPolicy: Always}]}]
    - - null
      - containers: [{name: app, env: [{name: A, value: "1"}]}]
      - containers: [{name: app, env: [{name: A, value: "2"}, {name: B, value: "1"}]}]
      - containers: [{name: app, env: [{name: B, value: "1"}, {name: A, value: "2"}]}]
      - containers: [{name: app, env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}]
    - [null, {containers: [{name: app, env: [{name: C, value: "1"}]}]}, {containers: [{name: app, env: [{name: C, value: ""}]}]}]
    - [null, {containers: [{name: app, args: [a]}]}, {containers: [{name: app, args: [a, b]}]}, {containers: [{name: app, args: []}]}]
    - - null
      - containers: [{name: app, resources: {}}]
      - containers: [{name: app, resources: {limits: {cpu: 0.5}}}]
      - containers: [{name: app, resources: {limits: {cpu: 500m, memory: 1Gi}, requests: {cpu: 100m}}}]
    - - null
      - containers: [{name: app, ports: [{containerPort: 80, name: http}]}]
      - containers: [{name: app, ports: [{containerPort: 8080, name: http}]}]
      - containers: [{name: app, ports: [{containerPort: 80, protocol: TCP}, {containerPort: 53, protocol: UDP}]}]
    - - null
      - containers: [{name: app, readinessProbe: {httpGet: {port: 80}}}]
      - containers: [{name: app, readinessProbe: {httpGet: {port: 80, path: /up}, periodSeconds: 3}}]
      - containers: [{name: app, readinessProbe: {tcpSocket: {port: 80}}}]
    - [null, {containers: [{name: side, image: "side:1"}]}, {containers: [{name: side, image: "side:2"}]}]
    - - null
      - volumes: [{name: files, emptyDir: {}}]
      - volumes: [{name: files, configMap: {name: settings}}]
      - {volumes: [{name: files, secret: {secretName: keys}}], containers: [{name: app, volumeMounts: [{name: files, mountPath: /f}]}]}
    - [null, {tolerations: [{key: a, operator: Exists}]}, {tolerations: [{key: b, operator: Exists}]}]
    - [null, {nodeSelector: {disk: ssd}}, {securityContext: {runAsUser: 0}}, {securityContext: {fsGroup: 2000}}]
    - [null, {serviceAccountName: runner}, {terminationGracePeriodSeconds: 5}, {automountServiceAccountToken: false}]
  removable:
    - /spec/template/spec/containers/0/env/0
    - /spec/template/spec/containers/0/resources/limits
    - /spec/template/spec/containers/0/readinessProbe
    - /spec/template/spec/containers/1
    - /spec/template/metadata/labels/tier
- fixed:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: db}
    spec:
      replicas: 0
      serviceName: db
      selector: {matchLabels: {app: db}}
      template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: "db:1"}]}}
  knobs:
    - [null, null, null, {spec: {serviceName: other}}, {spec: {podManagementPolicy: Parallel}}, {spec: {podManagementPolicy: OrderedReady}}]
    - [null, {spec: {updateStrategy: {type: OnDelete}}}, {spec: {updateStrategy: {type: RollingUpdate}}}]
    - - null
      - spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}
      - spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}}]}
  pod:
    - [null, {containers: [{name: db, image: "db:2"}]}]
    - [null, {initContainers: [{name: init, image: "init:1"}]}, {imagePullSecrets: [{name: pull}]}]
  removable: [/spec/template/spec/initContainers]
- fixed:
    apiVersion: batch/v1
    kind: Job
    metadata: {name: once}
    spec: {suspend: true, template: {spec: {restartPolicy: Never, containers: [{name: run, image: "run:1"}]}}}
  knobs:
    - [null, {spec: {backoffLimit: 1}}, {spec: {activeDeadlineSeconds: 9000}}]
  pod:
    - [null, null, {containers: [{name: run, image: "run:2"}]}]
- fixed:
    apiVersion: v1
    kind: Service
    metadata: {name: web}
    spec: {selector: {app: web}, ports: [{name: http, port: 80}]}
  knobs:
    - [null, null, {spec: {type: ClusterIP}}, {spec: {type: NodePort}}, {spec: {clusterIP: None}}]
    - [null, {spec: {ports: [{name: http, port: 80, targetPort: 8080}]}}, {spec: {ports: [{name: http, port: 81}]}}]
    - [null, {spec: {ports: [{name: dns, port: 53, protocol: UDP}]}}, {spec: {ports: [{name: admin, port: 9000, targetPort: admin}]}}]
    - [null, {spec: {selector: {tier: front}}}, {spec: {sessionAffinity: ClientIP}}]
  removable: [/spec/ports/1, /spec/selector/app]
- fixed: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
  knobs:
    - [null, {data: {a: "1"}}, {data: {a: "2"}}, {data: {a: ""}}]
    - [null, {data: {app.conf: "x = 1\ny = 2\n"}}, {data: {app.conf: "x = 3\n", b: word}}]
    - [null, null, null, null, {immutable: true}]
  removable: [/data/a, /data]
- fixed: {apiVersion: v1, kind: Secret, metadata: {name: keys}}
  knobs:
    - [null, {data: {one: YQ==}}, {data: {one: Yg==}}, {stringData: {one: a}}]
    - [null, {stringData: {two: a}}, {stringData: {two: b}}]
    - [null, null, {type: Opaque}, {type: example.com/own}]
  removable: [/data/one, /data/two]
- fixed:
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: store}
    spec: {accessModes: [ReadWriteOnce], storageClassName: unprovided, resources: {requests: {storage: 2Gi}}}
  knobs:
    - [null, null, {spec: {resources: {requests: {storage: 1Gi}}}}, {spec: {resources: {requests: {storage: 2048Mi}}}}]
    - [null, null, {spec: {volumeMode: Filesystem}}, {spec: {accessModes: [ReadWriteMany]}}]
- fixed:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: read}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: read}
  knobs:
    - [null, {subjects: [{kind: ServiceAccount, name: runner}]}, {subjects: [{kind: User, name: ann}]}]
    - [null, null, null, {roleRef: {name: other}}]
  removable: [/subjects]
- fixed: {apiVersion: differential.example/v1, kind: Widget, metadata: {name: widget}, spec: {colour: red}}
  knobs:
    - [null, {spec: {colour: blue}}]
    - [null, {spec: {size: 1}}, {spec: {size: 0}}, {spec: {size: 5}}]
    - [null, {spec: {tags: [a]}}, {spec: {tags: [a, b]}}]
    - [null, {spec: {parts: [{name: a, count: 1}]}}, {spec: {parts: [{name: a, count: 2}, {name: b}]}}, {spec: {parts: [{name: c}]}}]
    - [null, {spec: {free: {a: 1}}}, {spec: {free: {a: 2, deep: {b: x}}}}, {spec: {free: {c: 3}}}]
  removable: [/spec/colour, /spec/tags, /spec/free/a, /spec/parts/0]
- fixed: {apiVersion: v1, kind: ConfigMap, metadata: {name: hook, annotations: {helm.sh/hook: pre-upgrade}}}
  knobs:
    - - null
      - metadata: {annotations: {helm.sh/hook: "pre-install,pre-upgrade,pre-rollback"}}
      - metadata: {annotations: {helm.sh/hook: "post-install,post-upgrade,pre-delete"}}
    - - null
      - metadata: {annotations: {helm.sh/hook-delete-policy: hook-succeeded}}
      - metadata: {annotations: {helm.sh/hook-delete-policy: hook-failed}}
    - [{data: {a: "1"}}, {data: {a: "2"}}]
