apiVersion: v2
name: store
version: 1.0.0
description: Claims, an init container, replicas that shun each other, and a password that outlives the release.
