apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authorization: {mode: AlwaysAllow}
resolvConf: ""
# Nothing answers there unless a test starts a DNS server.
clusterDNS: [10.200.0.1]
clusterDomain: cluster.local
# Leave the machine's cgroups and kernel settings alone.
cgroupsPerQOS: false
enforceNodeAllocatable: []
featureGates: {KubeletInUserNamespace: true}
failSwapOn: false
# No image can be pulled again, and a full disk is not what is under test.
imageGCHighThresholdPercent: 100
localStorageCapacityIsolation: false
evictionHard: {memory.available: 10Mi}
