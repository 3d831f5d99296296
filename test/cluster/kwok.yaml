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
# With an image of the tag "broken" a Job's pod fails, and any other has crashed four times.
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
      {{ $broken := hasSuffix ":broken" (index .spec.containers 0).image }}
      {{ $ready := not (or $job $broken) }}
      phase: {{ if not $job }}Running{{ else if $broken }}Failed{{ else }}Succeeded{{ end }}
      startTime: "{{ Now }}"
      podIP: "{{ index (PodIPsWith .spec.nodeName false .metadata.uid .metadata.name .metadata.namespace) 0 }}"
      conditions:
        - {type: Ready, status: {{ if $ready }}"True"{{ else }}"False"{{ end }}, lastTransitionTime: "{{ Now }}"}
      containerStatuses:
      {{ range .spec.containers }}
        - name: {{ Quote .name }}
          image: {{ Quote .image }}
          ready: {{ $ready }}
          {{ if $ready }}
          state: {running: {startedAt: "{{ Now }}"}}
          {{ else if $job }}
          state: {terminated: { {{ if $broken }}exitCode: 1, reason: Error{{ else }}exitCode: 0, reason: Completed{{ end }} }}
          {{ else }}
          restartCount: 3
          state: {waiting: {reason: CrashLoopBackOff}}
          lastState: {terminated: {exitCode: 1, reason: Error, finishedAt: "{{ Now }}"}}
          {{ end }}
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
