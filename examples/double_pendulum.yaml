# A double pendulum from its Lagrangian alone. hooke derives the equations of the two angles.
name: double pendulum
parameters: {g: 9.81, l1: 1, l2: 1, m1: 1, m2: 1}
equations: |
  x1 = l1*sin(upper)
  y1 = -l1*cos(upper)
  x2 = x1 + l2*sin(lower)
  y2 = y1 - l2*cos(lower)
  kinetic = (m1*(x1'^2 + y1'^2) + m2*(x2'^2 + y2'^2))/2
  potential = g*(m1*y1 + m2*y2)
lagrangian: kinetic - potential
initial: {upper: 2, lower: 2.5}
outputs: {x2: x2, y2: y2, energy: kinetic + potential}
conserved: [energy]
time: {until: 20}
