# An equation of third order, as it is written on paper. Its states are x, x' and x''.
name: third order
equations:
  - x''' + x''*x' + sin(x'') = 1
initial: {x: 0}
time: {until: 5}
