image:
  tag: latest
