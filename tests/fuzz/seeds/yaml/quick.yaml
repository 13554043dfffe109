a:
- b: 'c''d'
  e: |+
    f

  g: "h
    i"
- [] # j
k: 0x10
l: m
  n
