apiVersion: v2
name: legacy
version: 1.0.0
