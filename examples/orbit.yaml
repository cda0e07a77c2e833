# One turn of a Kepler orbit with a semi-major axis of 1, from its nearest point back to it.
name: orbit
parameters: {mu: 1, e: 0.6}
equations: |
  r = hypot(x, y)
  x'' = -mu*x/r^3
  y'' = -mu*y/r^3
initial: {x: 1 - e, y: 0, y': sqrt(mu*(1 + e)/(1 - e))}
outputs:
  energy: (x'^2 + y'^2)/2 - mu/r
  momentum: x*y' - y*x'
conserved: [energy, momentum]
time: {until: 2*pi/sqrt(mu)}
