# Further stages for Options.Addons. They follow the stages "boot" and "run" of kwok.yaml.
#
# A node has local disk, which many charts request.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: mount
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  selector:
    matchExpressions:
      - {key: .status.allocatable, operator: Exists}
      - {key: '.status.allocatable["ephemeral-storage"]', operator: DoesNotExist}
  next:
    statusTemplate: |
      allocatable: {ephemeral-storage: 100Ti}
---
# A pod that is not meant to be restarted, such as a hook, succeeds.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: finish
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - {key: .status.phase, operator: In, values: [Running]}
      - {key: .spec.restartPolicy, operator: In, values: [Never, OnFailure]}
      - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
      - {key: '.metadata.labels["test.example.com/manual"]', operator: NotIn, values: ["true"]}
  next:
    statusTemplate: |
      phase: Succeeded
      conditions:
        - {type: Ready, status: "False", reason: PodCompleted, lastTransitionTime: "{{ Now }}"}
      containerStatuses:
      {{ range .spec.containers }}
        - name: {{ Quote .name }}
          image: {{ Quote .image }}
          ready: false
          state: {terminated: {exitCode: 0, reason: Completed}}
      {{ end }}
---
# Init containers have completed, but for the sidecars of a pod that keeps running.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: initialize
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - {key: .status.phase, operator: In, values: [Running, Succeeded]}
      - {key: .spec.initContainers, operator: Exists}
      - {key: .status.initContainerStatuses, operator: DoesNotExist}
      - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
      - {key: '.metadata.labels["test.example.com/manual"]', operator: NotIn, values: ["true"]}
  next:
    statusTemplate: |
      {{ $lasting := eq .spec.restartPolicy "Always" }}
      initContainerStatuses:
      {{ range .spec.initContainers }}
        - name: {{ Quote .name }}
          image: {{ Quote .image }}
          ready: true
          state: { {{ if and $lasting .restartPolicy }}running: {startedAt: "{{ Now }}"}{{ else }}terminated: {exitCode: 0, reason: Completed}{{ end }} }
      {{ end }}
