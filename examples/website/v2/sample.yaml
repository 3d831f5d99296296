apiVersion: example.com/v2
kind: Website
metadata:
  name: news
spec:
  image: nginx:1.27
  scaling: {min: 2, max: 5}
