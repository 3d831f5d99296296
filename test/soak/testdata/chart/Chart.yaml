{apiVersion: v2, name: soak, version: 1.0.0}
