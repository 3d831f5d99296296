apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: boot
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  selector:
    matchExpressions:
      - {key: .status.allocatable, operator: DoesNotExist}
  next:
    statusTemplate: |
      allocatable: {cpu: 100k, memory: 100Ti, pods: 100k}
      conditions: [{type: Ready, status: "True"}]
---
# A Job's pod succeeds at once, and any other runs, unless a test wants to write its status.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: run
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - {key: .status.phase, operator: In, values: [Pending]}
      - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
      - {key: '.metadata.labels["test.example.com/manual"]', operator: NotIn, values: ["true"]}
  next:
    statusTemplate: |
      {{ $job := false }}
      {{ range .metadata.ownerReferences }}{{ if eq .kind "Job" }}{{ $job = true }}{{ end }}{{ end }}
      phase: {{ if $job }}Succeeded{{ else }}Running{{ end }}
      startTime: "{{ Now }}"
      podIP: "{{ index (PodIPsWith .spec.nodeName false .metadata.uid .metadata.name .metadata.namespace) 0 }}"
      conditions:
        - {type: Ready, status: {{ if $job }}"False"{{ else }}"True"{{ end }}, lastTransitionTime: "{{ Now }}"}
      containerStatuses:
      {{ range .spec.containers }}
        - name: {{ Quote .name }}
          image: {{ Quote .image }}
          ready: {{ not $job }}
          state: { {{ if $job }}terminated: {exitCode: 0, reason: Completed}{{ else }}running: {startedAt: "{{ Now }}"}{{ end }} }
      {{ end }}
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata:
  name: remove
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - {key: .metadata.deletionTimestamp, operator: Exists}
  next:
    delete: true
