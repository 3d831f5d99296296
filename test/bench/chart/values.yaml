# An upgrade changes this, and with it the Deployment and the ConfigMap.
version: v1
# Set to look up a Secret, which makes the operator watch the metadata of all of them.
lookup: false
