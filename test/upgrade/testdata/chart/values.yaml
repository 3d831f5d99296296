# As in WebApp: image, podLabels, envFrom, and migration, which turns the hook on.
podLabels: {}
envFrom: []

hookEvents: pre-install,pre-upgrade
hookPodLabels: {}
# With "hook" or "pods", those pods never start by themselves in version 2.0.0 of the chart.
brokenByChart: ""
clusterRole: false
# With "fresh", each render makes a new password. With "kept", the live one is looked up and stands.
password: ""
