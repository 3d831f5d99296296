apiVersion: v2
name: postgres
description: PostgreSQL with failover, backups and major upgrades, by CloudNativePG.
version: 0.1.0
