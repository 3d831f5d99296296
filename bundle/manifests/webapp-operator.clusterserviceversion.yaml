apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  annotations:
    alm-examples: |-
      [
        {
          "apiVersion": "myapp.example.com/v1",
          "kind": "Fleet",
          "metadata": {
            "name": "webapps"
          },
          "spec": {
            "approval": "Manual",
            "maxFailures": 2,
            "maxInFlight": 20,
            "onFailure": "Undo",
            "resource": {
              "group": "myapp.example.com",
              "kind": "WebApp"
            },
            "soak": "10m",
            "waves": [
              {
                "name": "canaries",
                "selector": {
                  "matchLabels": {
                    "tier": "canary"
                  }
                }
              },
              {
                "name": "tenth",
                "share": "10%"
              }
            ]
          }
        },
        {
          "apiVersion": "myapp.example.com/v1",
          "kind": "WebApp",
          "metadata": {
            "name": "frontend"
          },
          "spec": {
            "image": "nginxinc/nginx-unprivileged:1.27",
            "port": 8080,
            "replicas": 3
          }
        },
        {
          "apiVersion": "myapp.example.com/v1",
          "kind": "WebApp",
          "metadata": {
            "name": "shop"
          },
          "spec": {
            "env": [
              {
                "name": "TZ",
                "value": "Europe/Lisbon"
              }
            ],
            "envFrom": [
              {
                "secretRef": {
                  "name": "shop-credentials",
                  "optional": true
                }
              }
            ],
            "expose": {
              "hosts": [
                "shop.example.com"
              ],
              "ingress": {
                "tlsSecretName": "shop-tls"
              }
            },
            "files": [
              {
                "content": "\u003ch1\u003eOpen for business\u003c/h1\u003e\n",
                "path": "/usr/share/nginx/html/index.html"
              }
            ],
            "healthPath": "/",
            "image": "nginxinc/nginx-unprivileged:1.27",
            "port": 8080,
            "replicas": 2,
            "resources": {
              "limits": {
                "memory": "128Mi"
              },
              "requests": {
                "cpu": "100m",
                "memory": "64Mi"
              }
            }
          }
        },
        {
          "apiVersion": "myapp.example.com/v1",
          "kind": "WebApp",
          "metadata": {
            "name": "storefront"
          },
          "spec": {
            "args": [
              "-f",
              "-p",
              "8080",
              "-h",
              "/srv"
            ],
            "autoscaling": {
              "behavior": {
                "scaleDown": {
                  "stabilizationWindowSeconds": 600
                }
              },
              "maxReplicas": 6,
              "targetCPUPercent": 70
            },
            "command": [
              "httpd"
            ],
            "env": [
              {
                "name": "REGION",
                "value": "eu-west"
              },
              {
                "name": "POD_NAME",
                "valueFrom": {
                  "fieldRef": {
                    "fieldPath": "metadata.name"
                  }
                }
              },
              {
                "name": "DATABASE_PASSWORD",
                "valueFrom": {
                  "secretKeyRef": {
                    "key": "password",
                    "name": "storefront-database",
                    "optional": true
                  }
                }
              }
            ],
            "envFrom": [
              {
                "configMapRef": {
                  "name": "storefront-settings",
                  "optional": true
                }
              }
            ],
            "expose": {
              "hosts": [
                "storefront.example.com"
              ],
              "ingress": {
                "annotations": {
                  "cert-manager.io/cluster-issuer": "letsencrypt"
                },
                "className": "public",
                "tlsSecretName": "storefront-tls"
              },
              "path": "/"
            },
            "extraPorts": [
              {
                "appProtocol": "http",
                "name": "metrics",
                "port": 9090
              }
            ],
            "files": [
              {
                "content": "\u003ch1\u003eStorefront\u003c/h1\u003e\n",
                "path": "/srv/index.html"
              }
            ],
            "image": "busybox:1.37",
            "imagePullPolicy": "IfNotPresent",
            "imagePullSecrets": [
              {
                "name": "storefront-registry"
              }
            ],
            "initContainers": [
              {
                "command": [
                  "sh",
                  "-c",
                  "date \u003e /cache/index.html"
                ],
                "image": "busybox:1.37",
                "name": "warm-cache",
                "volumeMounts": [
                  {
                    "mountPath": "/cache",
                    "name": "cache"
                  }
                ]
              }
            ],
            "migrateAt": "first",
            "migration": {
              "command": [
                "sh",
                "-c",
                "echo \"migrating $REGION\""
              ],
              "retries": 1,
              "timeoutSeconds": 300
            },
            "podAnnotations": {
              "prometheus.io/port": "9090"
            },
            "podLabels": {
              "team": "retail"
            },
            "port": 8080,
            "probes": {
              "liveness": {
                "tcpSocket": {
                  "port": "http"
                }
              },
              "readiness": {
                "httpGet": {
                  "path": "/",
                  "port": "http"
                },
                "periodSeconds": 5
              },
              "startup": {
                "failureThreshold": 60,
                "periodSeconds": 1,
                "tcpSocket": {
                  "port": "http"
                }
              }
            },
            "replicas": 2,
            "resources": {
              "limits": {
                "memory": "64Mi"
              },
              "requests": {
                "cpu": 0.05,
                "memory": "16Mi"
              }
            },
            "restartOnConfigChange": true,
            "rollout": {
              "drainSeconds": 5,
              "maxSurge": 1,
              "maxUnavailable": 0,
              "minReadySeconds": 2,
              "shutdownSeconds": 10,
              "strategy": "RollingUpdate",
              "watchSeconds": 120
            },
            "schedules": [
              {
                "command": [
                  "sh",
                  "-c",
                  "echo \"reporting on $REGION\""
                ],
                "cron": "0 3 * * *",
                "name": "nightly",
                "suspend": false,
                "timeZone": "Europe/Berlin",
                "timeoutSeconds": 900
              }
            ],
            "scheduling": {
              "nodeSelector": {
                "kubernetes.io/os": "linux"
              },
              "tolerations": [
                {
                  "effect": "NoSchedule",
                  "key": "example.com/spot",
                  "operator": "Exists"
                }
              ],
              "topologySpreadConstraints": [
                {
                  "maxSkew": 1,
                  "topologyKey": "kubernetes.io/hostname",
                  "whenUnsatisfiable": "ScheduleAnyway"
                }
              ]
            },
            "security": {
              "profile": "Baseline",
              "readOnlyRootFilesystem": true
            },
            "service": {
              "annotations": {
                "example.com/owner": "retail"
              }
            },
            "serviceAccount": {
              "annotations": {
                "example.com/cloud-role": "storefront"
              },
              "mountToken": false
            },
            "sidecars": [
              {
                "command": [
                  "sh",
                  "-c",
                  "trap exit TERM; httpd -f -p 9090 -h /cache \u0026 wait"
                ],
                "image": "busybox:1.37",
                "name": "metrics",
                "resources": {
                  "requests": {
                    "cpu": "10m",
                    "memory": "8Mi"
                  }
                },
                "volumeMounts": [
                  {
                    "mountPath": "/cache",
                    "name": "cache",
                    "readOnly": true
                  }
                ]
              }
            ],
            "snapshotConfig": true,
            "stopped": false,
            "volumes": [
              {
                "emptyDir": {
                  "sizeLimit": "100Mi"
                },
                "mountPath": "/srv/cache",
                "name": "cache"
              }
            ],
            "workers": [
              {
                "command": [
                  "sh",
                  "-c",
                  "trap exit TERM; sleep 1000000 \u0026 wait"
                ],
                "env": [
                  {
                    "name": "QUEUE",
                    "value": "orders"
                  }
                ],
                "minReadySeconds": 2,
                "name": "queue",
                "replicas": 1,
                "resources": {
                  "requests": {
                    "cpu": "10m",
                    "memory": "8Mi"
                  }
                }
              }
            ],
            "workingDir": "/srv"
          }
        }
      ]
    capabilities: Seamless Upgrades
    categories: Application Runtime
    containerImage: example.com/webapp-operator:0.2.0
    createdAt: "2026-12-31T11:15:33Z"
    description: Runs a container image as a web app, with safe rollouts and a status
      that says what is wrong.
    features.operators.openshift.io/cnf: "false"
    features.operators.openshift.io/cni: "false"
    features.operators.openshift.io/csi: "false"
    features.operators.openshift.io/disconnected: "false"
    features.operators.openshift.io/fips-compliant: "false"
    features.operators.openshift.io/proxy-aware: "false"
    features.operators.openshift.io/tls-profiles: "false"
    features.operators.openshift.io/token-auth-aws: "false"
    features.operators.openshift.io/token-auth-azure: "false"
    features.operators.openshift.io/token-auth-gcp: "false"
    operators.operatorframework.io/builder: operator-sdk-v1.42.0
    operators.operatorframework.io/project_layout: helm.sdk.operatorframework.io/v1
    repository: https://example.com/webapp-operator
    support: The webapp-operator project
  labels:
    operatorframework.io/arch.amd64: supported
    operatorframework.io/arch.arm64: supported
    operatorframework.io/os.linux: supported
  name: webapp-operator.v0.2.0
  namespace: placeholder
spec:
  apiservicedefinitions: {}
  customresourcedefinitions:
    owned:
    - description: How a new chart reaches the WebApps. It counts only in the operator's
        own namespace.
      displayName: Fleet
      kind: Fleet
      name: fleets.myapp.example.com
      resources:
      - kind: Secret
        name: ""
        version: v1
      specDescriptors:
      - description: The kind whose charts it governs.
        displayName: Resource
        path: resource
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: The groups of resources, in the order in which they get a new
          chart.
        displayName: Waves
        path: waves
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: How many resources may be on their way to a chart at once.
        displayName: At once
        path: maxInFlight
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: How long a wave must stay healthy.
        displayName: Soak
        path: soak
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: A count, or a percentage of all resources.
        displayName: Failures allowed
        path: maxFailures
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Undo or Halt.
        displayName: On failure
        path: onFailure
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Automatic or Manual.
        displayName: Approval
        path: approval
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: The target that may be rolled out, if approval is Manual.
        displayName: Approved digest
        path: approved
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Whether the rollout stands still.
        displayName: Paused
        path: paused
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: Whether an annotation may hold a resource on a version.
        displayName: Allow pins
        path: allowPins
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      statusDescriptors:
      - description: Where the rollout stands.
        displayName: Phase
        path: phase
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.phase
      - description: The chart of the resources that no rollout has reached.
        displayName: Current version
        path: current.version
        x-descriptors:
        - urn:alm:descriptor:text
      - description: The chart that is being rolled out.
        displayName: Target version
        path: target.version
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Whether the rollout is over, and if not, why.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      version: v1
    - description: A container image that runs as a web application.
      displayName: Web App
      kind: WebApp
      name: webapps.myapp.example.com
      resources:
      - kind: Deployment
        name: ""
        version: v1
      - kind: Service
        name: ""
        version: v1
      - kind: ServiceAccount
        name: ""
        version: v1
      - kind: PodDisruptionBudget
        name: ""
        version: v1
      - kind: HorizontalPodAutoscaler
        name: ""
        version: v2
      - kind: Ingress
        name: ""
        version: v1
      - kind: HTTPRoute
        name: ""
        version: v1
      - kind: Job
        name: ""
        version: v1
      - kind: CronJob
        name: ""
        version: v1
      - kind: ConfigMap
        name: ""
        version: v1
      - kind: Secret
        name: ""
        version: v1
      specDescriptors:
      - description: The container image, by tag or digest.
        displayName: Image
        path: image
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: How many pods to run. With autoscaling, the minimum.
        displayName: Replicas
        path: replicas
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:podCount
      - description: Run no pods, and keep everything else.
        displayName: Stopped
        path: stopped
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: The port that the app listens on. The Service maps port 80 to
          it.
        displayName: Port
        path: port
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:number
      - description: An HTTP path that answers when the app is ready.
        displayName: Health path
        path: healthPath
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:text
      - description: Requests and limits for CPU and memory.
        displayName: Resources
        path: resources
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:resourceRequirements
      - description: Environment variables.
        displayName: Environment
        path: env
      - description: Secrets and ConfigMaps whose keys become environment variables.
        displayName: Environment sources
        path: envFrom
      - description: Read-only files, given inline or taken from a Secret or ConfigMap.
        displayName: Files
        path: files
      - description: Host names to serve, through an Ingress or an HTTPRoute.
        displayName: Expose
        path: expose
      - description: Scale between replicas and a maximum.
        displayName: Autoscaling
        path: autoscaling
      - description: A Job that runs once for each new image, before the rollout.
        displayName: Migration
        path: migration
      - description: Further processes that keep running and get no traffic.
        displayName: Workers
        path: workers
      - description: Commands that run at set times.
        displayName: Schedules
        path: schedules
      - description: Use copies of Secrets and ConfigMaps, so that a rollback restores
          them too.
        displayName: Snapshot config
        path: snapshotConfig
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: Roll the pods when a referenced Secret or ConfigMap changes.
        displayName: Restart on config change
        path: restartOnConfigChange
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:booleanSwitch
      - description: When the node pulls the image.
        displayName: Image pull policy
        path: imagePullPolicy
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:imagePullPolicy
      - description: Credentials for private registries.
        displayName: Image pull secrets
        path: imagePullSecrets
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Replaces the image's entrypoint.
        displayName: Command
        path: command
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Replaces the image's arguments.
        displayName: Arguments
        path: args
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: The folder in which commands start.
        displayName: Working directory
        path: workingDir
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: The Host header of the health check.
        displayName: Health host
        path: healthHost
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Any new text runs the migration again.
        displayName: Migrate at
        path: migrateAt
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Annotations for the Service.
        displayName: Service
        path: service
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Further ports on the container and the Service.
        displayName: Extra ports
        path: extraPorts
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Scratch space, ConfigMaps, Secrets and existing claims to mount.
        displayName: Volumes
        path: volumes
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Readiness, liveness and startup probes.
        displayName: Probes
        path: probes
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: How pods are replaced and drained.
        displayName: Rollout
        path: rollout
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: The Pod Security profile and the user to run as.
        displayName: Security
        path: security
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: The pods' identity.
        displayName: Service account
        path: serviceAccount
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Where the pods may run.
        displayName: Scheduling
        path: scheduling
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Containers that finish before the app starts.
        displayName: Init containers
        path: initContainers
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Containers that run beside the app.
        displayName: Sidecars
        path: sidecars
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Further labels on the pods.
        displayName: Pod labels
        path: podLabels
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      - description: Further annotations on the pods.
        displayName: Pod annotations
        path: podAnnotations
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:advanced
      statusDescriptors:
      - description: Pending, Running or Failed.
        displayName: Phase
        path: phase
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.phase
      - description: The image of the version that serves.
        displayName: Serving image
        path: image
        x-descriptors:
        - urn:alm:descriptor:text
      - description: How many pods are ready.
        displayName: Ready replicas
        path: readyReplicas
        x-descriptors:
        - urn:alm:descriptor:com.tectonic.ui:podCount
      - description: Where the app is exposed.
        displayName: URL
        path: url
        x-descriptors:
        - urn:alm:descriptor:org.w3:link
      - description: The Helm revision that is deployed.
        displayName: Revision
        path: deployedRelease.revision
        x-descriptors:
        - urn:alm:descriptor:text
      - description: Whether the app is ready, and if not, why.
        displayName: Conditions
        path: conditions
        x-descriptors:
        - urn:alm:descriptor:io.kubernetes.conditions
      version: v1
  description: |
    A `WebApp` turns a container image into a Deployment and a Service, kept as an ordinary Helm release.
    A few more lines add configuration, workers, schedules, a migration, autoscaling, and an Ingress or an HTTPRoute.

    - **Status says what is wrong.** `Ready` is true only when the present spec is rolled out and healthy.
      Otherwise it names the cause: a bad image, a crash loop, a failing probe, a missing Secret.
    - **Rollouts are safe.** New pods must be ready before old ones drain, and an upgrade that does not
      become healthy, or crashes soon after, is rolled back. A canary can try it on a part of the traffic first.
    - **Upgrades of the operator are safe too.** Its `Fleet` takes a new chart to the apps in waves, and undoes it if they fail.
    - **Drift is repaired** as soon as it happens.
    - **Failure deletes nothing**, and a WebApp never owns your volumes.

    ### Before you install

    The operator can read and write Secrets in the namespaces that it serves, since Helm keeps releases
    in them. Whoever may write a WebApp can run pods in its namespace.

    ### Uninstalling

    Deleting the `webapps.myapp.example.com` CRD deletes every app. It stays, and the apps with it, when you delete a Subscription,
    or a ClusterExtension of OLM v1. **OLM v1's experimental Boxcutter runtime does delete it.** There, to keep the apps as plain
    Helm releases, first run `kubectl delete webapps --all --all-namespaces --cascade=orphan`.
  displayName: WebApp Operator
  icon:
  - base64data: PHN2ZyB4bWxucz0iaHR0cDovL3d3dy53My5vcmcvMjAwMC9zdmciIHZpZXdCb3g9IjAgMCA2NCA2NCI+PHJlY3QgeD0iNCIgeT0iOCIgd2lkdGg9IjU2IiBoZWlnaHQ9IjQ4IiByeD0iNiIgZmlsbD0iIzFmNWZiZiIvPjxwYXRoIGQ9Ik00IDIwaDU2IiBzdHJva2U9IiNmZmYiIHN0cm9rZS13aWR0aD0iMiIvPjxwYXRoIGQ9Ik0yMSAzOGw4IDggMTUtMTYiIGZpbGw9Im5vbmUiIHN0cm9rZT0iI2ZmZiIgc3Ryb2tlLXdpZHRoPSI1IiBzdHJva2UtbGluZWNhcD0icm91bmQiIHN0cm9rZS1saW5lam9pbj0icm91bmQiLz48L3N2Zz4=
    mediatype: image/svg+xml
  install:
    spec:
      clusterPermissions:
      - rules:
        - apiGroups:
          - authentication.k8s.io
          resources:
          - tokenreviews
          verbs:
          - create
        - apiGroups:
          - authorization.k8s.io
          resources:
          - subjectaccessreviews
          verbs:
          - create
        serviceAccountName: webapp-operator
      deployments:
      - label:
          app.kubernetes.io/name: webapp-operator
        name: webapp-operator
        spec:
          replicas: 1
          selector:
            matchLabels:
              app.kubernetes.io/name: webapp-operator
          strategy: {}
          template:
            metadata:
              labels:
                app.kubernetes.io/name: webapp-operator
            spec:
              containers:
              - args:
                - --leader-elect
                - --leader-election-id=webapp-operator
                - --metrics-bind-address=:8443
                - --metrics-secure
                - --metrics-require-rbac
                env:
                - name: WATCH_NAMESPACE
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.annotations['olm.targetNamespaces']
                image: example.com/webapp-operator:0.2.0
                livenessProbe:
                  httpGet:
                    path: /healthz
                    port: health
                  periodSeconds: 20
                  timeoutSeconds: 5
                name: manager
                ports:
                - containerPort: 8443
                  name: metrics
                - containerPort: 8081
                  name: health
                readinessProbe:
                  httpGet:
                    path: /readyz
                    port: health
                  periodSeconds: 5
                  timeoutSeconds: 5
                resources:
                  limits:
                    memory: 512Mi
                  requests:
                    cpu: 100m
                    memory: 192Mi
                securityContext:
                  allowPrivilegeEscalation: false
                  capabilities:
                    drop:
                    - ALL
                  readOnlyRootFilesystem: true
              nodeSelector:
                kubernetes.io/os: linux
              securityContext:
                runAsNonRoot: true
                seccompProfile:
                  type: RuntimeDefault
              serviceAccountName: webapp-operator
              terminationGracePeriodSeconds: 45
      permissions:
      - rules:
        - apiGroups:
          - myapp.example.com
          resources:
          - webapps
          verbs:
          - get
          - list
          - watch
          - patch
        - apiGroups:
          - myapp.example.com
          resources:
          - webapps/status
          - webapps/finalizers
          verbs:
          - update
        - apiGroups:
          - ""
          resources:
          - events
          verbs:
          - create
          - patch
        - apiGroups:
          - ""
          resources:
          - serviceaccounts
          - services
          verbs:
          - get
          - list
          - watch
          - create
          - patch
          - delete
        - apiGroups:
          - apps
          resources:
          - deployments
          verbs:
          - get
          - list
          - watch
          - create
          - patch
          - delete
        - apiGroups:
          - autoscaling
          resources:
          - horizontalpodautoscalers
          verbs:
          - get
          - list
          - watch
          - create
          - patch
          - delete
        - apiGroups:
          - batch
          resources:
          - cronjobs
          - jobs
          verbs:
          - get
          - list
          - watch
          - create
          - patch
          - delete
        - apiGroups:
          - gateway.networking.k8s.io
          resources:
          - httproutes
          verbs:
          - get
          - list
          - watch
          - create
          - patch
          - delete
        - apiGroups:
          - networking.k8s.io
          resources:
          - ingresses
          verbs:
          - get
          - list
          - watch
          - create
          - patch
          - delete
        - apiGroups:
          - policy
          resources:
          - poddisruptionbudgets
          verbs:
          - get
          - list
          - watch
          - create
          - patch
          - delete
        - apiGroups:
          - ""
          resources:
          - secrets
          verbs:
          - get
          - list
          - watch
          - create
          - update
          - patch
          - delete
        - apiGroups:
          - ""
          resources:
          - configmaps
          verbs:
          - get
          - list
          - watch
          - create
          - patch
          - delete
        - apiGroups:
          - ""
          resources:
          - pods
          verbs:
          - get
          - list
          - watch
          - patch
          - delete
        - apiGroups:
          - ""
          resources:
          - events
          verbs:
          - list
        - apiGroups:
          - apps
          resources:
          - replicasets
          verbs:
          - list
          - watch
        - apiGroups:
          - ""
          resources:
          - persistentvolumeclaims
          verbs:
          - get
        - apiGroups:
          - ""
          resources:
          - pods
          verbs:
          - create
        - apiGroups:
          - gateway.networking.k8s.io
          resources:
          - gateways
          verbs:
          - list
          - watch
        - apiGroups:
          - ""
          resources:
          - namespaces
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - apiextensions.k8s.io
          resources:
          - customresourcedefinitions
          verbs:
          - get
          - list
          - watch
        - apiGroups:
          - myapp.example.com
          resources:
          - fleets
          verbs:
          - list
          - watch
          - create
        - apiGroups:
          - myapp.example.com
          resources:
          - fleets/status
          verbs:
          - update
        - apiGroups:
          - coordination.k8s.io
          resources:
          - leases
          verbs:
          - create
        - apiGroups:
          - coordination.k8s.io
          resourceNames:
          - webapp-operator
          resources:
          - leases
          verbs:
          - get
          - update
        serviceAccountName: webapp-operator
    strategy: deployment
  installModes:
  - supported: true
    type: OwnNamespace
  - supported: true
    type: SingleNamespace
  - supported: true
    type: MultiNamespace
  - supported: true
    type: AllNamespaces
  keywords:
  - web
  - helm
  - deployment
  links:
  - name: Source
    url: https://example.com/webapp-operator
  - name: Documentation
    url: https://example.com/webapp-operator/docs
  maintainers:
  - email: webapp-operator@example.com
    name: The webapp-operator project
  maturity: alpha
  minKubeVersion: 1.30.0
  provider:
    name: The webapp-operator project
  relatedImages:
  - image: example.com/webapp-operator:0.2.0
    name: manager
  version: 0.2.0
  webhookdefinitions:
  - admissionReviewVersions:
    - v1
    containerPort: 443
    deploymentName: webapp-operator
    failurePolicy: Ignore
    generateName: webapps.myapp.example.com
    rules:
    - apiGroups:
      - myapp.example.com
      apiVersions:
      - v1
      operations:
      - CREATE
      - UPDATE
      resources:
      - webapps
    sideEffects: None
    targetPort: 9443
    timeoutSeconds: 15
    type: ValidatingAdmissionWebhook
    webhookPath: /validate
