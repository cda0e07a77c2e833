# Robertson's reactions, whose rates span nine orders of magnitude. `auto` finds them stiff and
# changes to an implicit method; `--stats` shows it. `b` stays tiny, so `atol` is set below it.
name: stiff chemistry
parameters: {k1: 0.04, k2: 3e7, k3: 1e4}
equations:
  - a' = -k1*a + k3*b*c
  - b' = k1*a - k2*b^2 - k3*b*c
  - c' = k2*b^2
initial: {a: 1, b: 0, c: 0}
conserved: [a + b + c]
integrator: {atol: 1e-16}
time: {until: 40}
