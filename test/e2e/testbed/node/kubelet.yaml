apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authorization: {mode: AlwaysAllow}
resolvConf: ""
# Leave the machine's cgroups and kernel settings alone.
cgroupsPerQOS: false
enforceNodeAllocatable: []
featureGates: {KubeletInUserNamespace: true}
failSwapOn: false
# No image can be pulled again, and a full disk is not what is under test.
imageGCHighThresholdPercent: 100
localStorageCapacityIsolation: false
evictionHard: {memory.available: 10Mi}
