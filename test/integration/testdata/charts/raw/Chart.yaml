apiVersion: v2
name: raw
description: Renders the template in its values, so that each test can bring its own objects.
version: 1.0.0
