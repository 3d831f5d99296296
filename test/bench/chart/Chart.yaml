apiVersion: v2
name: bench
description: The five objects of the benchmark's workload.
version: 1.0.0
