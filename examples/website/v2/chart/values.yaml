scaling:
  min: 1
